"""Results as JSON, in pieces: encoding a million rows at once would stall every other request."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pydantic_core

from sme import export
from sme.core.arrays import IntArray
from sme.graphs import Graph
from sme.measures.features import Features
from sme.measures.registry import Comparison
from sme.results.node_scores import Centrality
from sme.server.api.schemas import View

PIECE_NUMBERS = 20_000  # encoding them holds the interpreter for about 10 ms
ROW_NUMBERS = 4  # in a row of the ranking


class Long(NamedTuple):
    """A list that is made a slice at a time."""

    length: int
    width: int
    items: Callable[[slice], list[Any]]
    only_numbers: bool = False


def as_json(results: list[Any], graphs: list[Graph], names: list[str], view: View) -> Iterator[str]:
    """One report, or a list of several."""
    yield "[" * (len(results) > 1)
    for number, (result, graph) in enumerate(zip(results, graphs, strict=False)):
        match result:
            case Comparison():
                report = _comparison(result, graphs, names)
            case Centrality():
                report = _ranking(result, graph, view)
            case Features():
                report = _features(result, graph)
            case _:
                report = export.to_report(result, graph)
        short = {name: value for name, value in report.items() if not isinstance(value, Long)}
        yield "," * bool(number) + _encode(short)[:-1]
        for name in (name for name in report if name not in short):
            length, width, items, only_numbers = report[name]
            encode = _encode_numbers if only_numbers else _encode
            yield f',"{name}":['
            for start in range(0, length, step := PIECE_NUMBERS // width + 1):
                yield "," * bool(start) + encode(items(slice(start, start + step)))[1:-1]
            yield "]"
        yield "}"
    yield "]" * (len(results) > 1)


def _ranking(result: Centrality, graph: Graph, view: View) -> dict[str, Any]:
    report = export.to_report(result, graph, top=0)
    if view.subgraph:
        report["subgraph"] = export.to_drawing(result, graph, view.subgraph)
    end = None if view.all else view.offset + view.top
    order = result.order(None if view.search else end)
    places: IntArray = np.arange(len(order))
    if view.search:
        wanted = view.search.casefold()
        matching = [wanted in str(label).casefold() for label in result.nodes.tolist()]
        places = places[np.array(matching, bool)[order]]
        report["matches"] = len(places)
    places = places[view.offset : end]

    def rows(piece: slice) -> list[dict[str, Any]]:
        chosen = order[places[piece]]
        part = replace(result, nodes=result.nodes[chosen], log_values=result.log_values[chosen])
        found = zip(export.to_report(part, graph)["ranking"], places[piece].tolist(), strict=True)
        return [row | {"rank": place + 1} for row, place in found]

    return report | {"ranking": Long(len(places), ROW_NUMBERS, rows)}


def _comparison(result: Comparison, graphs: list[Graph], names: list[str]) -> dict[str, Any]:
    rows = Long(len(graphs), len(graphs), lambda piece: result.distances[piece].tolist())
    return export.to_comparison(names, graphs, result.spectra, np.empty(0)) | {"distances": rows}


def _features(result: Features, graph: Graph) -> dict[str, Any]:
    bare: Any = replace(result, nodes=np.empty(0), values=np.empty(0))
    length, width = result.values.shape
    return export.to_report(bare, graph) | {
        "nodes": Long(length, 1, lambda piece: result.nodes[piece].tolist()),
        "values": Long(
            length, width, lambda piece: result.values[piece].tolist(), only_numbers=True
        ),
    }


def _encode(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False)


def _encode_numbers(value: object) -> str:
    """Several times as fast, but it refuses some text that a label may hold."""
    return pydantic_core.to_json(value, inf_nan_mode="null").decode()

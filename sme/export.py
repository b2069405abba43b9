"""Results as JSON, CSV, GraphML and NumPy files."""

import csv
import dataclasses
import io
import json
import math
import re
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TypeAlias, TypeVar

import numpy as np

from sme.core.arrays import FloatArray
from sme.core.files import check_suffix, replace_file
from sme.errors import InputError
from sme.graphs import Graph, GraphLike, GraphOptions
from sme.results.estimates import EstradaIndex, HeatTrace
from sme.results.node_scores import Centrality, Row
from sme.results.spectrogram import Spectrogram

if TYPE_CHECKING:
    from sme.measures.features import Features

Result: TypeAlias = Centrality | Spectrogram | HeatTrace | EstradaIndex
Kind = TypeVar("Kind", bound=Result)

DEFAULT_TOP = 20  # a screenful
SUFFIXES = ".csv", ".json", ".npz"
RANKING_SUFFIXES = *SUFFIXES, ".graphml"
NPZ_MEDIA_TYPE = "application/x-npz"

# Text that a spreadsheet would run as a formula. A plain number is harmless.
_FORMULA = re.compile(r"(?![+-]\d+(\.\d+)?\Z)\s*[=+\-@]|[\t\r]")


def save(
    result: Result,
    path: str | PathLike[str],
    graph: GraphLike | None = None,
    top: int | None = None,
) -> None:
    """Write a result to a .csv, .json or .npz file, or a ranking with its `graph` to .graphml."""
    target = Path(path).expanduser()
    check_suffix(target, RANKING_SUFFIXES if isinstance(result, Centrality) else SUFFIXES)
    own = result.own_graph(graph) if graph is not None and isinstance(result, Centrality) else None
    write(result, own, content := io.BytesIO(), target.suffix.lower(), top)
    replace_file(target, content)


def write(
    result: Result,
    graph: Graph | None,
    stream: BinaryIO,
    suffix: str,
    top: int | None = None,
    options: GraphOptions | None = None,
) -> None:
    """Write a result in the format that has this suffix."""
    if suffix == ".csv":
        write_csv(result, stream, top)
    elif suffix == ".json":
        write_json(to_report(result, graph, top), stream)
    elif suffix == ".npz":
        if top is not None:
            raise InputError("An .npz file holds every node. Leave out top=.")
        write_npz(result, stream)
    elif graph and isinstance(result, Centrality):
        write_graphml(result, graph, stream, top, options)
    else:
        raise InputError("GraphML holds a ranking with the graph's edges. Pass graph= as well.")


def to_report(result: Result, graph: Graph | None, top: int | None = None) -> dict[str, Any]:
    """What the command line prints as JSON, and the server answers."""
    fields = {name: value for name, value in vars(result).items() if name != "distribution"}
    fields["graph"] = _describe(graph, result)
    match result:
        case Centrality():
            del fields["nodes"], fields["log_values"]
            fields["ranking"] = _ranking(result, top)
        case EstradaIndex():
            fields |= {"value": result.value, "stderr": result.stderr}
    numbers = np.ndarray | float
    return {
        name: _finite(value) if isinstance(value, numbers) else value
        for name, value in fields.items()
    }


def to_drawing(result: Centrality, graph: Graph, top: int) -> dict[str, Any]:
    """The subgraph of the top nodes as JSON. An edge is a pair of places in `nodes`."""
    drawing = result.subgraph(graph, top)
    placed = zip(_ranking(result, top), drawing.positions.tolist(), strict=True)
    return {
        "nodes": [{**row, "x": x, "y": y} for row, (x, y) in placed],
        "edges": drawing.edges.tolist(),
    }


def to_comparison(
    names: list[str], graphs: list[Graph], spectra: list[Spectrogram], distances: FloatArray
) -> dict[str, Any]:
    described = zip(names, graphs, spectra, strict=True)
    return {
        "graphs": [{"name": name, **_describe(graph, found)} for name, graph, found in described],
        "matrix": spectra[0].matrix,
        "distances": distances.tolist(),
    }


def write_json(report: dict[str, Any], stream: BinaryIO) -> None:
    stream.write(f"{json.dumps(report, default=str)}\n".encode())


def write_csv(result: Result, stream: BinaryIO, top: int | None = None) -> None:
    """The ranking, or else the result's `columns`."""
    if isinstance(result, Centrality):
        rows = ((rank, _inert(node), log, value) for rank, node, log, value in result.top(top))
        _write_rows(stream, Row._fields, rows)
    else:
        columns = result.columns()
        _write_rows(stream, list(columns), np.column_stack(list(columns.values())).tolist())


def write_distances_csv(names: list[str], distances: FloatArray, stream: BinaryIO) -> None:
    safe = list(map(_inert, names))
    rows = ([name, *row] for name, row in zip(safe, distances.tolist(), strict=True))
    _write_rows(stream, ["graph", *safe], rows)


def write_graphml(
    result: Centrality,
    graph: GraphLike,
    stream: BinaryIO,
    top: int | None = None,
    options: GraphOptions | None = None,
) -> None:
    """The graph, or the subgraph of its top nodes, with each node's rank and value.

    Edges have the weights that a weighted run with these `options` used, or else the graph's own.
    """
    from sme.graphs.write.graphml import write_graphml

    graph = result.own_graph(graph)
    matrix = graph.matrix(options) if options and options.weighted else graph.adjacency
    order = result.order(top)
    rows, ranks = np.sort(order), np.argsort(order) + 1
    columns = {"rank": ranks, "log_value": result.log_values[rows], "value": result.values[rows]}
    write_graphml(stream, graph.nodes[rows], matrix[rows][:, rows], columns)


def write_npz(result: "Result | Features", stream: BinaryIO) -> None:
    """Each array under its field's name, and the other fields as JSON in `facts`."""
    fields = dict(vars(result), graph=dataclasses.asdict(result.graph))
    if isinstance(result, Spectrogram):
        fields |= vars(fields.pop("distribution"))
    nodes = fields.pop("nodes", None)
    arrays: dict[str, Any] = {
        name: value for name, value in fields.items() if isinstance(value, np.ndarray)
    }
    arrays["facts"] = json.dumps({name: fields[name] for name in fields if name not in arrays})
    if nodes is not None:
        is_numeric = isinstance(nodes, np.ndarray) and nodes.dtype != object
        arrays["nodes"] = nodes if is_numeric else np.array([str(node) for node in nodes])
    if isinstance(result, Centrality):
        arrays["values"] = result.values
    np.savez(stream, **arrays)


def _ranking(result: Centrality, top: int | None) -> list[dict[str, Any]]:
    return [
        {"rank": rank, "node": node, "log_value": log, "value": _finite(value)}
        for rank, node, log, value in result.top(top)
    ]


def _describe(graph: Graph | None, result: Result) -> dict[str, Any]:
    return ({"id": graph.id} if graph else {}) | dataclasses.asdict(result.graph)


def _finite(numbers: float | FloatArray) -> Any:
    """JSON has no infinity, so a value past float64 becomes null."""
    if isinstance(numbers, float):
        return numbers if math.isfinite(numbers) else None
    return np.where(np.isfinite(numbers), numbers.astype(object), np.array(None)).tolist()


def _inert(label: object) -> object:
    """A label that a spreadsheet would run gets an apostrophe in front."""
    return f"'{label}" if _FORMULA.match(str(label)) else label


def _write_rows(
    stream: BinaryIO, header: Sequence[object], rows: Iterable[Sequence[object]]
) -> None:
    text = io.TextIOWrapper(stream, "utf-8", newline="")
    writer = csv.writer(text)
    writer.writerow(header)
    writer.writerows(rows)
    text.detach()

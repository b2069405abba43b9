"""A finished job's result, in the form that the request asks for. Large ones are streamed."""

import json
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, BinaryIO, cast

import numpy as np
from fastapi import Response
from fastapi.responses import StreamingResponse

from sme import export, packing
from sme.arrays import IntArray
from sme.errors import InputError, NotFoundError
from sme.graphs import Graph
from sme.kinds import KINDS, Comparison
from sme.ranking import Centrality
from sme.server import disk, graphfile
from sme.server.records import Record
from sme.server.schemas import View
from sme.server.service import Service

CHUNK_ROWS = 5000  # encoding JSON holds the interpreter, here for about 10 ms
CHUNK_BYTES = 1 << 20
JSON, CSV = "application/json", "text/csv"


def render(service: Service, record: Record, view: View, accept: str) -> Response:
    """Call this in a thread."""
    work, path = record.work, service.store.path(record.result or "")
    try:
        if packing.MEDIA_TYPE in accept:
            return _send(path.open("rb"), packing.MEDIA_TYPE)
        packed = packing.read_file(path)
        graphs = list(map(service.graphs.load, record.state.graphs))
    except FileNotFoundError:
        raise NotFoundError(
            "The result was deleted, with its graph or its job. Send the request again."
        ) from None
    if work.sizes is not None:
        graphs = graphfile.split(graphs[0], work.sizes)
    results = list(map(KINDS[work.kind].revive, packed, graphs))
    names = [source.name for source in work.sources] if work.sizes is None else []
    names = names or [str(number) for number in range(len(graphs))]

    if media_type := next((kind for kind in (export.NPZ_MEDIA_TYPE, CSV) if kind in accept), None):
        if len(results) > 1:
            raise InputError(f"Only one result fits {media_type}. Ask for JSON.")
        with disk.writing():
            stream = cast(BinaryIO, tempfile.TemporaryFile(dir=service.store.folder))  # noqa: SIM115
            _write_file(results[0], names, view, media_type, stream)
            stream.flush()
        return _send(stream, media_type)

    if len(results) > 1:
        top = None if view.all else view.top
        report: Any = [export.to_report(*pair, top) for pair in zip(results, graphs, strict=True)]
    elif isinstance(result := results[0], Comparison):
        report = export.to_comparison(names, graphs, result.spectra, result.distances)
    elif isinstance(result, Centrality):
        return _ranking(result, graphs[0], view)
    else:
        report = export.to_report(result, graphs[0])
    return Response(_encode(report), media_type=JSON)


def _write_file(
    result: Any, names: list[str], view: View, media_type: str, stream: BinaryIO
) -> None:
    if isinstance(result, Comparison):
        if media_type == CSV:
            export.write_distances_csv(names, result.distances, stream)
        else:
            np.savez(stream, distances=result.distances, names=names)
    elif media_type != CSV:
        export.write_npz(result, stream, labels=False)
    elif view.search or view.offset:
        raise InputError("A CSV file holds the ranking from its top. Leave out search and offset.")
    else:
        is_cut = "top" in view.model_fields_set and not view.all
        export.write_csv(result, stream, view.top if is_cut else None)


def _ranking(result: Centrality, graph: Graph, view: View) -> Response:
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

    def rows(start: int) -> list[dict[str, Any]]:
        chosen = order[ranks := places[start : start + CHUNK_ROWS]]
        part = replace(result, nodes=result.nodes[chosen], log_values=result.log_values[chosen])
        found = zip(export.to_report(part, graph)["ranking"], ranks.tolist(), strict=True)
        return [row | {"rank": place + 1} for row, place in found]

    def chunks() -> Iterator[str]:
        del report["ranking"]
        yield _encode(report)[:-1] + ',"ranking":['
        for start in range(0, len(places), CHUNK_ROWS):
            yield "," * bool(start) + _encode(rows(start))[1:-1]
        yield "]}"

    if len(places) > CHUNK_ROWS:
        return StreamingResponse(chunks(), media_type=JSON)
    return Response("".join(chunks()), media_type=JSON)


def _encode(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False)


def _send(stream: BinaryIO, media_type: str) -> Response:
    def chunks() -> Iterator[bytes]:
        with stream:
            while chunk := stream.read(CHUNK_BYTES):
                yield chunk

    size = stream.seek(0, 2)
    stream.seek(0)
    if size <= CHUNK_BYTES:
        return Response(b"".join(chunks()), media_type=media_type)
    return StreamingResponse(chunks(), headers={"Content-Length": str(size)}, media_type=media_type)

"""A finished job's result, in the form that the request asks for."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from typing import Any, BinaryIO, cast

import numpy as np
from fastapi import Response
from fastapi.responses import StreamingResponse

from sme import export
from sme.core import packing
from sme.errors import InputError, NotFoundError
from sme.graphs import Graph
from sme.measures.features import Features
from sme.measures.registry import KINDS, Comparison
from sme.server.api import reports
from sme.server.api.schemas import View
from sme.server.api.service import Service
from sme.server.storage import disk, graphfile
from sme.server.work.records import Record

CHUNK_BYTES = 1 << 20
SHORT_CHUNKS = 12  # an answer of no more pieces is sent at once, with its length
JSON, CSV = "application/json", "text/csv"


def load(service: Service, record: Record) -> tuple[list[Any], list[Graph]]:
    """A job's results and graphs, mapped into memory."""
    with _unless_deleted():
        packed = packing.read_file(service.store.path(record.result or ""))
        graphs = list(map(service.graphs.load, record.state.graphs))
    if record.work.sizes:
        graphs = graphfile.split(graphs[0], record.work.sizes)
    return list(map(KINDS[record.work.kind].revive, packed, graphs)), graphs


def render(service: Service, record: Record, view: View, accept: str) -> Response:
    """Call this in a thread."""
    if packing.MEDIA_TYPE in accept:
        with _unless_deleted():
            stored = service.store.path(record.result or "").open("rb")
        return _send_file(stored, packing.MEDIA_TYPE)
    results, graphs = load(service, record)
    names = [source.name for source in record.work.sources]
    if record.work.sizes:
        names = list(map(str, range(len(graphs))))

    media_type = next((kind for kind in (export.NPZ_MEDIA_TYPE, CSV) if kind in accept), JSON)
    if media_type == JSON:
        return _send(map(str.encode, reports.as_json(results, graphs, names, view)), JSON)
    if len(results) > 1:
        raise InputError(f"Only one result fits {media_type}. Ask for JSON.")
    with disk.writing():
        stream = cast(BinaryIO, tempfile.TemporaryFile(dir=service.store.folder))  # noqa: SIM115
        (_write_csv if media_type == CSV else _write_npz)(results[0], names, view, stream)
        stream.flush()
    return _send_file(stream, media_type)


@contextmanager
def _unless_deleted() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise NotFoundError(
            "The result was deleted, with its graph or its job. Send the request again."
        ) from None


def _write_npz(result: Any, names: list[str], view: View, stream: BinaryIO) -> None:
    if isinstance(result, Comparison):
        np.savez(stream, distances=result.distances, names=names)
    else:
        export.write_npz(result, stream)


def _write_csv(result: Any, names: list[str], view: View, stream: BinaryIO) -> None:
    if isinstance(result, Comparison):
        export.write_distances_csv(names, result.distances, stream)
    elif isinstance(result, Features):
        raise InputError(f"Features do not come as CSV. Ask for {export.NPZ_MEDIA_TYPE} or JSON.")
    elif view.search or view.offset:
        raise InputError("A CSV file holds the ranking from its top. Leave out search and offset.")
    else:
        is_cut = "top" in view.model_fields_set and not view.all
        export.write_csv(result, stream, view.top if is_cut else None)


def _send_file(stream: BinaryIO, media_type: str) -> Response:
    def chunks() -> Iterator[bytes]:
        with stream:
            stream.seek(0)
            while chunk := stream.read(CHUNK_BYTES):
                yield chunk

    size = stream.seek(0, os.SEEK_END)
    response = _send(chunks(), media_type)
    response.headers["Content-Length"] = str(size)
    return response


def _send(chunks: Iterator[bytes], media_type: str) -> Response:
    first = list(islice(chunks, SHORT_CHUNKS))
    if len(first) < SHORT_CHUNKS:
        return Response(b"".join(first), media_type=media_type)
    return StreamingResponse(chain(first, chunks), media_type=media_type)

"""Receive a request's graph files, on disk and under a limit."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from http import HTTPStatus
from tempfile import SpooledTemporaryFile
from typing import Any, BinaryIO, cast

from fastapi import HTTPException, Request
from starlette.datastructures import UploadFile
from starlette.types import Message

from sme.errors import InputError
from sme.graphs import Graph, GraphOptions, read_stream
from sme.graphs.limits import MAX_LINE

MAX_BODY_BYTES = 8 << 30  # an edge list of half a billion lines
IN_MEMORY_BYTES = 1 << 20

_BINARY = {"type": "string", "format": "binary"}
SCHEMA: dict[str, Any] = {
    "requestBody": {
        "description": 'A graph file, or JSON such as `{"edges": [["a", "b"], ["b", "c"]]}`.',
        "required": True,
        "content": {
            "multipart/form-data": {"schema": {"type": "object", "properties": {"file": _BINARY}}},
            "application/octet-stream": {"schema": _BINARY},
            "application/json": {
                "schema": {"type": "object"},
                "example": {"edges": [[1, 2], [2, 3]]},
            },
        },
    }
}

_FILES = {"type": "object", "properties": {"file": {"type": "array", "items": _BINARY}}}
SEVERAL_SCHEMA: dict[str, Any] = {
    "requestBody": {"required": True, "content": {"multipart/form-data": {"schema": _FILES}}}
}


@dataclass(frozen=True)
class Upload:
    stream: BinaryIO
    name: str

    def read(self, options: GraphOptions) -> Graph:
        return read_stream(self.stream, self.name, options)


@asynccontextmanager
async def receiving(request: Request) -> AsyncIterator[list[Upload]]:
    """The files of a multipart form, or else the whole body as one file."""
    request = _limited(request)
    media_type = request.headers.get("Content-Type", "").lower()
    if media_type.startswith("multipart/form-data"):
        async with request.form() as form:
            uploads = []
            for field, part in form.multi_items():
                if not isinstance(part, UploadFile):
                    raise InputError(
                        f'The form\'s field "{field}" is not a file. Send the graph as a file '
                        "(curl -F file=@edges.txt), and options in the query string."
                    )
                uploads.append(Upload(part.file, part.filename or field))
            yield uploads
    else:
        with SpooledTemporaryFile(IN_MEMORY_BYTES) as body:
            async for chunk in request.stream():
                body.write(chunk)
            uploads = [Upload(cast(BinaryIO, body), "the request's body")] if body.tell() else []
            body.seek(0)
            if media_type.startswith("application/x-www-form-urlencoded"):
                _refuse_joined_lines(body.read(MAX_LINE))
                body.seek(0)
            yield uploads


def only(uploads: list[Upload]) -> Upload:
    if len(uploads) != 1:
        raise InputError(
            f"The request has {len(uploads)} graphs, and needs one as its body "
            "(curl --data-binary @edges.txt)."
        )
    return uploads[0]


def _refuse_joined_lines(start: bytes) -> None:
    """`curl -d @file` drops the line ends, and what is left may read as some other graph."""
    is_one_line_of_text = re.fullmatch(rb"[^\0-\x08\n-\x1f]+", start)
    is_whole = re.fullmatch(rb"(\xef\xbb\xbf)?\s*\{.*|[^\s,;]+[\s,;]+[^\s,;]+", start)
    if is_one_line_of_text and not is_whole:
        raise InputError("The body has no line ends. With curl, use --data-binary in place of -d.")


def _limited(request: Request) -> Request:
    """The same request, which fails as soon as its body is known to be too long."""
    received = 0

    def check(size: int) -> None:
        if size > MAX_BODY_BYTES:
            detail = (
                f"The body is longer than the limit of {MAX_BODY_BYTES >> 30} GiB. Compress it."
            )
            raise HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, detail)

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        check(received)
        return message

    check(int(request.headers.get("Content-Length", 0)))
    return Request(request.scope, receive)

"""Run a request's computation off the event loop, and stop it when nobody waits for it."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Executor
from http import HTTPStatus
from typing import Any, TypeVar

from fastapi import HTTPException, Request, Response
from pydantic import BaseModel, ConfigDict, create_model
from pydantic.fields import FieldInfo
from starlette.requests import ClientDisconnect

from sme.options import declared
from sme.run import RunOptions
from sme.server.uploads import Upload, receiving

Chosen = TypeVar("Chosen", bound=RunOptions)


def query_model(options: type[RunOptions], **extra: tuple[Any, FieldInfo]) -> type[BaseModel]:
    """The options as query parameters. A misspelt one is an error, and not a silent default."""
    fields: dict[str, Any] = {
        option.name: (option.as_parameter, None if option.takes_list else option.default)
        for option in declared(options)
    }
    fields |= extra
    return create_model(options.__name__, __config__=ConfigDict(extra="forbid"), **fields)


async def run(
    request: Request,
    kind: type[Chosen],
    query: BaseModel,
    job: Callable[[list[Upload], Chosen], Response],
) -> Response:
    abandoned = threading.Event()

    def stop_if_abandoned(phase: str, share: float) -> None:
        if abandoned.is_set():
            raise ClientDisconnect

    async def watch() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        abandoned.set()

    given = query.model_dump(exclude_none=True)
    chosen = {option.name: given[option.name] for option in declared(kind) if option.name in given}
    options = kind(**chosen, progress=stop_if_abandoned)
    workers: Executor = request.app.state.workers
    async with receiving(request) as uploads:
        watcher = asyncio.create_task(watch())
        try:
            return await asyncio.wrap_future(workers.submit(job, uploads, options))
        except asyncio.CancelledError:
            raise HTTPException(HTTPStatus.SERVICE_UNAVAILABLE, "The server is stopping.") from None
        finally:
            abandoned.set()
            watcher.cancel()

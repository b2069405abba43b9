"""Put the application together, and run it."""

from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from importlib.metadata import version

import uvicorn
from fastapi import Depends, FastAPI

from sme.errors import InputError
from sme.server import problems, routes
from sme.server.access import guard, is_loopback

WORKERS = 4  # each job uses the whole device, so more at once would only add memory
SHUTDOWN_SECONDS = 1  # then running jobs are stopped


def create_app(token: str | None = None) -> FastAPI:
    """The application. With a token, every route under /v1 needs it as a bearer token."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with ThreadPoolExecutor(WORKERS, "sme") as app.state.workers:
            yield

    app = FastAPI(title="sme", version=version("sme-graph"), lifespan=lifespan, redoc_url=None)
    app.include_router(routes.api, dependencies=[Depends(guard(token))], responses=problems.SCHEMA)
    app.include_router(routes.health)
    problems.answer_with_problems(app)
    return app


def serve(host: str, port: int, token: str | None) -> None:
    if not token and not is_loopback(host):
        raise InputError(
            f'Other machines could reach a server on "{host}". Set --token or SME_TOKEN, '
            "or leave out --host."
        )
    uvicorn.run(create_app(token), host=host, port=port, timeout_graceful_shutdown=SHUTDOWN_SECONDS)

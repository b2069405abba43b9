"""Put the application together, and run it."""

import importlib.util
import logging
import signal
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

import uvicorn
from fastapi import Depends, FastAPI
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline

from sme.errors import InputError
from sme.server import monitoring, page, problems
from sme.server.api import catalogue, resources, routes, samples
from sme.server.api.access import guard, is_loopback
from sme.server.api.service import Service
from sme.server.settings import GIBIBYTE, Settings
from sme.server.storage.folders import open_store
from sme.server.storage.graphs import Graphs
from sme.server.storage.store import Store
from sme.server.work import keys
from sme.server.work.jobs import Jobs

SHUTDOWN_SECONDS = 3  # for answers that are on their way
KEEP_ALIVE_SECONDS = 75  # longer than clients and proxies keep a connection, so they close first

GUARDED = routes.router, catalogue.router, resources.router, resources.operations, samples.router

log = logging.getLogger(__name__)


def create_app(settings: Settings, store: Store) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        keys.code()  # now, before an upgrade can change the files under a running server
        graphs = Graphs(store, settings.graph_memory * GIBIBYTE)
        jobs = Jobs(store, graphs, settings)
        app.state.service = Service(settings, store, graphs, jobs)
        yield
        await jobs.close()

    app = FastAPIOffline(
        title="sme",
        version=version("sme-graph"),
        lifespan=lifespan,
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
    )
    guarded = [Depends(guard(settings.token))]
    if settings.token:  # only so that /docs asks for it
        guarded.append(Depends(HTTPBearer(auto_error=False)))
    for router in GUARDED:
        app.include_router(router, dependencies=guarded, responses=problems.SCHEMA)
    app.include_router(page.router)

    @app.get("/healthz")
    async def healthz() -> dict[str, str]:
        return {"status": "ok"}

    problems.answer_with_problems(app)
    app.add_middleware(monitoring.Observed)
    return app


def serve(settings: Settings) -> None:
    _check(settings)
    monitoring.log_as_json()
    with _listen(settings.host, settings.port) as listener:
        host, port = listener.getsockname()[:2]
        with open_store(settings, port) as store:
            app = create_app(settings, store)
            config = uvicorn.Config(
                app,
                log_config=None,
                access_log=False,
                timeout_keep_alive=KEEP_ALIVE_SECONDS,
                timeout_graceful_shutdown=SHUTDOWN_SECONDS,
            )
            url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
            # uvicorn raises the signal again once it has stopped.
            for stop in signal.SIGINT, signal.SIGTERM:
                signal.signal(stop, lambda *_: sys.exit())
            log.info(f"Serving on {url} with the data in {store.folder}")
            _Server(config, app).run([listener])


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, app: FastAPI) -> None:
        super().__init__(config)
        self._app = app

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Those who wait for a job get its address, before uvicorn waits for them."""
        self._app.state.service.stopping.set()
        log.info("Stopping")
        await super().shutdown(sockets)


def _check(settings: Settings) -> None:
    if not settings.token and not is_loopback(settings.host):
        raise InputError(
            f'Other machines could reach a server on "{settings.host}". Set --token or SME_TOKEN, '
            "or leave out --host."
        )
    if (token := settings.token) and (token != token.strip() or not token.isprintable()):
        raise InputError(
            "No request could send this token: it has a control character, or a space at an end. "
            "Set another --token or SME_TOKEN."
        )
    if settings.scheduler and not importlib.util.find_spec("distributed"):
        raise InputError('--scheduler needs Dask. Install sme with the extra "dask".')


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=socket.SOMAXCONN)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}, port {port} ({error.strerror}). "
            "Give another --port or --host."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or small answers wait 40 ms
    return listener

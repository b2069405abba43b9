"""The parts of a running server, as routes reach them."""

import asyncio
from dataclasses import dataclass, field

from fastapi import Request

from sme.server.settings import Settings
from sme.server.storage.graphs import Graphs
from sme.server.storage.store import Store
from sme.server.work.jobs import Jobs


@dataclass(frozen=True)
class Service:
    settings: Settings
    store: Store
    graphs: Graphs
    jobs: Jobs
    stopping: asyncio.Event = field(default_factory=asyncio.Event)

    async def first_of(self, *events: asyncio.Event, seconds: float | None) -> None:
        """Wait for one of the events, for the server to stop, or for the time to pass."""
        waits = [asyncio.create_task(event.wait()) for event in (*events, self.stopping)]
        try:
            await asyncio.wait(waits, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for wait in waits:
                wait.cancel()


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service

"""The parts of a running server, as routes reach them."""

import asyncio
from dataclasses import dataclass, field

from fastapi import Request

from sme.server.graphs import Graphs
from sme.server.jobs import Jobs
from sme.server.settings import Settings
from sme.server.store import Store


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

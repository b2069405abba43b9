"""The worker processes, and who gets one next.

Jobs take the regular places in the order in which they came. One spare worker serves small graphs
alone. Size does not tell how long a job will take, so a job that lingers on the spare while a
newcomer waits is sent back to the queue. Of the idle workers, a job gets one that has its graphs.
"""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from sme.errors import DeviceError
from sme.server.work.process import Worker

SMALL_EDGES = 250_000  # such a job's steps are short enough to stop it at once
QUICK_SECONDS = 0.4  # the longest that one small job holds up the next
CHECK_SECONDS = 0.05  # how often a waiting newcomer looks at the spare
RESTART_SECONDS = 1  # keeps a worker that cannot start from flooding the log

log = logging.getLogger(__name__)


@dataclass(eq=False)
class Turn:
    """A job's claim on a worker. It is `fresh` until it has had to give way."""

    edges: int
    created: float
    graphs: frozenset[str] = frozenset()  # the names of their files
    fresh: bool = True
    regular: bool = False
    started: float = 0.0


class Pool:
    def __init__(self, places: int, graph_memory: float) -> None:
        self._places, self._graph_memory = places, graph_memory
        self._idle: list[Worker] = []
        self._waiting: dict[Turn, asyncio.Future[Worker]] = {}
        self._running: dict[Worker, Turn] = {}
        self._warming: dict[Worker, str] = {}  # what each was last told of the others
        self._timer: asyncio.TimerHandle | None = None
        self._keepers = [asyncio.create_task(self._keep_a_worker()) for _ in range(places + 1)]

    async def close(self) -> None:
        for keeper in self._keepers:
            keeper.cancel()
        await asyncio.gather(*self._keepers, return_exceptions=True)

    @asynccontextmanager
    async def lease(self, turn: Turn) -> AsyncIterator[Worker]:
        granted = self._waiting[turn] = asyncio.get_running_loop().create_future()
        self._assign()
        try:
            yield await asyncio.shield(granted)
        finally:
            self._waiting.pop(turn, None)
            if granted.done() and not granted.exception():
                worker = granted.result()
                worker.on_progress = None
                if worker.reply:
                    worker.reply.add_done_callback(lambda _: self._release(worker))
                    worker.stop()
                else:
                    self._release(worker)

    def _release(self, worker: Worker) -> None:
        self._running.pop(worker, None)
        self._idle.append(worker)
        self._assign()

    def _assign(self) -> None:
        self._idle = [worker for worker in self._idle if worker.is_alive]
        on_spare = [turn for turn in self._running.values() if not turn.regular]
        free = self._places - (len(self._running) - len(on_spare))
        for turn in sorted([*on_spare, *self._waiting], key=lambda turn: turn.created)[:free]:
            if turn in on_spare:
                turn.regular = True
            elif self._idle:
                self._grant(turn, regular=True)
        while self._idle and (small := self._next_small()):
            self._grant(small, regular=False)

        if self._timer:
            self._timer.cancel()
        if (newcomer := self._next_small()) and newcomer.fresh:
            for worker, turn in self._running.items():
                if not turn.regular and time.monotonic() > turn.started + QUICK_SECONDS:
                    worker.stop()
            self._timer = asyncio.get_running_loop().call_later(CHECK_SECONDS, self._assign)

        state = "busy" if self._running else "calm"
        for worker, told in self._warming.items():
            if told != state and worker.is_alive:
                worker.send(state)
                self._warming[worker] = state

    def _grant(self, turn: Turn, *, regular: bool) -> None:
        # Among equals, the one that worked last has the most in its caches.
        worker = max(reversed(self._idle), key=lambda idle: len(turn.graphs & idle.graphs))
        self._idle.remove(worker)
        turn.regular, turn.started = regular, time.monotonic()
        self._running[worker] = turn
        self._waiting.pop(turn).set_result(worker)

    def _next_small(self) -> Turn | None:
        small = (turn for turn in self._waiting if turn.edges <= SMALL_EDGES)
        return min(small, key=lambda turn: (not turn.fresh, turn.edges), default=None)

    async def _keep_a_worker(self) -> None:
        warms_up = True
        while True:
            worker = Worker(self._graph_memory)
            if warms_up:
                self._warming[worker] = ""
            try:
                log.warning("A worker ended", extra={"code": await worker.run(self._release)})
                # If no job ended it, the warm-up may have, and would do so again and again.
                warms_up = worker in self._running
            except (OSError, ValueError) as error:
                log.error("A worker does not start", extra={"cause": str(error)})
                if not self._idle and not self._running:
                    detail = "The server cannot start a worker. Its log has the cause."
                    while self._waiting:
                        self._waiting.popitem()[1].set_exception(DeviceError(detail))
                await asyncio.sleep(RESTART_SECONDS)
            finally:
                self._warming.pop(worker, None)

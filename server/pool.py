"""The worker processes, and who gets one next.

Jobs take the regular places in the order in which they came. One more worker serves small graphs
alone. Size does not tell how long a job will take, so a job that lingers on that worker while a
newcomer waits is sent back to the queue.
"""

import asyncio
import json
import logging
import sys
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from sme import errors

SMALL_EDGES = 250_000  # such a job's steps are short enough to stop it at once
QUICK_SECONDS = 0.4  # the longest that one small job holds up the next
STOP_SECONDS = 3  # a task that has not stopped by then is stuck in compiled code
RESTART_SECONDS = 1  # keeps a worker that cannot start from flooding the log
MAX_REPLY_BYTES = 1 << 26  # an error message may quote a long line

# The worker sees the modules that the server sees, and not the current folder.
_BOOT = "import sys; sys.path[:] = sys.argv[1:]; from sme.server.worker import main; main()"

log = logging.getLogger(__name__)


class Interrupted(Exception):
    """The job gave way to a quicker one, and starts again later."""


class Worker:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self.process = process
        self.reply: asyncio.Future[dict[str, Any]] | None = None
        self.on_progress: Callable[[str, float], None] = lambda phase, share: None
        self._deadline: asyncio.TimerHandle | None = None

    async def call(self, task: str, **arguments: Any) -> Any:
        """Run a method of `worker.Tasks`."""
        self.reply = asyncio.get_running_loop().create_future()
        self._send({"task": task, "arguments": arguments})
        reply = await asyncio.shield(self.reply)
        if "stopped" in reply:
            raise Interrupted
        if "error" in reply:
            if reply.get("trace"):
                log.error("A job failed", extra={"trace": reply["trace"]})
            raise errors.from_problem_type(reply["error"])(reply["detail"])
        return reply["value"]

    def stop(self) -> None:
        """Ask the running task to stop, and end the process if it does not."""
        if self.reply and not self._deadline:
            self._send(None)
            self._deadline = asyncio.get_running_loop().call_later(STOP_SECONDS, self.kill)

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            self.process.kill()

    def receive(self, message: dict[str, Any]) -> None:
        if "phase" in message:
            self.on_progress(message["phase"], message["share"])
        elif self.reply:
            self.reply.set_result(message)
            if self._deadline:
                self._deadline.cancel()
            self.reply = self._deadline = None

    def ended(self, code: int) -> None:
        cause = f"signal {-code}" if code < 0 else f"exit code {code}"
        detail = (
            f"The job's process crashed ({cause}). It may have run out of memory, or the device's "
            "driver failed. Try a lower memory= or another device=."
        )
        crash = {"error": errors.DeviceError.problem_type(), "detail": detail}
        self.receive({"stopped": True} if self._deadline else crash)

    def _send(self, message: object) -> None:
        assert self.process.stdin
        self.process.stdin.write(f"{json.dumps(message, default=str)}\n".encode())


@dataclass(eq=False)
class Turn:
    """A job's claim on a worker. It is `fresh` until it has had to give way."""

    edges: int
    fresh: bool = True
    created: float = field(default_factory=time.time)
    regular: bool = False
    started: float = 0.0


class Pool:
    def __init__(self, places: int) -> None:
        self._places = places
        self._idle: list[Worker] = []
        self._waiting: dict[Turn, asyncio.Future[Worker]] = {}
        self._running: dict[Worker, Turn] = {}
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
                worker.on_progress = lambda phase, share: None
                if worker.reply:
                    worker.reply.add_done_callback(lambda _: self._release(worker))
                    worker.stop()
                else:
                    self._release(worker)

    def _release(self, worker: Worker) -> None:
        self._running.pop(worker, None)
        if worker.process.returncode is None:
            self._idle.append(worker)
        self._assign()

    def _assign(self) -> None:
        now = time.monotonic()
        free = self._places - sum(turn.regular for turn in self._running.values())
        spare = [turn for turn in self._running.values() if not turn.regular]
        if free and spare:
            spare[0].regular, free = True, free - 1
        while self._idle and (turn := self._next(regular=free > 0)):
            worker = self._idle.pop()  # the one that worked last has the most in its caches
            turn.regular, turn.started, free = free > 0, now, max(free - 1, 0)
            self._running[worker] = turn
            self._waiting.pop(turn).set_result(worker)

        if self._timer:
            self._timer.cancel()
        if (newcomer := self._next(regular=False)) and newcomer.fresh:
            for worker, turn in self._running.items():
                if not turn.regular and now > turn.started + QUICK_SECONDS:
                    worker.stop()
            self._timer = asyncio.get_running_loop().call_later(QUICK_SECONDS / 8, self._assign)

    def _next(self, *, regular: bool) -> Turn | None:
        if regular:
            return min(self._waiting, key=lambda turn: turn.created, default=None)
        small = (turn for turn in self._waiting if turn.edges <= SMALL_EDGES)
        return min(small, key=lambda turn: (not turn.fresh, turn.edges), default=None)

    async def _keep_a_worker(self) -> None:
        while True:
            try:
                await self._run_a_worker()
            except OSError as error:
                log.error("A worker cannot start", extra={"cause": str(error)})
                if not self._idle and not self._running:
                    detail = "The server cannot start a worker. Its log has the cause."
                    while self._waiting:
                        self._waiting.popitem()[1].set_exception(errors.DeviceError(detail))
                await asyncio.sleep(RESTART_SECONDS)

    async def _run_a_worker(self) -> None:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-c", _BOOT, *sys.path),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            limit=MAX_REPLY_BYTES,
            start_new_session=True,  # Ctrl-C is for the server
        )
        worker = Worker(process)
        try:
            assert process.stdout
            if not await process.stdout.readline():
                raise OSError(f"it ended with code {await process.wait()}")
            self._release(worker)
            async for line in process.stdout:
                with suppress(ValueError):  # a crash may cut the last line short
                    worker.receive(json.loads(line))
        except asyncio.CancelledError:
            worker.kill()
            raise
        finally:
            if worker in self._idle:
                self._idle.remove(worker)
            code = await process.wait()
        log.warning("A worker ended", extra={"code": code})
        worker.ended(code)

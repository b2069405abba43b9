"""The server's end of a worker process."""

import asyncio
import json
import logging
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from sme import errors

STOP_SECONDS = 3  # a task that has not stopped by then is stuck in compiled code
MAX_REPLY_BYTES = 1 << 26  # an error message may quote a long line

# The worker sees the modules that the server sees, and not the current folder.
_BOOT = (
    "import sys; sys.path[:] = sys.argv[2:]; "
    "from sme.server.work.worker import main; main(float(sys.argv[1]))"
)

log = logging.getLogger(__name__)


class Interrupted(Exception):
    """The job lost its worker through no fault of its own, and starts again later."""


class Worker:
    def __init__(self, graph_memory: float) -> None:
        self._graph_memory = graph_memory
        self.graphs: frozenset[str] = frozenset()  # the files that it keeps loaded
        self.is_alive = False
        self.reply: asyncio.Future[dict[str, Any]] | None = None
        self.on_progress: Callable[[str, float], None] | None = None
        self._deadline: asyncio.TimerHandle | None = None

    async def run(self, on_ready: Callable[["Worker"], None]) -> int:
        """Start the process, pass its messages on until it ends, and return its exit code."""
        self._process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-c", _BOOT, str(self._graph_memory), *sys.path),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            limit=MAX_REPLY_BYTES,
            start_new_session=True,  # Ctrl-C is for the server
        )
        assert self._process.stdout
        try:
            async for line in self._process.stdout:
                if line.strip() == b'{"ready": true}':
                    self.is_alive = True
                    on_ready(self)
                elif self.is_alive and line.endswith(b"\n"):  # a crash may cut the last one short
                    self._receive(json.loads(line))
        except BaseException:
            self._kill()
            raise
        finally:
            was_ready, self.is_alive = self.is_alive, False
            code = await self._process.wait()
            self._receive({"stopped": True} if self._deadline else _crash(code))
        if not was_ready:
            raise OSError(f"it ended with code {code}")
        return code

    async def call(self, task: str, **arguments: Any) -> Any:
        """Run a method of `worker.Tasks`."""
        if not self.is_alive:
            raise Interrupted
        self.reply = asyncio.get_running_loop().create_future()
        self.send({"task": task, "arguments": arguments})
        reply = await asyncio.shield(self.reply)
        if "stopped" in reply:
            raise Interrupted
        if "error" in reply:
            if reply.get("trace"):
                log.error("A job failed", extra={"trace": reply["trace"]})
            raise errors.from_problem(reply["error"])
        return reply["value"]

    def stop(self) -> None:
        """Ask the running task to stop, and end the process if it does not."""
        if self.reply and not self._deadline:
            self.send("stop")
            self._deadline = asyncio.get_running_loop().call_later(STOP_SECONDS, self._kill)

    def send(self, message: object) -> None:
        if self.is_alive and self._process.stdin:
            self._process.stdin.write(f"{json.dumps(message, default=str)}\n".encode())

    def _kill(self) -> None:
        with suppress(ProcessLookupError):
            self._process.kill()

    def _receive(self, message: dict[str, Any]) -> None:
        if "phase" in message:
            if self.on_progress:
                self.on_progress(message["phase"], message["share"])
        elif "loaded" in message:
            self.graphs = frozenset(message["loaded"])
        elif self.reply:
            self.reply.set_result(message)
            if self._deadline:
                self._deadline.cancel()
            self.reply = self._deadline = None


def _crash(code: int) -> dict[str, Any]:
    cause = f"signal {-code}" if code < 0 else f"exit code {code}"
    error = errors.DeviceError(
        f"The job's process crashed ({cause}). It may have run out of memory, or the device's "
        "driver failed. Try a lower ",
        errors.Fix(memory=...),
        " or another ",
        errors.Fix(device=...),
        ".",
    )
    return {"error": error.to_problem()}

"""The process that reads graphs and computes, so that a crash takes only one job with it.

Tasks arrive as lines of JSON on standard input, and progress and replies leave on standard output.
The end of the input means that the server is gone, and ends the process.
"""

import functools
import io
import json
import os
import queue
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from sme import backends
from sme.errors import DeviceError, LimitError, NotFoundError, ServerError, SmeError
from sme.graphs import GraphOptions, read_stream
from sme.kinds import KINDS
from sme.server import disk, graphfile

REPORT_SECONDS = 0.1  # no eye follows a bar more closely
IDLE_SECONDS = 1.0  # with no task for so long, warming up is unlikely to delay one
WARM_UP_SIZES = 40, 3000  # one graph for the exact methods, and one that needs probes


class Stopped(BaseException):
    """The server took the task back."""


class Tasks:
    def __init__(self, send: Callable[..., None]) -> None:
        self.stop = threading.Event()
        self._send, self._phase, self._reported = send, "", 0.0

    def devices(self) -> list[dict[str, Any]]:
        return list(map(asdict, backends.devices()))

    def read(self, upload: str, name: str, options: dict[str, Any], output: str) -> dict[str, Any]:
        self._report("reading", 0)
        with Path(upload).open("rb") as stream:
            graph = read_stream(stream, name, GraphOptions(**options))
        graphfile.save(graph, Path(output))
        summary = asdict(graph.summary(GraphOptions()))
        summary["has_weights"] = summary.pop("unused_weights")
        return {"id": graph.id, "name": name, **summary}

    def compute(
        self,
        kind: str,
        paths: list[str],
        sizes: list[int] | None,
        options: dict[str, Any],
        scheduler: str | None,
        output: str,
    ) -> None:
        graphs = [graphfile.load(Path(path), to_compute=True) for path in paths]
        if sizes is not None:
            graphs = graphfile.split(graphs[0], sizes)
        if scheduler:
            options |= {"cluster": _cluster(scheduler)}
        chosen = KINDS[kind].options(**options, progress=self._report)
        disk.save(KINDS[kind].run(graphs, chosen), Path(output))

    def answer(self, task: str, arguments: dict[str, Any]) -> None:
        self._phase = ""
        try:
            self._send(value=getattr(self, task)(**arguments))
        except Stopped:
            self._send(stopped=True)
        except Exception as error:
            known = _explained(error)
            trace = traceback.format_exc() if type(known) is ServerError else None
            self._send(error=known.problem_type(), detail=str(known), trace=trace)

    def _report(self, phase: str, share: float) -> None:
        if self.stop.is_set():
            raise Stopped
        if phase != self._phase or time.monotonic() > self._reported + REPORT_SECONDS:
            self._phase, self._reported = phase, time.monotonic()
            self._send(phase=phase, share=float(share))


def _explained(error: Exception) -> SmeError:
    match error:
        case SmeError():
            return error
        case MemoryError():
            return LimitError("The job does not fit in the server's memory. Use a smaller graph.")
        case FileNotFoundError():
            return NotFoundError("The graph was deleted in the meantime. Upload it again.")
    return ServerError("The job failed. The server's log has the cause.")


@functools.cache
def _connect(scheduler: str) -> Any:
    import distributed

    try:
        return distributed.Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise DeviceError(f"The server's Dask scheduler does not answer ({error}).") from None


def _cluster(scheduler: str) -> Any:
    if _connect(scheduler).status != "running":  # the scheduler was restarted
        _connect.cache_clear()
    return _connect(scheduler)


def _warm_up(interrupt: Callable[[str, float], None]) -> Iterator[None]:
    """Load the libraries and build the usual kernels, a step at a time."""
    for size in WARM_UP_SIZES:
        ends = np.random.default_rng(0).random((4 * size, 2)) ** 2 * size
        text = "".join(f"{u:.0f} {v:.0f}\n" for u, v in ends)
        graph = read_stream(io.BytesIO(text.encode()), "", GraphOptions())
        for kind in KINDS.values():
            while True:
                yield
                try:
                    with suppress(Exception):  # a real job will meet the fault, and report it
                        kind.run([graph], kind.options(progress=interrupt))
                    break
                except Stopped:
                    continue


def main() -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # the server decides when its workers end
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # a driver's chatter must not pass for a reply
    inbox: queue.Queue[dict[str, Any]] = queue.Queue()

    def send(**message: Any) -> None:
        try:
            print(json.dumps(message), file=replies, flush=True)
        except BrokenPipeError:
            os._exit(0)

    def listen() -> None:
        for line in sys.stdin:
            with suppress(ValueError):  # the server was killed in the middle of a line
                if message := json.loads(line):
                    tasks.stop.clear()
                    inbox.put(message)
                else:
                    tasks.stop.set()
        os._exit(0)

    def give_way(phase: str, share: float) -> None:
        if not inbox.empty():
            raise Stopped

    tasks = Tasks(send)
    threading.Thread(target=listen, daemon=True).start()
    send(ready=True)
    steps = _warm_up(give_way)
    while True:
        try:
            tasks.answer(**inbox.get(timeout=IDLE_SECONDS))
        except queue.Empty:
            while inbox.empty() and next(steps, StopIteration) is None:
                pass

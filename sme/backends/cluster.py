"""A backend whose operators have the workers of a Dask cluster as their team.

Each worker is sent the matrix once, and then takes one part of the probes at a time. Dask forgets
sent data along with a lost worker, so its part is handed to another here.
"""

import contextlib
import functools
import itertools
import math
import queue
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

import distributed
from distributed.comm import get_address_host

from sme.backends.choice import open_backend
from sme.backends.memory import USUAL_MIN_WIDTH
from sme.backends.probes import Probes
from sme.backends.protocol import Backend, Cache, Operator
from sme.backends.threads import serial_blas
from sme.core.arrays import Matrix, Precision
from sme.core.progress import Progress
from sme.errors import DeviceError, Fix, InputError, Setting

Value = TypeVar("Value")

NAME = "a Dask cluster"
MIN_PART = 2 * USUAL_MIN_WIDTH  # columns: fewer would take as long
PARTS_PER_WORKER = 4  # evens out unequal workers. Each part returns a number for every node
MAX_LOSSES = 3  # workers that one part may outlive: after that, it is what kills them
PATIENCE_SECONDS = 60  # for a cluster without workers to get one
POLL_SECONDS = 0.2  # between chances for the progress callback to stop the run


class ClusterBackend:
    """`device` and `memory` apply on the workers. What is not spread runs on `local`."""

    name = NAME

    def __init__(
        self, client: Any, local: Backend, device: str | None, memory: float | None
    ) -> None:
        if not isinstance(client, distributed.Client):
            raise InputError(
                Setting(cluster=...), f" takes a distributed.Client, not {type(client).__name__}."
            )
        if client.status != "running":
            raise InputError(f"The Dask client is {client.status}. Pass one that is connected.")
        self._client, self._local, self._where = client, local, (device, memory)
        self._teams: dict[tuple[int, Precision], Workers] = {}

    def load(self, matrix: Matrix, precision: Precision, cache: Cache | None = None) -> Operator:
        operator = self._local.load(matrix, precision, cache)
        if (key := (id(matrix), precision)) not in self._teams:  # which holds on to the matrix
            copy = Copy(matrix, precision, *self._where)
            self._teams[key] = Workers(self._client, copy, operator.progress)
        operator.team = self._teams[key]
        return operator


@dataclass(frozen=True)
class Job(Generic[Value]):
    """What the parts of one loop share, which each worker is also sent once."""

    task: Callable[[Operator, Probes], Value]
    probes: Probes


@dataclass(eq=False)
class Copy:
    """A worker's matrix, which goes onto its device with the first part."""

    matrix: Matrix
    precision: Precision
    device: str | None
    memory: float | None
    local_rank: int = 0  # the worker's number among those of its machine

    def run(self, job: Job[Value], columns: range) -> tuple[Value, float]:
        """The task's result on these columns, and the work that it took."""
        with _device_in_use, serial_blas():
            self._operator.progress.begin("working", 1)
            found = job.task(self._operator, replace(job.probes, columns=columns))
            return found, self._operator.progress.done

    @functools.cached_property
    def _operator(self) -> Operator:
        backend = open_backend(self.device, self.memory, Progress(), local_rank=self.local_rank)
        return backend.load(self.matrix, self.precision)

    def __reduce__(self) -> tuple[Any, ...]:
        return Copy, (self.matrix, self.precision, self.device, self.memory, self.local_rank)


_device_in_use = threading.Lock()  # one part keeps a device busy


def local_ranks(addresses: Sequence[str], before: dict[str, int]) -> dict[str, int]:
    """Number each machine's workers from 0. A new one takes a number that a lost one has freed."""
    ranks = {address: rank for address, rank in before.items() if address in addresses}
    for address in sorted(set(addresses) - set(ranks)):
        host = get_address_host(address)
        taken = {rank for other, rank in ranks.items() if get_address_host(other) == host}
        ranks[address] = next(rank for rank in itertools.count() if rank not in taken)
    return ranks


class Workers:
    def __init__(self, client: Any, copy: Copy, progress: Progress) -> None:
        self._client, self._copy, self._progress = client, copy, progress
        self._copies: dict[str, Any] = {}  # by the worker's address. Dropping one frees it
        self._ranks: dict[str, int] = {}

    def split(self, probes: Probes, block_width: int) -> list[range]:
        count, columns = max(len(self._client.nthreads()), 1), probes.columns
        share = 1 << (math.ceil(len(columns) / count) - 1).bit_length()
        block = min(max(share, MIN_PART), block_width)
        width = block * math.ceil(len(columns) / (block * count * PARTS_PER_WORKER))
        return [columns[first : first + width] for first in range(0, len(columns), width)]

    def map(
        self, task: Callable[[Operator, Probes], Value], probes: Probes, parts: Sequence[range]
    ) -> list[Value]:
        waiting, losses = list(range(len(parts))), [0] * len(parts)
        running: dict[str, tuple[int, Any]] = {}
        results: dict[int, Value] = {}
        sent: dict[str, Any] = {}
        ended: queue.SimpleQueue[str] = queue.SimpleQueue()
        while waiting or running:
            self._ranks = local_ranks(self._addresses(), self._ranks)
            for worker in self._ranks:
                if waiting and worker not in running:
                    with contextlib.suppress(OSError, TimeoutError):  # it has just gone
                        future = self._submit(worker, sent, Job(task, probes), parts[waiting[0]])
                        future.add_done_callback(lambda _, worker=worker: ended.put(worker))
                        running[worker] = waiting.pop(0), future
            try:
                worker = ended.get(timeout=POLL_SECONDS)
            except queue.Empty:
                self._progress.advance(0)
                continue
            index, future = running.pop(worker)
            try:
                results[index], work = future.result()
                self._progress.advance(work)
            except (distributed.KilledWorker, distributed.CancelledError) as error:
                self._copies.pop(worker, None)
                sent.pop(worker, None)
                waiting.append(index)
                losses[index] += 1
                if losses[index] > MAX_LOSSES:
                    raise DeviceError(
                        "The cluster's workers keep dying. If their memory runs out, set a lower ",
                        Fix(memory=...),
                        " in MiB.",
                    ) from error
        return [results[index] for index in range(len(parts))]

    def _submit(self, worker: str, sent: dict[str, Any], job: Job[Any], columns: range) -> Any:
        copy = replace(self._copy, local_rank=self._ranks[worker])
        for store, value in (self._copies, copy), (sent, job):
            if worker not in store:
                (store[worker],) = self._client.scatter([value], [worker], hash=False, timeout=2)
        return self._client.submit(
            Copy.run,
            self._copies[worker],
            sent[worker],
            columns,
            workers=[worker],
            allow_other_workers=True,  # a worker that retires hands its data on
            pure=False,
        )

    def _addresses(self) -> list[str]:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (addresses := list(self._client.nthreads())):
            if time.monotonic() > deadline:
                raise DeviceError(f"The cluster has had no worker for {PATIENCE_SECONDS} s.")
            self._progress.advance(0)
            time.sleep(POLL_SECONDS)
        return addresses

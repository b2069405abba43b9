"""Device memory and kernel launches, in one precision, for one run on one thread."""

import math
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyopencl as cl
from numpy.typing import ArrayLike, DTypeLike, NDArray

from sme.backends.opencl.device import Device
from sme.backends.opencl.layout import Layout
from sme.core.arrays import FloatArray, IntArray, Precision
from sme.errors import DeviceError

ALIGNMENT = 4096  # a page, which satisfies every driver's rule for using host memory in place
SMALL_BYTES = 1 << 18  # a trip through the queue takes longer than copying so much


class Runs(NamedTuple):
    """The first two arguments of every kernel: the runs of rows that work-items take."""

    number: int
    starts: cl.Buffer


@dataclass(eq=False)
class Lease:
    """A block's buffer, which returns to its pool when the last reference goes."""

    buffer: cl.Buffer
    width: int


@dataclass(frozen=True)
class Launcher:
    device: Device
    layout: Layout
    precision: Precision
    spare: list[cl.Buffer]  # touching fresh pages costs as much as a term, so blocks are reused

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Wait for the launches before returning or raising, so that no buffer is freed in use."""
        try:
            try:
                yield
            finally:
                self.device.finish()
        except cl.Error as error:
            raise DeviceError(
                f"{self.device.name} failed: {error}. "
                "If its memory ran out, set a lower memory= in MiB."
            ) from error

    def build_options(self, width: int) -> str:
        return self.layout.build_options(width, self.precision)

    def launch(
        self, name: str, runs: Runs, width: int, *arguments: Any, extra_runs: int = 0
    ) -> cl.Event:
        return self.device.launch(
            name,
            self.build_options(width),
            (np.int32(runs.number), runs.starts, *arguments),
            self.layout.work_items(runs.number + extra_runs, width, self.precision),
            self.layout.work_group,
        )

    def runs(self, starts: IntArray) -> Runs:
        return Runs(len(starts) - 1, self.copy_of(starts, np.int32))

    def copy_of(self, array: ArrayLike, dtype: DTypeLike | None = None) -> cl.Buffer:
        values = np.ascontiguousarray(array, dtype or self.precision)
        if 0 < values.nbytes <= SMALL_BYTES:
            flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
            return cl.Buffer(self.device.context, flags, hostbuf=values)
        buffer = self.empty(values.size, values.dtype)
        if values.size:
            self.write(buffer, values)
        return buffer

    def optional(self, array: ArrayLike | None, dtype: DTypeLike | None = None) -> cl.Buffer | None:
        """None stays None, which a kernel sees as a null pointer."""
        return None if array is None else self.copy_of(array, dtype)

    def write(self, buffer: cl.Buffer, values: np.ndarray[Any, Any]) -> None:
        with self.waiting():
            cl.enqueue_copy(self.device.queue(), buffer, values)

    def read(self, buffer: cl.Buffer, *shape: int) -> FloatArray:
        # Some processors copy far slower to an address just past the source's in its page.
        memory = _aligned(math.prod(shape) * self.precision().itemsize)
        array: NDArray[Any] = memory.view(self.precision).reshape(shape)
        with self.waiting():
            cl.enqueue_copy(self.device.queue(), array, buffer)
        return array

    def widen(self, vectors: FloatArray, width: int) -> FloatArray:
        """Add zero columns up to the width of a block."""
        if vectors.shape[1] < width:
            vectors = np.pad(vectors, ((0, 0), (0, width - vectors.shape[1])))
        return np.ascontiguousarray(vectors, self.precision)

    def lease(self, rows: int, width: int) -> Lease:
        size = rows * width * self.precision().itemsize
        self.spare[:] = [buffer for buffer in self.spare if buffer.size == size]
        lease = Lease(self.spare.pop() if self.spare else self.empty(rows * width), width)
        weakref.finalize(lease, self.spare.append, lease.buffer)
        return lease

    def empty(self, count: int, dtype: DTypeLike | None = None) -> cl.Buffer:
        size = max(count, 1) * np.dtype(dtype or self.precision).itemsize
        context, flags = self.device.context, cl.mem_flags.READ_WRITE
        if self.device.kind != "cpu" or size <= SMALL_BYTES:
            return cl.Buffer(context, flags, size)
        # NumPy asks for huge pages, which the drivers do not. They speed up scattered reads.
        return cl.Buffer(context, flags | cl.mem_flags.USE_HOST_PTR, hostbuf=_aligned(size))


def _aligned(size: int) -> NDArray[np.uint8]:
    memory = np.empty(size + ALIGNMENT, np.uint8)
    return memory[-memory.ctypes.data % ALIGNMENT :][:size]

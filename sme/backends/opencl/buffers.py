"""Device memory for one run."""

import weakref

import numpy as np
import pyopencl as cl
from numpy.typing import ArrayLike, DTypeLike, NDArray

from sme.backends.opencl.device import Device

ALIGNMENT = 4096  # a page, which satisfies every driver's rule for using host memory in place


class Lease:
    """A block's buffer, which returns to its pool when the last reference goes."""

    def __init__(self, buffer: cl.Buffer, width: int) -> None:
        self.buffer, self.width = buffer, width


class Buffers:
    """Makes buffers, and reuses those of blocks: touching fresh pages costs as much as a term."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._spare: list[cl.Buffer] = []

    def copy_of(self, array: ArrayLike | None, dtype: DTypeLike) -> cl.Buffer | None:
        """Upload an array. None stays None, which a kernel sees as a null pointer."""
        if array is None:
            return None
        values = np.ascontiguousarray(array, dtype)
        buffer = self.empty(max(values.nbytes, 1))
        if values.size:
            cl.enqueue_copy(self._device.queue, buffer, values)
        return buffer

    def read(
        self, buffer: cl.Buffer | None, shape: tuple[int, ...], dtype: DTypeLike
    ) -> NDArray[np.generic]:
        assert buffer is not None
        array = np.empty(shape, dtype)
        cl.enqueue_copy(self._device.queue, array, buffer)
        return array

    def lease(self, rows: int, width: int, dtype: DTypeLike) -> Lease:
        size = rows * width * np.dtype(dtype).itemsize
        self._spare[:] = [buffer for buffer in self._spare if buffer.size == size]
        lease = Lease(self._spare.pop() if self._spare else self.empty(size), width)
        weakref.finalize(lease, self._spare.append, lease.buffer).atexit = False
        return lease

    def empty(self, size: int) -> cl.Buffer:
        context, flags = self._device.context, cl.mem_flags
        if self._device.kind != "cpu":
            return cl.Buffer(context, flags.READ_WRITE, size)
        # NumPy asks for huge pages, which the drivers do not. They speed up scattered reads.
        memory = np.empty(size + ALIGNMENT, np.uint8)
        skip = -memory.ctypes.data % ALIGNMENT
        return cl.Buffer(
            context, flags.READ_WRITE | flags.USE_HOST_PTR, hostbuf=memory[skip:][:size]
        )

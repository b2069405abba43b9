"""Put a matrix on an OpenCL device, with the layout and the width of block that suit both."""

import math
from dataclasses import replace

import numpy as np
import pyopencl as cl

from sme.backends.memory import HOST_BUDGET, LIVE_BLOCKS, MEBIBYTE, block_width
from sme.backends.opencl.device import Device
from sme.backends.opencl.launcher import Launcher
from sme.backends.opencl.layout import Layout
from sme.backends.opencl.matrix import DeviceMatrix
from sme.backends.opencl.operator import OpenCLOperator
from sme.backends.opencl.tuning import tuned_layout
from sme.backends.protocol import Cache, Operator
from sme.backends.reference import ScipyOperator
from sme.core.arrays import Matrix, Precision
from sme.core.progress import Progress, say_once
from sme.errors import LimitError

ITEMS_PER_UNIT = 2048  # the work-items that a GPU's compute unit holds at once
NOTABLE_ENTRIES = 500_000  # from here, work that leaves the device takes long enough to mention


class OpenCLBackend:
    def __init__(
        self, device: Device, memory: int | None, progress: Progress, layout: Layout | None = None
    ) -> None:
        self.name, self._device, self._layout = device.name, device, layout
        self._memory, self._progress = memory, progress
        self._spare: list[cl.Buffer] = []

    def load(self, matrix: Matrix, precision: Precision, cache: Cache | None = None) -> Operator:
        device, size = self._device, matrix.shape[0]
        if precision is np.float64 and not device.has_float64:
            if matrix.nnz >= NOTABLE_ENTRIES:
                say_once(f"Part of this job needs float64, which {self.name} lacks. SciPy does it.")
            return ScipyOperator(matrix, self._memory, self._progress)
        layout = self._layout or tuned_layout(device, matrix, self._with)
        usual_budget: float = HOST_BUDGET
        if device.kind == "gpu":
            layout = replace(layout, busy_items=ITEMS_PER_UNIT * device.compute_units)
            if not device.is_integrated:  # the card's memory is there to be used
                usual_budget = math.inf
        capacity = self._capacity(matrix, precision)
        width = block_width(size, precision, self._memory, capacity, layout.widths, usual_budget)
        launcher = Launcher(device, layout, precision, self._spare)
        loaded = DeviceMatrix(launcher, matrix, {} if cache is None else cache)
        return OpenCLOperator(loaded, width, self._progress)

    def _capacity(self, matrix: Matrix, precision: Precision) -> int:
        """The bytes that blocks may take beside the matrix."""
        device, values = self._device, matrix.nnz * np.dtype(precision).itemsize
        stored = values + np.int32().itemsize * (matrix.nnz + matrix.shape[0])
        if values > device.max_buffer or stored > device.memory:
            raise LimitError(
                f"A matrix of {matrix.nnz:,} nonzeros does not fit on {self.name}, which has "
                f"{device.memory // MEBIBYTE:,} MiB. Use a larger device."
            )
        return min(device.memory // 2, device.memory - stored, LIVE_BLOCKS * device.max_buffer)

    def _with(self, layout: Layout) -> "OpenCLBackend":
        return OpenCLBackend(self._device, None, Progress(), layout)

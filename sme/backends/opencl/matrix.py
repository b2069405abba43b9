"""A matrix on the device, and how its rows are shared out."""

from typing import NamedTuple

import numpy as np
import pyopencl as cl

from sme.backends.opencl.launcher import Launcher, Runs
from sme.backends.opencl.layout import MAX_PREFETCH, even_runs
from sme.core.arrays import Matrix

SWEEP_TERMS = 6  # in one pass; more would gain little, and need more of the cache
MAX_BAND = 4096  # a core then works on up to 14 MB at 64 columns
SWEEP_RUNS_PER_CORE = 8
MIN_DENSE_SIZE = 128  # below this, the extra launch costs more than the dense product saves


class Sweep(NamedTuple):
    """The arguments of `chebyshev_sweep` for a banded matrix."""

    band: int
    runs: Runs

    @classmethod
    def plan(cls, launcher: Launcher, matrix: Matrix) -> "Sweep | None":
        rows = np.flatnonzero(np.diff(matrix.indptr))
        ends = [
            reduce.reduceat(matrix.indices, matrix.indptr[rows])
            for reduce in (np.minimum, np.maximum)
        ]
        band = int(np.abs(np.subtract(ends, rows)).max(initial=1))
        cores = launcher.device.handle.max_compute_units
        # A run must hold the two seams at its ends, and each core needs a few runs.
        count = min(matrix.shape[0] // (2 * SWEEP_TERMS * band), SWEEP_RUNS_PER_CORE * cores)
        if band > MAX_BAND or count < 2 * cores:
            return None
        return cls(band, launcher.runs(np.linspace(0, matrix.shape[0], count + 1).astype(int)))


class DeviceMatrix:
    """CSR, or dense where that is faster. See `MATRIX` in `kernels/step.cl`."""

    def __init__(self, launcher: Launcher, matrix: Matrix) -> None:
        self.launcher, layout, size = launcher, launcher.layout, matrix.shape[0]
        self.rows = launcher.runs(layout.runs(matrix.indptr))
        self.short_rows = launcher.runs(layout.short_runs(matrix.indptr))
        self.size, self.num_entries = size, matrix.nnz
        # The kernel that runs ahead of each step, if any: its name, runs and last arguments.
        self.ahead: tuple[str, Runs, list[cl.Buffer]] | None = None
        self.partial_rows, self.first_segment = 0, None
        self.sweep: Sweep | None = None

        fits = size**2 * launcher.precision().itemsize <= launcher.device.max_buffer
        if size >= MIN_DENSE_SIZE and matrix.nnz >= layout.dense_from * size**2 and fits:
            dense = launcher.copy_of(matrix.astype(launcher.precision, copy=False).toarray())
            self.arrays: list[cl.Buffer | None] = [None, None, dense]
            self.ahead = "multiply_dense", launcher.runs(even_runs(size, layout.dense_rows)), []
            self.partial_rows = size
            return

        self.arrays = [
            launcher.copy_of(matrix.indptr, np.int32),
            launcher.copy_of(np.pad(matrix.indices, (0, MAX_PREFETCH)), np.int32),
            launcher.optional(None if (matrix.data == 1).all() else matrix.data),
        ]
        if size >= layout.sweep_from:
            self.sweep = Sweep.plan(launcher, matrix)
        if layout.segment and np.diff(matrix.indptr).max() > layout.segment:
            first_segment, hubs = layout.segments(matrix.indptr)
            self.partial_rows, self.first_segment = (
                len(hubs),
                launcher.copy_of(first_segment, np.int32),
            )
            segments = launcher.runs(np.arange(len(hubs) + 1))
            self.ahead = "sum_segments", segments, [launcher.copy_of(hubs, np.int32)]

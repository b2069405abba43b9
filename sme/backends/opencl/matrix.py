"""A matrix on the device, and the launches that make one term of a recurrence."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyopencl as cl

from sme.arrays import FloatArray, Matrix
from sme.backends.opencl.launcher import Launcher, Lease, Runs
from sme.backends.opencl.layout import MAX_PREFETCH, even_runs

BURST_WORK = 1e9  # nonzero·columns between waits: about 50 ms on two cores
MAX_BURST = 64  # terms; a wait then costs next to nothing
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
    """CSR, or dense where that is faster. See `MATRIX` in `kernels/entry.cl`."""

    def __init__(self, launcher: Launcher, matrix: Matrix) -> None:
        self.launcher, layout, size = launcher, launcher.layout, matrix.shape[0]
        self.rows = launcher.runs(layout.runs(matrix.indptr))
        self.short_rows = launcher.runs(layout.short_runs(matrix.indptr))
        self.term_work = matrix.nnz + size
        # The kernel that runs ahead of each step, if any: its name, runs and last arguments.
        self.ahead: tuple[str, Runs, list[cl.Buffer]] | None = None
        self.partial_rows, self.first_segment = 0, None
        self.sweep: Sweep | None = None

        fits = size**2 * launcher.precision().itemsize <= launcher.device.handle.max_mem_alloc_size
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


class Stepper:
    """The two latest terms of a recurrence, x and y, and the launches that add another."""

    def __init__(
        self, matrix: DeviceMatrix, x: Lease, y: Lease, similarity: cl.Buffer | None = None
    ) -> None:
        self._matrix, self._launcher, self.x, self._y = matrix, matrix.launcher, x, y
        partial = self._launcher.empty(matrix.partial_rows * x.width) if matrix.ahead else None
        self._arguments = *matrix.arrays, similarity, matrix.first_segment, partial
        least = SWEEP_TERMS if matrix.sweep else 1
        self.burst = int(np.clip(BURST_WORK / (matrix.term_work * x.width), least, MAX_BURST))

    def bursts(self, terms: FloatArray) -> Iterator[FloatArray]:
        """As many terms as to launch between two waits. Ctrl-C acts only between them."""
        for first in range(0, len(terms), self.burst):
            yield terms[first : first + self.burst].astype(self._launcher.precision)

    def recur(self, terms: FloatArray, *source: cl.Buffer | None) -> None:
        """Run terms (a, b, c, d) on a source, and wait for them."""
        launcher, sweep = self._launcher, self._matrix.sweep
        if not sweep:
            with launcher.waiting():
                for term in terms:
                    self.step("chebyshev_step", self._matrix.rows, term, *source)
            return
        for first in range(0, len(terms), SWEEP_TERMS):
            part, x, y = terms[first : first + SWEEP_TERMS], self.x, self._y
            table, sizes = launcher.copy_of(part), np.array([len(part), sweep.band], np.int32)
            with launcher.waiting():
                for seams in np.arange(2, dtype=np.int32):
                    arguments = *self._arguments, x.buffer, y.buffer, *source, table, *sizes, seams
                    launcher.launch(
                        "chebyshev_sweep", sweep.runs, x.width, *arguments, extra_runs=1
                    )
            if len(part) % 2:
                self.x, self._y = y, x

    def step(self, kernel: str, runs: Runs, term: FloatArray, *rest: Any) -> None:
        launch, x, y = self._launcher.launch, self.x, self._y
        if self._matrix.ahead and term[0]:
            name, own_runs, last = self._matrix.ahead
            launch(name, own_runs, x.width, *self._arguments, x.buffer, *last)
        launch(kernel, runs, x.width, *self._arguments, x.buffer, y.buffer, *term, *rest)
        self.x, self._y = y, x

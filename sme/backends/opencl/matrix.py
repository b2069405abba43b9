"""A matrix on the device, and how its rows are shared out."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Concatenate, NamedTuple, ParamSpec, TypeVar, cast

import numpy as np
import pyopencl as cl

from sme.backends.opencl.launcher import Form, Launcher, Runs
from sme.backends.opencl.layout import even_runs
from sme.backends.protocol import Cache
from sme.core.arrays import Matrix, Precision

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")

SWEEP_TERMS = 6  # in one pass; more would gain little, and need more of the cache
MAX_BAND = 4096  # a core then works on up to 14 MB at 64 columns
SWEEP_RUNS_PER_CORE = 8
SAMPLE = 256  # entries, which show nearly every matrix that has weights or has no band
MIN_DENSE_SIZE = 128  # below this, the extra launch costs more than the dense product saves


class Sweep(NamedTuple):
    """The arguments of `chebyshev_sweep` for a banded matrix."""

    band: int
    runs: Runs


class Ahead(NamedTuple):
    """The kernel that runs ahead of each step, and the rows of `partial` that it fills."""

    name: str
    runs: Runs
    num_rows: int
    first_segment: cl.Buffer | None = None
    last_arguments: tuple[cl.Buffer, ...] = ()


def kept(
    make: Callable[Concatenate["DeviceMatrix", Arguments], Value],
) -> Callable[Concatenate["DeviceMatrix", Arguments], Value]:
    """Make a part of the matrix when it is first needed, and keep it for later loads."""

    @functools.wraps(make)
    def part(matrix: "DeviceMatrix", /, *key: Arguments.args, **named: Arguments.kwargs) -> Value:
        if (name := (make.__name__, *key)) not in (parts := matrix.parts):
            with matrix.launcher.waiting():
                parts.setdefault(name, make(matrix, *key, **named))
        return cast(Value, parts[name])

    return part


class DeviceMatrix:
    """CSR, or dense where that is faster. See `MATRIX` in `kernels/step.cl`."""

    def __init__(self, launcher: Launcher, matrix: Matrix, cache: Cache) -> None:
        self.launcher, self._layout, self.host = launcher, launcher.layout, matrix
        self._cache = cache
        self._parts: list[Cache] = cache.setdefault((launcher.device, launcher.layout), [{}, {}])
        self.size, self.num_entries = matrix.shape[0], matrix.nnz
        self.is_dense = (
            self.size >= MIN_DENSE_SIZE
            and matrix.nnz >= self._layout.dense_from * self.size**2
            and self.size**2 * launcher.precision().itemsize <= launcher.device.max_buffer
        )

    @property
    def parts(self) -> Cache:
        """Many of SciPy's methods sort the rows in place, which would part shared from copied."""
        return self._parts[bool(self.host.has_sorted_indices)]

    @property
    def arrays(self) -> tuple[cl.Buffer | None, cl.Buffer | None, cl.Buffer | None]:
        """The starts of the rows, the columns and the values."""
        if self.is_dense:
            return None, None, self._dense_values(self.launcher.precision)
        return *self.pattern(), self.values

    @property
    def values(self) -> cl.Buffer | None:
        return None if self._is_ones() else self._values(self.launcher.precision)

    def in_float64(self) -> "DeviceMatrix":
        return DeviceMatrix(replace(self.launcher, precision=np.float64), self.host, self._cache)

    @property
    def ahead(self) -> Ahead | None:
        return self._dense_product() if self.is_dense else self._hub_sums()

    @kept
    def pattern(self) -> tuple[cl.Buffer, cl.Buffer]:
        share = self.launcher.shared
        return share(self.host.indptr, np.int32), share(self.host.indices, np.int32)

    @kept
    def rows(self) -> Runs:
        return self.launcher.runs(self._layout.runs(self.host.indptr))

    def short_rows(self, form: Form) -> Runs:
        return self._short_rows(self.launcher.strips(form))

    @kept
    def equal_rows(self) -> Runs:
        return self.launcher.runs(self._layout.equal_runs(self.size))

    @kept
    def few_rows(self) -> Runs:
        return self.launcher.runs(self._layout.few_runs(self.size))

    @kept
    def sweep(self) -> Sweep | None:
        """How several terms can share a pass, if all entries lie near the diagonal."""
        if self.size < self._layout.sweep_from or not self.num_entries:
            return None
        starts, columns = self.host.indptr, self.host.indices
        sample = np.linspace(0, self.num_entries - 1, SAMPLE).astype(starts.dtype)
        if np.abs(np.searchsorted(starts, sample, "right") - 1 - columns[sample]).max() > MAX_BAND:
            return None
        launcher, runs = self.launcher, self.rows()
        bands = launcher.empty(runs.number, np.int32)
        launcher.launch("measure_band", runs, Form(1), *self.pattern(), bands)
        band = int(launcher.read(bands, runs.number, dtype=np.int32).max(initial=1))
        cores = launcher.device.compute_units
        # A run must hold the two seams at its ends, and each core needs a few runs.
        count = min(self.size // (2 * SWEEP_TERMS * band), SWEEP_RUNS_PER_CORE * cores)
        if band > MAX_BAND or count < 2 * cores:
            return None
        return Sweep(band, launcher.runs(np.linspace(0, self.size, count + 1).astype(int)))

    @kept
    def _short_rows(self, strips: int) -> Runs:
        return self.launcher.runs(self._layout.short_runs(self.host.indptr, strips))

    @kept
    def _is_ones(self) -> bool:
        values = self.host.data
        return bool((values[:SAMPLE] == 1).all() and (values == 1).all())

    @kept
    def _values(self, precision: Precision) -> cl.Buffer:
        return self.launcher.shared(self.host.data, precision)

    @kept
    def _dense_values(self, precision: Precision) -> cl.Buffer:
        return self.launcher.shared(self.host.astype(precision, copy=False).toarray())

    @kept
    def _dense_product(self) -> Ahead:
        runs = self.launcher.runs(even_runs(self.size, self._layout.dense_rows))
        return Ahead("multiply_dense", runs, self.size)

    @kept
    def _hub_sums(self) -> Ahead | None:
        launcher, layout, starts = self.launcher, self._layout, self.host.indptr
        if not layout.segment or np.diff(starts).max() <= layout.segment:
            return None
        first_segment, hubs = (launcher.shared(part, np.int32) for part in layout.segments(starts))
        count = hubs.size // np.int32().itemsize
        runs = launcher.runs(np.arange(count + 1))
        return Ahead("sum_segments", runs, count, first_segment, (hubs,))

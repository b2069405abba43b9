"""The launches that add terms to a recurrence: fused steps, or an FPGA's pipeline."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyopencl as cl

from sme.backends.opencl.fpga import Fpga
from sme.backends.opencl.launcher import Lease, Runs
from sme.backends.opencl.matrix import SWEEP_TERMS, DeviceMatrix, Sweep
from sme.backends.opencl.reductions import column_sums
from sme.backends.probes import Probes
from sme.backends.protocol import Block
from sme.core.arrays import BoolArray, FloatArray

BURST_WORK = 5e8  # nonzero·columns between waits, for each compute unit: about 50 ms
MAX_BURST = 64  # terms; a wait then costs next to nothing
MAX_DOTS = 1 << 24  # numbers in the table of a burst's dot products
MIN_SWEEP_WIDTH = 8  # narrower blocks wait for the matrix, not for their own rows
MIN_SPREADING_WIDTH = 16  # a narrower term costs no more than finding its rows
FEW_ROWS = 1 / 32  # of all: a source in more of them reaches the rest within a term or two

Source = Sequence[cl.Buffer | None]  # `SOURCE` in axpy.cl
NO_SOURCE: Source = [None] * 4


class Stepper(ABC):
    """The two latest terms of a recurrence, x and y. `similarity` holds their row exponents."""

    def __init__(
        self, matrix: DeviceMatrix, x: Lease, y: Lease, similarity: cl.Buffer | None
    ) -> None:
        self._matrix, self._launcher, self._similarity = matrix, matrix.launcher, similarity
        self.x, self._y, self._form = x, y, x.form

    def bursts(self, terms: FloatArray, most: int = MAX_BURST) -> Iterator[FloatArray]:
        """As many terms as to launch between two waits. Ctrl-C acts only between them."""
        work = (self._matrix.num_entries + self._matrix.size) * self._form.width
        units = self._launcher.device.compute_units
        length = max(min(max(int(BURST_WORK * units / work), self._least_burst), most), 1)
        for first in range(0, len(terms), length):
            yield terms[first : first + length].astype(self._launcher.precision)

    def measure(
        self, terms: FloatArray, source: Source = NO_SOURCE, total: cl.Buffer | None = None
    ) -> Iterator[FloatArray]:
        """Run terms (a, b, c, d, weight in the total). Yield x·y and x·x for each burst of them."""
        launcher, form, runs = self._launcher, self._form, self._matrix.short_rows(self._form)
        for burst in self.bursts(terms, min(MAX_DOTS // (2 * runs.number * form.width), MAX_BURST)):
            with launcher.waiting():
                dots = launcher.empty(2 * len(burst) * runs.number * form.width)
                self._walk(burst, source, dots, total)
                sums = column_sums(launcher, dots, 2 * len(burst), runs.number, form)
            yield sums.reshape(-1, 2, form.width)

    @property
    def _least_burst(self) -> int:
        return 1

    @abstractmethod
    def recur(self, terms: FloatArray, source: Source) -> None:
        """Run terms (a, b, c, d) on a source, and wait for them."""

    @abstractmethod
    def _walk(
        self, terms: FloatArray, source: Source, dots: cl.Buffer, total: cl.Buffer | None
    ) -> None:
        """Launch the terms of `measure`, which fill in `RESULTS` of accumulate.cl."""

    def _swap(self) -> None:
        self.x, self._y = self._y, self.x


def new_stepper(
    matrix: DeviceMatrix,
    x: Lease,
    y: Lease,
    similarity: cl.Buffer | None,
    source: Probes | Block | None,
) -> Stepper:
    """Give the `source` of a recurrence that starts from zero."""
    layout, is_wide = matrix.launcher.layout, x.form.width >= MIN_SPREADING_WIDTH
    may_spread = is_wide and layout.whole_rows and not (layout.tasks or matrix.is_dense)
    if may_spread and isinstance(source, Probes) and source.colours is not None:
        rows = (source.columns.start <= source.colours) & (source.colours < source.columns.stop)
        if np.count_nonzero(rows) <= FEW_ROWS * matrix.size:
            return Spreading(matrix, x, y, similarity, rows)
    kind = Pipelined if isinstance(matrix.launcher.device, Fpga) else Fused
    return kind(matrix, x, y, similarity)


class Fused(Stepper):
    """See `kernels/step.cl`."""

    def __init__(
        self, matrix: DeviceMatrix, x: Lease, y: Lease, similarity: cl.Buffer | None
    ) -> None:
        super().__init__(matrix, x, y, similarity)
        self._ahead = ahead = matrix.ahead
        self._arguments = (
            *matrix.arrays,
            similarity,
            np.int32(matrix.num_entries),
            ahead.first_segment if ahead else None,
            self._launcher.empty(ahead.num_rows * x.form.width) if ahead else None,
        )

    def recur(self, terms: FloatArray, source: Source) -> None:
        if len(terms) > 1 and (sweep := self._plan):
            for first in range(0, len(terms), SWEEP_TERMS):
                self._sweep(sweep, terms[first : first + SWEEP_TERMS], source)
            return
        with self._launcher.waiting():
            for term in terms:
                self._step("chebyshev_step", self._matrix.rows(), term, *source)

    @property
    def _least_burst(self) -> int:
        return SWEEP_TERMS if self._plan else 1

    @property
    def _plan(self) -> Sweep | None:
        is_wide = self._form.width >= MIN_SWEEP_WIDTH
        return self._matrix.sweep() if is_wide and not self._ahead else None

    def _walk(
        self, terms: FloatArray, source: Source, dots: cl.Buffer, total: cl.Buffer | None
    ) -> None:
        runs = self._matrix.short_rows(self._form)
        for place, term in enumerate(terms):
            results = dots, np.int32(place), total, term[4]
            self._step("chebyshev_moments", runs, term[:4], *source, *results)

    def _sweep(self, sweep: Sweep, terms: FloatArray, source: Source) -> None:
        launcher, blocks = self._launcher, (self.x.buffer, self._y.buffer)
        with launcher.waiting():
            table, sizes = launcher.copy_of(terms), np.array([len(terms), sweep.band], np.int32)
            for seams in np.arange(2, dtype=np.int32):
                arguments = *self._arguments, *blocks, *source, table, *sizes, seams
                launcher.launch("chebyshev_sweep", sweep.runs, self._form, *arguments, extra_runs=1)
        if len(terms) % 2:
            self._swap()

    def _step(self, kernel: str, runs: Runs, term: FloatArray, *rest: Any) -> None:
        launch, x, y = self._launcher.launch, self.x.buffer, self._y.buffer
        if (ahead := self._ahead) and term[0]:
            launch(ahead.name, ahead.runs, self._form, *self._arguments, x, *ahead.last_arguments)
        launch(kernel, runs, self._form, *self._arguments, x, y, *term, *rest)
        self._swap()


class Spreading(Fused):
    """From x = y = 0 and a source that is zero outside a few `rows`, on a CPU."""

    def __init__(
        self,
        matrix: DeviceMatrix,
        x: Lease,
        y: Lease,
        similarity: cl.Buffer | None,
        rows: BoolArray,
    ) -> None:
        super().__init__(matrix, x, y, similarity)
        self._reached = [self._launcher.copy_of(rows, np.uint8) for _ in range(2)]
        self._num_terms = 0

    def recur(self, terms: FloatArray, source: Source) -> None:
        with self._launcher.waiting():
            for term in terms:
                state = np.int32(self._num_terms < 2), *self._reached
                self._step("chebyshev_frontier", self._matrix.rows(), term, *source, *state)
                self._reached.reverse()
                self._num_terms += 1

    @property
    def _least_burst(self) -> int:
        return 1


class Pipelined(Stepper):
    """See `kernels/pipeline.cl`."""

    def recur(self, terms: FloatArray, source: Source) -> None:
        self._walk(np.pad(terms, ((0, 0), (0, 1))), source, None, None)

    def _walk(
        self, terms: FloatArray, source: Source, dots: cl.Buffer | None, total: cl.Buffer | None
    ) -> None:
        launcher, fpga = self._launcher, self._launcher.device
        assert isinstance(fpga, Fpga)
        updates: list[cl.Event] = []
        runs, arrays = self._matrix.short_rows(self._form), self._matrix.arrays
        with fpga.pipeline, launcher.waiting():
            for place, term in enumerate(terms):
                x, y = self.x, self._y
                results = dots, np.int32(place), total, term[4]
                arguments = x.buffer, y.buffer, *term[:4], *source, *results
                with fpga.whole_term():
                    if term[0]:
                        self._feed(arrays, after=updates[-1:])
                    updates.append(launcher.launch("update", runs, self._form, *arguments))
                self._swap()
            for update in updates:
                fpga.wait(update)

    def _feed(self, arrays: Sequence[cl.Buffer | None], after: Sequence[cl.Event]) -> None:
        """Start the stages that form A·x, each in its own queue, once x has been written."""
        matrix, device, rows = self._matrix, self._launcher.device, np.int32(self._matrix.size)
        options = self._launcher.build_options(self._form)
        stages: dict[str, Sequence[Any]] = {
            "read_matrix": (rows, *arrays, self._similarity),
            "prefetch_operands": (np.int32(matrix.num_entries), self.x.buffer),
            "multiply": (rows,),
        }
        device.queue().flush()
        for name, arguments in stages.items():
            device.launch(name, options, arguments, queue=name, after=after)
            device.queue(name).flush()

"""The launches that add terms to a recurrence: fused steps, or an FPGA's pipeline."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyopencl as cl

from sme.backends.opencl.fpga import Fpga
from sme.backends.opencl.launcher import Lease, Runs
from sme.backends.opencl.matrix import SWEEP_TERMS, DeviceMatrix
from sme.core.arrays import FloatArray

BURST_WORK = 1e9  # nonzero·columns between waits: about 50 ms on two cores
MAX_BURST = 64  # terms; a wait then costs next to nothing

Source = Sequence[cl.Buffer | None]  # `SOURCE` in axpy.cl


class Stepper(ABC):
    """The two latest terms of a recurrence, x and y. `similarity` holds their row exponents."""

    def __init__(
        self, matrix: DeviceMatrix, x: Lease, y: Lease, similarity: cl.Buffer | None
    ) -> None:
        self._matrix, self._launcher, self._similarity = matrix, matrix.launcher, similarity
        self.x, self._y = x, y
        self._partial = (
            self._launcher.empty(matrix.partial_rows * x.width) if matrix.ahead else None
        )
        least, work = SWEEP_TERMS if matrix.sweep else 1, matrix.num_entries + matrix.size
        self.burst = int(np.clip(BURST_WORK / (work * x.width), least, MAX_BURST))

    def bursts(self, terms: FloatArray) -> Iterator[FloatArray]:
        """As many terms as to launch between two waits. Ctrl-C acts only between them."""
        for first in range(0, len(terms), self.burst):
            yield terms[first : first + self.burst].astype(self._launcher.precision)

    @abstractmethod
    def recur(self, terms: FloatArray, source: Source) -> None:
        """Run terms (a, b, c, d) on a source, and wait for them."""

    @abstractmethod
    def walk(self, terms: FloatArray, dots: cl.Buffer) -> None:
        """Run terms (a, b, c), fill in their dot products, and wait for them."""

    def _swap(self) -> None:
        self.x, self._y = self._y, self.x


def new_stepper(
    matrix: DeviceMatrix, x: Lease, y: Lease, similarity: cl.Buffer | None = None
) -> Stepper:
    kind = Pipelined if isinstance(matrix.launcher.device, Fpga) else Fused
    return kind(matrix, x, y, similarity)


class Fused(Stepper):
    """See `kernels/step.cl`."""

    def recur(self, terms: FloatArray, source: Source) -> None:
        launcher, sweep = self._launcher, self._matrix.sweep
        if not sweep:
            with launcher.waiting():
                for term in terms:
                    self._step("chebyshev_step", self._matrix.rows, term, *source)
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
                self._swap()

    def walk(self, terms: FloatArray, dots: cl.Buffer) -> None:
        with self._launcher.waiting():
            for place, term in enumerate(terms):
                runs = self._matrix.short_rows
                self._step("chebyshev_moments", runs, term, dots, np.int32(place))

    @property
    def _arguments(self) -> Source:
        return *self._matrix.arrays, self._similarity, self._matrix.first_segment, self._partial

    def _step(self, kernel: str, runs: Runs, term: FloatArray, *rest: Any) -> None:
        launch, x, y = self._launcher.launch, self.x, self._y
        if self._matrix.ahead and term[0]:
            name, own_runs, last = self._matrix.ahead
            launch(name, own_runs, x.width, *self._arguments, x.buffer, *last)
        launch(kernel, runs, x.width, *self._arguments, x.buffer, y.buffer, *term, *rest)
        self._swap()


class Pipelined(Stepper):
    """See `kernels/pipeline.cl`."""

    def recur(self, terms: FloatArray, source: Source) -> None:
        self._run(terms, source, None)

    def walk(self, terms: FloatArray, dots: cl.Buffer) -> None:
        self._run(np.pad(terms, ((0, 0), (0, 1))), [None] * 4, dots)

    def _run(self, terms: FloatArray, source: Source, dots: cl.Buffer | None) -> None:
        launcher, fpga = self._launcher, self._launcher.device
        assert isinstance(fpga, Fpga)
        updates: list[cl.Event] = []
        with fpga.pipeline, launcher.waiting():
            for place, term in enumerate(terms):
                x, y = self.x, self._y
                arguments = x.buffer, y.buffer, *term, *source, dots, np.int32(place)
                with fpga.whole_term():
                    if term[0]:
                        self._feed(after=updates[-1:])
                    updates.append(
                        launcher.launch("update", self._matrix.short_rows, x.width, *arguments)
                    )
                self._swap()
            for update in updates:
                fpga.wait(update)

    def _feed(self, after: Sequence[cl.Event]) -> None:
        """Start the stages that form A·x, each in its own queue, once x has been written."""
        matrix, device, rows = self._matrix, self._launcher.device, np.int32(self._matrix.size)
        options = self._launcher.build_options(self.x.width)
        stages: dict[str, Sequence[Any]] = {
            "read_matrix": (rows, *matrix.arrays, self._similarity),
            "prefetch_operands": (np.int32(matrix.num_entries), self.x.buffer),
            "multiply": (rows,),
        }
        device.queue().flush()
        for name, arguments in stages.items():
            device.launch(name, options, arguments, queue=name, after=after)
            device.queue(name).flush()

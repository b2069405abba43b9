"""The protocol's operations, as kernel launches."""

import numpy as np
import pyopencl as cl

from sme.backends.memory import LIVE_BLOCKS, MEBIBYTE, USUAL_MIN_WIDTH, block_width
from sme.backends.opencl.device import Device
from sme.backends.opencl.launcher import Launcher, Lease
from sme.backends.opencl.layout import Layout
from sme.backends.opencl.matrix import DeviceMatrix
from sme.backends.opencl.steppers import new_stepper
from sme.backends.opencl.tuning import tuned_layout
from sme.backends.probes import Probes
from sme.backends.protocol import IDENTITY, Block, Operator, Recurrence, Team
from sme.backends.reference import ScipyOperator
from sme.core.arrays import FloatArray, IntArray, Matrix, Precision
from sme.core.progress import Progress, say_once
from sme.errors import LimitError

PACKED_ENTRIES = 16  # probe entries to a 32-bit word, as in rng.cl
NOTABLE_ENTRIES = 500_000  # from here, work that leaves the device takes long enough to mention


class OpenCLBackend:
    def __init__(
        self, device: Device, memory: int | None, progress: Progress, layout: Layout | None = None
    ) -> None:
        self.name, self._device, self._layout = device.name, device, layout
        self._memory, self._progress = memory, progress
        self._spare: list[cl.Buffer] = []

    def load(self, matrix: Matrix, precision: Precision) -> Operator:
        device, size = self._device, matrix.shape[0]
        if precision is np.float64 and not device.has_float64:
            if matrix.nnz >= NOTABLE_ENTRIES:
                say_once(f"Part of this job needs float64, which {self.name} lacks. SciPy does it.")
            return ScipyOperator(matrix, self._memory, self._progress)
        layout = self._layout or tuned_layout(device, matrix, self._with)
        width = block_width(
            size, precision, self._memory, self._capacity(matrix, precision), layout.widths
        )
        launcher = Launcher(device, layout, precision, self._spare)
        with launcher.waiting():
            return OpenCLOperator(DeviceMatrix(launcher, matrix), size, width, self._progress)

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


class OpenCLOperator:
    team: Team | None = None

    def __init__(self, matrix: DeviceMatrix, size: int, width: int, progress: Progress) -> None:
        self.size, self.block_width, self.progress = size, width, progress
        self.precision = matrix.launcher.precision
        self._matrix, self._launcher = matrix, matrix.launcher

    def apply(
        self, recurrence: Recurrence, source: Probes | Block, scale: IntArray | None = None
    ) -> Block:
        # The two terms before the first are zero. Leaving them unread saves clearing them.
        terms = recurrence.copy()
        terms[0, :3] = terms[1:2, 2] = 0
        with self._launcher.waiting():
            start = Block(self._lease(source.num_columns), source.num_columns, scale)
            return self._recur(terms, source, start)

    def walk(self, source: Probes | Block) -> "OpenCLWalk":
        start = self.apply(IDENTITY, source)
        with self._launcher.waiting():
            return OpenCLWalk(self._matrix, start, self._lease(start.num_columns), self.progress)

    def add(self, block: Block, other: Block, factor: float = 1) -> Block:
        with self._launcher.waiting():
            return self._recur(np.array([[0.0, 1.0, 0.0, factor]]), other, block)

    def upload(self, vectors: FloatArray) -> Block:
        with self._launcher.waiting():
            lease = self._lease(vectors.shape[1])
            self._launcher.write(lease.buffer, self._launcher.widen(vectors, lease.width))
        return Block(lease, vectors.shape[1])

    def download(self, block: Block) -> FloatArray:
        stored = self._launcher.read(block.data.buffer, self.size, block.data.width)
        return stored[:, : block.num_columns]

    def row_sums(self) -> "OpenCLRowSums":
        return OpenCLRowSums(self._matrix, self.size)

    def column_squares(self, block: Block) -> FloatArray:
        launcher, runs, width = self._launcher, self._matrix.short_rows, block.data.width
        with launcher.waiting():
            totals = launcher.empty(runs.number * width)
            launcher.launch("accumulate_columns", runs, width, block.data.buffer, totals)
        sums = launcher.read(totals, runs.number, width).sum(axis=0, dtype=np.float64)
        return np.asarray(sums[: block.num_columns])

    def _recur(self, terms: FloatArray, source: Probes | Block, start: Block) -> Block:
        """Run the terms from x = start, which is overwritten if there are several."""
        launcher, scale = self._launcher, start.scale
        buffers = _buffers(self._matrix, source, start.data.width)
        scales = launcher.optional(source.scale, np.int16), launcher.optional(scale, np.int16)
        similarity = scales[1] if scale is not None and np.ptp(scale) else None
        stepper = new_stepper(self._matrix, start.data, self._lease(start.num_columns), similarity)
        for burst in stepper.bursts(terms):
            stepper.recur(burst, (*buffers, *scales))
            self.progress.advance(len(burst) * start.num_columns)
        return Block(stepper.x, start.num_columns, scale)

    def _lease(self, columns: int) -> Lease:
        assert 0 < columns <= self.block_width
        wanted = min(max(columns, USUAL_MIN_WIDTH), self.block_width)
        return self._launcher.lease(self.size, self._launcher.layout.stored_width(wanted))


class OpenCLWalk:
    def __init__(
        self, matrix: DeviceMatrix, start: Block, spare: Lease, progress: Progress
    ) -> None:
        self._launcher, self._runs, self._progress = matrix.launcher, matrix.short_rows, progress
        self._stepper, self._columns = new_stepper(matrix, start.data, spare), start.num_columns
        self._term_shape = self._runs.number, 2, spare.width
        self._dots = self._launcher.empty(self._stepper.burst * int(np.prod(self._term_shape)))
        self._started = False

    @property
    def current(self) -> Block:
        return Block(self._stepper.x, self._columns)

    def advance(self, terms: FloatArray) -> FloatArray:
        found = []
        for burst in self._stepper.bursts(terms):
            burst[0, 2] *= self._started  # y is unset at first, and stands for zero
            self._started = True
            self._stepper.walk(burst, self._dots)
            dots = self._launcher.read(self._dots, len(burst), *self._term_shape)
            found.append(dots.sum(axis=1, dtype=np.float64)[..., : self._columns])
            self._progress.advance(len(burst) * self._columns)
        return np.concatenate(found)


class OpenCLRowSums:
    """One sum for each strip of each row, so that no two work-items share one."""

    def __init__(self, matrix: DeviceMatrix, size: int) -> None:
        self._matrix, self._launcher, self._size = matrix, matrix.launcher, size
        self._totals: dict[int, cl.Buffer] = {}  # by the number of strips

    def add(
        self,
        block: Block,
        times: Probes | Block | None = None,
        minus: tuple[Block, FloatArray] | None = None,
    ) -> None:
        launcher, width = self._launcher, block.data.width
        strips = launcher.layout.strips(width, launcher.precision)
        with launcher.waiting():
            if strips not in self._totals:
                self._totals[strips] = launcher.copy_of(
                    np.zeros((self._size, strips), launcher.precision)
                )
            other = _buffers(self._matrix, times, width)
            left, pitch, rank, right = None, 0, 0, None
            if minus:
                left, pitch, rank = minus[0].data.buffer, minus[0].data.width, len(minus[1])
                right = launcher.copy_of(launcher.widen(minus[1], width))
            product = left, np.int32(pitch), np.int32(rank), right
            arguments = block.data.buffer, *other, *product, self._totals[strips]
            launcher.launch("accumulate_rows", self._matrix.rows, width, *arguments)

    def to_host(self) -> FloatArray:
        total = np.zeros(self._size)
        for strips, buffer in self._totals.items():
            total += self._launcher.read(buffer, self._size, strips).sum(axis=1, dtype=np.float64)
        return total


def _buffers(
    matrix: DeviceMatrix, source: Probes | Block | None, width: int
) -> tuple[cl.Buffer | None, cl.Buffer | None]:
    """A `Source` of axpy.cl: packed probes, or else a dense block."""
    if isinstance(source, Probes):
        return _draw(matrix, source, width), None
    return None, source.data.buffer if source else None


def _draw(matrix: DeviceMatrix, probes: Probes, width: int) -> cl.Buffer:
    """Generate the probes on the device, packed."""
    launcher = matrix.launcher
    with launcher.waiting():
        packed = launcher.empty(len(probes.nodes) * -(-width // PACKED_ENTRIES), np.uint32)
        nodes, colours = (
            launcher.copy_of(probes.nodes, np.uint32),
            launcher.optional(probes.colours, np.int32),
        )
        first, count = np.int32(probes.columns.start), np.int32(probes.num_columns)
        launcher.launch(
            "draw", matrix.rows, width, probes.key, nodes, colours, first, count, packed
        )
    return packed

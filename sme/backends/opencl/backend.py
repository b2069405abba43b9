"""Run the protocol's operations as kernel launches.

Every operation waits for its kernels before it returns or raises. So no buffer is freed under
a running kernel, and Ctrl-C waits for no more than one short burst of launches.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyopencl as cl

from sme.arrays import FloatArray, IntArray, Matrix, Precision
from sme.backends.memory import LIVE_BLOCKS, USUAL_MIN_WIDTH, block_width
from sme.backends.opencl.buffers import Buffers, Lease
from sme.backends.opencl.device import Device
from sme.backends.opencl.layout import Layout
from sme.backends.probes import Probes
from sme.backends.protocol import Block, Operator, Recurrence
from sme.backends.reference import ScipyOperator
from sme.errors import DeviceError
from sme.progress import Progress

BURST_WORK = 1e9  # nonzero·columns between waits: about 50 ms on two cores
COLUMN_SUM_ROWS = 256  # a longer sum in float32 would lose digits; the host adds the rest
PACKED_ENTRIES = 16  # probe entries to a 32-bit word, as in rng.cl
_SUM = np.array([[0.0, 1.0, 0.0, 1.0]])  # the one-term recurrence x + z


class OpenCLBackend:
    def __init__(
        self, device: Device, memory: int | None, progress: Progress, layout: Layout | None = None
    ) -> None:
        self.device, self.memory, self.progress = device, memory, progress
        self.name, self.layout = device.name, layout or device.layout
        self.buffers = Buffers(device)

    def load(self, matrix: Matrix, precision: Precision) -> Operator:
        if precision is np.float64 and not self.device.has_float64:
            return ScipyOperator(matrix, self.memory, self.progress)
        with self.launching():
            return OpenCLOperator(self, matrix, precision)

    @contextmanager
    def launching(self) -> Iterator[None]:
        try:
            try:
                yield
            finally:
                self.device.queue.finish()
        except cl.Error as error:
            raise DeviceError(
                f"{self.name} failed: {error}. If it ran out of memory, lower the option memory."
            ) from error


@dataclass(frozen=True)
class Runs:
    """The first two arguments of every kernel: the runs of rows that work-items take."""

    count: int
    starts: cl.Buffer | None


class OpenCLOperator:
    def __init__(self, backend: OpenCLBackend, matrix: Matrix, precision: Precision) -> None:
        self.size, self.precision, self.progress = matrix.shape[0], precision, backend.progress
        self.backend, self._buffers, layout = backend, backend.buffers, backend.layout
        limits = backend.device.handle
        capacity = min(limits.global_mem_size // 2, LIVE_BLOCKS * limits.max_mem_alloc_size)
        self.block_width = block_width(self.size, precision, backend.memory, capacity)
        self._term_work = matrix.nnz + self.size

        copy_of = self._buffers.copy_of
        self.rows = self._runs(layout.runs(matrix.indptr))
        self._csr = (
            copy_of(matrix.indptr, np.int32),
            copy_of(np.pad(matrix.indices, (0, layout.prefetch)), np.int32),
            None if (matrix.data == 1).all() else copy_of(matrix.data, precision),
        )
        self._first_segment = self._hubs = None
        self._segments = Runs(0, None)
        if layout.segment:
            first_segment, hubs = layout.segments(matrix.indptr)
            self._first_segment, self._hubs = (
                copy_of(first_segment, np.int32),
                copy_of(hubs, np.int32),
            )
            self._segments = self._runs(np.arange(len(hubs) + 1))

    def apply(
        self, recurrence: Recurrence, source: Probes | Block, scale: IntArray | None = None
    ) -> Block:
        columns = len(source.columns) if isinstance(source, Probes) else source.num_columns
        start = self._lease(self._padded(columns))
        # The two terms before the first are zero. Leaving them unread saves clearing them.
        terms = recurrence.copy()
        terms[0, :3] = terms[1:2, 2] = 0
        return self._recur(terms, source, Block(start, columns, scale))

    def add(self, block: Block, other: Block) -> Block:
        return self._recur(_SUM, other, block)

    def upload(self, vectors: FloatArray) -> Block:
        with self.backend.launching():
            lease = self._lease(self._padded(vectors.shape[1]))
            cl.enqueue_copy(
                self.backend.device.queue, lease.buffer, self.widen(vectors, lease.width)
            )
        return Block(lease, vectors.shape[1])

    def download(self, block: Block) -> FloatArray:
        return self.read(block.data.buffer, self.size, block.data.width)[:, : block.num_columns]

    def row_sums(self) -> "OpenCLRowSums":
        return OpenCLRowSums(self)

    def column_squares(self, block: Block) -> FloatArray:
        with self.backend.launching():
            runs = self._runs(np.append(np.arange(0, self.size, COLUMN_SUM_ROWS), self.size))
            width = block.data.width
            totals = self._buffers.empty(runs.count * width * self.precision().itemsize)
            self.launch("accumulate_columns", runs, width, block.data.buffer, totals)
            sums = self.read(totals, runs.count, width).sum(axis=0, dtype=np.float64)
        return np.asarray(sums[: block.num_columns])

    def _recur(self, terms: FloatArray, source: Probes | Block, start: Block) -> Block:
        """Run the terms from x = start, which is overwritten if there are several."""
        width, scale, copy_of = start.data.width, start.scale, self._buffers.copy_of
        with self.backend.launching():
            x, y = start.data, self._lease(width)
            z = (
                (self.draw(source, width), None)
                if isinstance(source, Probes)
                else (None, source.data.buffer)
            )
            z_scale, own_scale = copy_of(source.scale, np.int16), copy_of(scale, np.int16)
            similarity = own_scale if scale is not None and np.ptp(scale) else None
            segment_sums = self._segment_sums(width)
            matrix = (*self._csr, similarity, self._first_segment, segment_sums)
            burst = max(1, int(BURST_WORK / (self._term_work * width)))
            for first in range(0, len(terms), burst):
                for term in terms[first : first + burst].astype(self.precision):
                    if segment_sums and term[0]:
                        self.launch(
                            "sum_segments", self._segments, width, *matrix, self._hubs, x.buffer
                        )
                    blocks = (*z, z_scale, own_scale, x.buffer, y.buffer)
                    self.launch("chebyshev_step", self.rows, width, *matrix, *blocks, *term)
                    x, y = y, x
                self.backend.device.queue.finish()
                self.progress.advance(min(burst, len(terms) - first) * start.num_columns)
        return Block(x, start.num_columns, scale)

    def draw(self, probes: Probes, width: int) -> cl.Buffer:
        """Generate the probes on the device, packed."""
        with self.backend.launching():
            packed = self._buffers.empty(self.size * -(-width // PACKED_ENTRIES) * 4)
            nodes = self._buffers.copy_of(probes.nodes, np.uint32)
            colours = self._buffers.copy_of(probes.colours, np.int32)
            first, count = np.int32(probes.columns.start), np.int32(len(probes.columns))
            self.launch("draw", self.rows, width, probes.key, nodes, colours, first, count, packed)
        return packed

    def launch(self, name: str, runs: Runs, width: int, *arguments: Any) -> None:
        device, layout = self.backend.device, self.backend.layout
        arguments = (np.int32(runs.count), runs.starts, *arguments)
        options = layout.build_options(width, self.precision)
        kernel = device.kernel(name, options, tuple(map(type, arguments)))
        group = min(layout.work_group, device.handle.max_work_group_size)
        groups = -(-runs.count * layout.strips(width, self.precision) // group)
        kernel(device.queue, (groups * group,), (group,), *arguments)

    def read(self, buffer: cl.Buffer | None, rows: int, width: int) -> FloatArray:
        with self.backend.launching():
            return np.asarray(
                self._buffers.read(buffer, (rows, width), self.precision), self.precision
            )

    def widen(self, vectors: FloatArray, width: int) -> FloatArray:
        """Add zero columns up to the width of a block."""
        if vectors.shape[1] < width:
            vectors = np.pad(vectors, ((0, 0), (0, width - vectors.shape[1])))
        return np.ascontiguousarray(vectors, self.precision)

    def _padded(self, columns: int) -> int:
        """Each width is a separate build, so blocks come in powers of two."""
        assert 0 < columns <= self.block_width
        return min(max(1 << (columns - 1).bit_length(), USUAL_MIN_WIDTH), self.block_width)

    def _lease(self, width: int) -> Lease:
        return self._buffers.lease(self.size, width, self.precision)

    def _runs(self, starts: IntArray) -> Runs:
        return Runs(len(starts) - 1, self._buffers.copy_of(starts, np.int32))

    def _segment_sums(self, width: int) -> cl.Buffer | None:
        size = self._segments.count * width * self.precision().itemsize
        return self._buffers.empty(size) if size else None


class OpenCLRowSums:
    """One sum for each strip of each row, so that no two work-items share one."""

    def __init__(self, operator: OpenCLOperator) -> None:
        self._operator = operator
        self._totals: dict[int, cl.Buffer | None] = {}  # by the number of strips

    def add_squares(self, block: Block, minus: tuple[Block, FloatArray] | None = None) -> None:
        self._add(block, None, minus)

    def add_products(self, block: Block, probes: Probes) -> None:
        self._add(block, self._operator.draw(probes, block.data.width), None)

    def to_host(self) -> FloatArray:
        total = np.zeros(self._operator.size)
        for strips, buffer in self._totals.items():
            total += self._operator.read(buffer, len(total), strips).sum(axis=1, dtype=np.float64)
        return total

    def _add(
        self, block: Block, probes: cl.Buffer | None, minus: tuple[Block, FloatArray] | None
    ) -> None:
        operator, width = self._operator, block.data.width
        copy_of, precision = operator.backend.buffers.copy_of, operator.precision
        strips = operator.backend.layout.strips(width, precision)
        with operator.backend.launching():
            if strips not in self._totals:
                self._totals[strips] = copy_of(
                    np.zeros((operator.size, strips), precision), precision
                )
            product: tuple[Any, ...] = (None, np.int32(0), np.int32(0), None)
            if minus:
                left, right = minus[0].data, copy_of(operator.widen(minus[1], width), precision)
                product = (left.buffer, np.int32(left.width), np.int32(len(minus[1])), right)
            operator.launch(
                "accumulate_rows",
                operator.rows,
                width,
                block.data.buffer,
                probes,
                *product,
                self._totals[strips],
            )

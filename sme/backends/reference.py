"""The protocol in plain SciPy and float64: the tests' reference, and the last resort."""

import math
from dataclasses import dataclass

import numpy as np

from sme.arrays import FloatArray, IntArray, Matrix, Precision
from sme.backends.memory import block_width
from sme.backends.probes import Probes
from sme.backends.protocol import Block, Recurrence
from sme.progress import Progress

NAME = "scipy"


@dataclass
class ScipyBackend:
    memory: int | None
    progress: Progress
    name: str = NAME

    def load(self, matrix: Matrix, precision: Precision) -> "ScipyOperator":
        return ScipyOperator(matrix, self.memory, self.progress)


class ScipyOperator:
    precision: Precision = np.float64

    def __init__(self, matrix: Matrix, memory: int | None, progress: Progress) -> None:
        self._matrix, self.size, self.progress = matrix, matrix.shape[0], progress
        # NumPy's temporaries double the number of live blocks.
        self.block_width = block_width(2 * self.size, self.precision, memory, math.inf)

    def apply(
        self, recurrence: Recurrence, source: Probes | Block, scale: IntArray | None = None
    ) -> Block:
        matrix, z = self._matrix, _rescaled(source, scale)
        if scale is not None:
            matrix = matrix.copy()
            shift = scale[matrix.indices].astype(int) - np.repeat(scale, np.diff(matrix.indptr))
            matrix.data = np.ldexp(matrix.data, shift)
        x = y = np.zeros_like(z)
        for a, b, c, d in recurrence:
            term = matrix @ x
            term *= a
            for factor, block in (b, x), (c, y), (d, z):
                if factor:
                    term += factor * block
            x, y = term, x
            self.progress.advance(z.shape[1])
        return Block(x, z.shape[1], scale)

    def add(self, block: Block, other: Block) -> Block:
        return Block(block.data + _rescaled(other, block.scale), block.num_columns, block.scale)

    def upload(self, vectors: FloatArray) -> Block:
        return Block(np.array(vectors, np.float64, order="C"), vectors.shape[1])

    def download(self, block: Block) -> FloatArray:
        return np.array(block.data)

    def row_sums(self) -> "ScipyRowSums":
        return ScipyRowSums(np.zeros(self.size))

    def column_squares(self, block: Block) -> FloatArray:
        return np.asarray(np.einsum("ij,ij->j", block.data, block.data))


@dataclass
class ScipyRowSums:
    totals: FloatArray

    def add_squares(self, block: Block, minus: tuple[Block, FloatArray] | None = None) -> None:
        rest = block.data - minus[0].data @ minus[1] if minus else block.data
        self.totals += np.einsum("ij,ij->i", rest, rest)

    def add_products(self, block: Block, probes: Probes) -> None:
        self.totals += np.einsum("ij,ij->i", block.data, probes.to_dense())

    def to_host(self) -> FloatArray:
        return self.totals


def _rescaled(source: Probes | Block, scale: IntArray | None) -> FloatArray:
    """The numbers that store the source under other row exponents."""
    stored: FloatArray = source.to_dense() if isinstance(source, Probes) else source.data
    old, new = (np.zeros(1, int) if s is None else s.astype(int) for s in (source.scale, scale))
    return np.asarray(np.ldexp(stored, (old - new)[:, None]))

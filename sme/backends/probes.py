"""Random ±1 probes, described by a seed so that each device can draw them for itself.

The functions here are the host's copy of `kernels/rng.cl`, and agree with it bit for bit.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sme.core.arrays import FloatArray, IntArray, Matrix

Words = NDArray[np.uint64]

GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)  # SplitMix64's increment
UNCOLOURED = -1  # the colour of a row that is zero in every column


@dataclass(frozen=True)
class Probes:
    """The given columns of an endless ±1 matrix, whose entry depends on (seed, node, column).

    `nodes[i]` names the node of row i, so reordering a matrix does not change its probes.
    With `colours`, row i is zero outside the column `colours[i]`. With `scale`, it is
    multiplied by `2 ** scale[i]`. With `compact`, a device may store every block that it makes
    from them in 16 bits, which is faster and rounds each term by `COMPACT_ROUNDING`.
    """

    seed: int
    nodes: IntArray
    columns: range
    colours: IntArray | None = None
    scale: IntArray | None = None
    compact: bool = False

    @classmethod
    def units(cls, size: int, rows: IntArray, scale: IntArray | None = None) -> "Probes":
        """One column for each of these distinct rows: its unit vector, with a random sign."""
        colours = np.full(size, UNCOLOURED, np.int32)
        colours[rows] = np.arange(len(rows))
        return cls(0, np.arange(size), range(len(rows)), colours, scale)

    @property
    def num_columns(self) -> int:
        return len(self.columns)

    @property
    def key(self) -> np.uint64:
        """The seed, hashed so that neighbouring seeds give unrelated probes."""
        return np.uint64(_scramble(np.array([self.seed], np.uint64) + GOLDEN_RATIO)[0])

    def blocks(self, width: int) -> Iterator["Probes"]:
        for first in range(0, len(self.columns), width):
            yield replace(self, columns=self.columns[first : first + width])

    def to_dense(self) -> FloatArray:
        """The entries, without the scale."""
        if self.colours is not None:
            return self.to_sparse().toarray()
        return self._signs(self.nodes[:, None], np.array(self.columns))

    def to_sparse(self) -> Matrix:
        """The entries of coloured probes, without the scale."""
        assert self.colours is not None
        used = (self.columns.start <= self.colours) & (self.colours < self.columns.stop)
        colours = self.colours[used]
        signs = self._signs(self.nodes[used], colours)
        starts = np.concatenate([[0], np.cumsum(used)])
        shape = len(self.nodes), len(self.columns)
        return csr_array((signs, colours - self.columns.start, starts), shape=shape)

    def _signs(self, nodes: IntArray, columns: IntArray) -> NDArray[np.float64]:
        group, bit = np.divmod(columns.astype(np.uint64), np.uint64(64))
        counter = nodes.astype(np.uint64) << np.uint64(32) | group
        state = np.maximum(_scramble(self.key + counter * GOLDEN_RATIO), np.uint64(1))
        return np.where(_xorshift64star(state) >> bit & np.uint64(1), -1.0, 1.0)


def _scramble(x: Words) -> Words:
    x = (x ^ x >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ x >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return x ^ x >> np.uint64(31)


def _xorshift64star(state: Words) -> Words:
    state = state ^ state >> np.uint64(12)
    state = state ^ state << np.uint64(25)
    state = state ^ state >> np.uint64(27)
    return state * np.uint64(2685821657736338717)

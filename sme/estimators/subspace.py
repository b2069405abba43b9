"""The leading eigenvectors, by subspace iteration with a Chebyshev filter (Zhou et al. 2006).

The products run on the device a block at a time, and a block cannot miss a repeated eigenvalue.
"""

import numpy as np

from sme.arrays import FloatArray
from sme.backends import Block, Operator, Probes
from sme.estimators.chebyshev import Interval, clenshaw

MAX_RANK = 32  # twice as many cut the error of a social graph by a fifth, at twice the cost
DEGREE = 8  # amplifies by at most T₈(3) = 7e5, so float32 keeps the weakest direction
CHUNK_ROWS = 4096  # the dense products go through float64 in pieces that stay in the cache
_PRODUCT = np.array([[0.0, 0.0, 0.0, 1.0], [1.0, 0.0, 0.0, 0.0]])  # the recurrence for A·z
_FILTER = np.eye(DEGREE + 1)[-1]


class Subspace:
    """Orthonormal `vectors` and their Ritz `values`, largest first, for a spectrum in ±bound."""

    def __init__(self, operator: Operator, bound: float, seed: int) -> None:
        self._operator, self._bound = operator, bound
        self._damped: list[Interval] = []
        rank = min(MAX_RANK, operator.block_width)
        # Columns that no estimate uses, which keeps the vectors independent of the probes.
        self._start = Probes(seed, np.arange(operator.size), range(1 << 30, (1 << 30) + rank))
        self.values: FloatArray = np.zeros(rank)
        self.vectors: FloatArray = np.empty((operator.size, 0))
        self.improve()

    @property
    def rounds(self) -> int:
        return len(self._damped)

    def improve(self) -> None:
        """Damp the spectrum below the Ritz values, and project again."""
        operator = self._operator
        operator.progress.begin("finding eigenvectors", (DEGREE + 3) * len(self.values))
        source: Probes | Block = operator.upload(self.vectors) if self.rounds else self._start
        self._damped.append((-self._bound, max(float(self.values[-1]), 0.0)))
        self.vectors = self.vectors[:, :0].copy()  # frees a block's worth of memory
        source = operator.apply(clenshaw(_FILTER, self._damped[-1]), source)
        # Dividing by the bound keeps the product in range whatever the weights.
        image = operator.download(operator.apply(_PRODUCT / [self._bound, 1, 1, 1], source))
        values, self.vectors = _rayleigh_ritz(operator.download(source), image)
        self.values = values * self._bound

    def log_gain(self, points: FloatArray) -> FloatArray:
        """How much the filters so far favoured these points over the last Ritz value."""
        low, high = np.array(self._damped).T
        mapped = (2 * np.append(points, self.values[-1])[:, None] - low - high) / (high - low)
        gains = np.log(np.cosh(DEGREE * np.arccosh(np.maximum(mapped, 1)))).sum(axis=1)
        return np.asarray(gains[:-1] - gains[-1])

    def second_eigenvalue_ceiling(self) -> float:
        """A bound that holds unless the random start all but missed an eigenvector.

        Anything that the filters favoured a thousand times more than the √n by which the rest of
        a random vector outweighs it is among the Ritz values by now.
        """
        points = np.linspace(self.values[1], self._bound, 200)[1:]
        found = self.log_gain(points) > np.log(1e3 * np.sqrt(self._operator.size))
        return float(points[found.argmax()]) if found.any() else self._bound


def _rayleigh_ritz(basis: FloatArray, image: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The Ritz pairs in the span of the basis, given A·basis. The basis is overwritten."""
    chunks = [slice(first, first + CHUNK_ROWS) for first in range(0, len(basis), CHUNK_ROWS)]
    gram, projected = np.zeros((2, basis.shape[1], basis.shape[1]))
    for rows in chunks:
        chunk = basis[rows].astype(np.float64)
        gram += chunk.T @ chunk
        projected += chunk.T @ image[rows].astype(np.float64)

    lengths = np.sqrt(gram.diagonal())
    spread, axes = np.linalg.eigh(gram / np.outer(lengths, lengths))
    whiten = axes / np.sqrt(np.maximum(spread, np.finfo(np.float64).eps)) / lengths[:, None]
    values, rotation = np.linalg.eigh(whiten.T @ (projected + projected.T) @ whiten / 2)
    mix = whiten @ rotation[:, ::-1]
    for rows in chunks:
        basis[rows] = basis[rows].astype(np.float64) @ mix
    return values[::-1], basis

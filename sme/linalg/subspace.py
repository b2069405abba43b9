"""The eigenvectors at one end, by subspace iteration with a Chebyshev filter (Zhou et al. 2006).

The vectors stay on the device, and a block cannot miss a repeated eigenvalue.
"""

from dataclasses import dataclass, field

import numpy as np

from sme.backends import Block, Operator, Probes
from sme.core.arrays import FloatArray
from sme.linalg.chebyshev import clenshaw

MAX_RANK = 32  # twice as many cut the error on a social graph by a fifth, at twice the cost
MIN_DEGREE = 8  # amplifies by at most T₈(3) = 7e5
MAX_DEGREE = 128
MAX_LOG_GAIN = 13  # in one round: float32 then still keeps the weakest direction


@dataclass
class History:
    """By the degrees of the rounds so far: the Ritz values after each, and the latest vectors."""

    values: dict[tuple[int, ...], FloatArray] = field(default_factory=dict)
    last: tuple[tuple[int, ...], FloatArray] = (), np.empty(0)


class Subspace:
    """Orthonormal `vectors` and their Ritz `values`, from the `end` of the spectrum inwards.

    `end` and `other_end` are bounds on the spectrum, in either order. With the `history` of an
    earlier subspace of the same arguments, the same rounds cost nothing.
    """

    def __init__(
        self,
        operator: Operator,
        end: float,
        other_end: float,
        seed: int,
        rank: int = MAX_RANK,
        history: History | None = None,
    ) -> None:
        self.operator, self.end, self._other_end = operator, end, other_end
        self._cuts: list[float] = []
        self.degrees: list[int] = []
        rank = min(rank, operator.block_width, operator.size)
        # Columns that no estimate uses, which keeps the vectors independent of the probes.
        self._start = Probes(seed, np.arange(operator.size), range(1 << 30, (1 << 30) + rank))
        self.values: FloatArray = np.full(rank, (end + other_end) / 2)
        self._history = History() if history is None else history
        self._block: Block | None = None
        self._done = 0  # the rounds that the block has had
        self.improve()

    @property
    def rounds(self) -> int:
        return len(self.degrees)

    @property
    def safe_degree(self) -> int:
        """The highest degree that the next round can take."""
        rate = np.arccosh(max(float(self._mapped(self.end, self._next_cut)), 1 + 1e-9))
        return int(np.clip(MAX_LOG_GAIN / rate, MIN_DEGREE, MAX_DEGREE))

    @property
    def vectors(self) -> Block:
        self._catch_up()
        assert self._block
        return self._block

    def improve(self, degree: int = MIN_DEGREE) -> None:
        """Damp the spectrum beyond the Ritz values, and project again."""
        self._cuts.append(self._next_cut)
        self.degrees.append(degree)
        if tuple(self.degrees) not in self._history.values:
            self._catch_up()
        self.values = self._history.values[tuple(self.degrees)]

    def remember(self) -> None:
        """Put the vectors into the history."""
        if self._history.last[0] != tuple(self.degrees):
            self._history.last = tuple(self.degrees), self.operator.download(self.vectors)

    def _catch_up(self) -> None:
        degrees, vectors = self._history.last
        if self._done < len(degrees) and degrees == tuple(self.degrees[: len(degrees)]):
            self._block, self._done = self.operator.upload(vectors), len(degrees)
        while self._done < self.rounds:
            self._filter()

    def _filter(self) -> None:
        operator, degree, cut = self.operator, self.degrees[self._done], self._cuts[self._done]
        operator.progress.begin("finding eigenvectors", (degree + 2) * len(self.values))
        damping = clenshaw(np.eye(degree + 1)[-1], (self._other_end, cut))
        basis = self._block = operator.apply(damping, self._block or self._start)
        # In this unit the wanted values are the largest, and the product stays in range.
        unit = self.end - self._other_end
        projected = operator.gram(basis, operator.step((1 / unit, 0, 0), basis)[0])
        values, rotation = _rayleigh_ritz(operator.gram(basis, basis), projected)
        self._block, self._done = operator.mix(basis, rotation), self._done + 1
        self._history.values[tuple(self.degrees[: self._done])] = values * unit

    def log_gain(self, points: FloatArray) -> FloatArray:
        """How much the filters so far favoured these points over the last Ritz value."""
        mapped = self._mapped(np.append(points, self.values[-1])[:, None], np.array(self._cuts))
        gains = np.log(np.cosh(self.degrees * np.arccosh(np.maximum(mapped, 1)))).sum(axis=1)
        return np.asarray(gains[:-1] - gains[-1])

    def second_eigenvalue_bound(self) -> float:
        """A bound that holds unless the random start all but missed an eigenvector.

        Anything that the filters favoured a thousand times more than the √n by which the rest of
        a random vector outweighs it is among the Ritz values by now.
        """
        points = np.linspace(self.values[1], self.end, 200)[1:]
        found = self.log_gain(points) > np.log(1e3 * np.sqrt(self.operator.size))
        return float(points[found.argmax()]) if found.any() else self.end

    @property
    def _next_cut(self) -> float:
        """The last Ritz value, but never past the middle, which keeps the gain bounded."""
        middle = (self.end + self._other_end) / 2
        return float(np.clip(self.values[-1], min(middle, self.end), max(middle, self.end)))

    def _mapped(self, points: FloatArray | float, cut: FloatArray | float) -> FloatArray:
        """Where the points lie once the damped interval is mapped to [−1, 1]."""
        return np.asarray((2 * points - self._other_end - cut) / (cut - self._other_end))


def _rayleigh_ritz(gram: FloatArray, projected: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The Ritz values, falling, and the matrix that turns the basis into their vectors."""
    lengths = np.sqrt(gram.diagonal())
    spread, axes = np.linalg.eigh(gram / np.outer(lengths, lengths))
    whiten = axes / np.sqrt(np.maximum(spread, np.finfo(np.float64).eps)) / lengths[:, None]
    values, rotation = np.linalg.eigh(whiten.T @ (projected + projected.T) @ whiten / 2)
    return values[::-1], whiten @ rotation[:, ::-1]

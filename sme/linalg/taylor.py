"""f(A)·v by Taylor's series, for a non-negative A and a series of positive terms.

With v ≥ 0 nothing cancels, so each entry keeps its digits however small it is. Each row has an
exponent of its own, which follows the sum, so no entry overflows.

For exp and the resolvent, the terms tₖ also show when to stop, whatever A's spectrum: if tₖ is at
most δ times the sum so far in every entry, all the later terms are at most (k + 1)·δ times f(A)·v.
"""

import functools
import math
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from sme import functions
from sme.backends import IDENTITY, Block, Operator, Probes
from sme.core.arrays import FloatArray, IntArray
from sme.errors import LimitError

WalkFunction: TypeAlias = functions.exp | functions.resolvent

LOG_2 = math.log(2)
# As shares of the largest exponent: where a sum is put, and where it is moved back there.
HOME, CEILING = 0.25, 0.47
MAX_EXPONENT = 32_000  # of a row, which has 16 bits for it
STEEP = 1e6  # a term that may grow by more than this is worth checking λ₁ for
BURST_WORK = 1e7  # a burst of terms has about this many nonzero·columns, to repay its wait
MAX_BURST = 4


class TaylorSum:
    """Row i of the sum is `total[i] · 2 ** total.scale[i]`. The source's entries are at most 1.

    `row_sum` bounds the sums of A's rows. The exponents follow the sum for a vector of ones, which
    has no front for a row to be ahead of. `is_ones` says that this is that sum.
    """

    def __init__(
        self,
        operator: Operator,
        f: WalkFunction,
        source: Probes | Block,
        row_sum: float,
        num_entries: int,
        is_ones: bool = False,
    ) -> None:
        self._operator, self._f, self._row_sum = operator, f, row_sum
        self._num_entries, self._is_ones = num_entries, is_ones
        self._range = np.finfo(operator.precision)
        self._home = round(HOME * self._range.maxexp)
        scale = np.full(operator.size, -self._home, np.int16)
        self.total = operator.apply(IDENTITY, source, scale)
        self._walk = operator.walk(source, scale)
        self._burst = int(
            np.clip(BURST_WORK / (num_entries + 1) / source.num_columns, 1, MAX_BURST)
        )
        self._norms = np.full(source.num_columns, 2.0**self._home * math.sqrt(operator.size))
        self._decay = 1.0  # the most that a term's norm can be of the sum's
        self._next_look = self.order = 0

    @property
    def log_underflow(self) -> float:
        """Underflow costs row i at most this share of (f(A)·1)[i]."""
        return math.log(self._range.tiny) - LOG_2 * self._home + math.log(1e6 * (self.order + 1))

    @property
    def rounding(self) -> float:
        return float(self._range.eps) * (4 + self.order / 2)

    @property
    def is_steep(self) -> bool:
        """Whether the next term may grow so much that the series is of no use."""
        return bool(self._f.ratios(np.ones(1))[0] * self._row_sum > STEEP)

    def advance(self) -> None:
        """Add a few terms."""
        ratios = self._f.ratios(np.arange(self._burst) + self.order + 1.0)
        room = (1 - CEILING) * self._range.maxexp - 32
        count = np.count_nonzero(np.cumsum(np.log2(1 + ratios * self._row_sum)) < room)
        if not count:
            raise _out_of_range()
        terms = np.zeros((count, 4))
        terms[:, 0], terms[:, 3] = ratios[:count], 1
        with np.errstate(over="ignore", invalid="ignore"):
            norms = np.sqrt(self._walk.advance(terms, self.total)[:, 1], dtype=np.float64)
        self.order += int(count)
        self._norms += norms.sum(axis=0)
        if self._norms.max() < 2.0 ** (CEILING * self._range.maxexp):
            self._decay = float((norms[-1] / self._norms).max())
        else:
            self._rescale()

    def has_converged(self, tolerance: float, floor: float = 0) -> bool:
        """Whether each entry is within the tolerance, relative to itself plus the floor.

        The source must not be negative.
        """
        allowed = tolerance / (self.order + 1)
        if self._decay > allowed or self.order < self._next_look:
            return False
        term, total = map(self._operator.download, (self._walk.current, self.total))
        total += max(floor * 2.0**self._home, 1e6 * float(self._range.tiny))
        worst = float(np.divide(term, total, out=term).max())
        self._next_look = self.order + 1 + (self.order // 8 if worst > 1000 * allowed else 0)
        return worst <= allowed

    def logs_at(self, rows: IntArray, columns: IntArray) -> FloatArray:
        """The logarithms of the sizes of these entries."""
        assert self.total.scale is not None
        stored = np.abs(self._operator.pick(self.total, rows, columns), dtype=np.float64)
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(stored) + LOG_2 * self.total.scale[rows])

    def _rescale(self) -> None:
        """Bring the rows that have grown back home."""
        assert self.total.scale is not None
        operator, guide = self._operator, self if self._is_ones else self._guide
        while guide.order < self.order:
            guide.advance()
        term, total = map(operator.download, (self._walk.current, self.total))
        sums = total if self._is_ones else operator.download(guide.total)
        scale = np.frexp(sums[:, 0])[1] + guide.total.scale - self._home
        if scale.max() > MAX_EXPONENT or not np.isfinite(total).all():
            raise _out_of_range()
        term, total = (np.ldexp(x, (self.total.scale - scale)[:, None]) for x in (term, total))
        self.total = replace(operator.upload(total), scale=scale.astype(np.int16))
        current = replace(operator.upload(term), scale=self.total.scale)
        self._walk = operator.walk(current, current.scale)
        self._norms = np.abs(total).sum(axis=0, dtype=np.float64) + self._range.tiny
        self._decay = 1.0

    @functools.cached_property
    def _guide(self) -> "TaylorSum":
        ones = self._operator.upload(np.ones((self._operator.size, 1)))
        return TaylorSum(self._operator, self._f, ones, self._row_sum, self._num_entries, True)


def typical_terms(f: WalkFunction, radius: float) -> float:
    """For six digits."""
    if isinstance(f, functions.resolvent):
        return 20 / (1 - f.alpha * radius)
    return 12 + f.beta * radius + 6 * math.sqrt(f.beta * radius)


def log_tail(f: WalkFunction, radius: float, order: int) -> float:
    """A bound on the norm of the terms past this order, for a symmetric A and a unit vector."""
    ratios = f.ratios(np.arange(1.0, order + 3)) * radius
    if ratios[-1] >= 1:
        return math.inf
    return float(np.log(ratios[:-1]).sum() - math.log1p(-ratios[-1]))


def _out_of_range() -> LimitError:
    return LimitError(
        "The sums over walks grow past the range of their exponents. Scale the weights down."
    )

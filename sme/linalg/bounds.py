"""Bounds on the spectrum, from Gershgorin's discs and the Lanczos iteration.

After k steps from a unit vector, the polynomial p(x) = Π(x − θⱼ) / Π βⱼ, built from the Ritz
values θ and the off-diagonal entries β, has a mean square of 1 under the vector's spectral
measure. An eigenvalue that holds a share w of that measure therefore has w·p(λ)² ≤ 1. Beyond
the Ritz values p only grows, so a point where w·p² > 1 is a bound.
"""

import bisect
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpttrf, dstebz

from sme.backends.session import Session
from sme.core.arrays import FloatArray, IntArray, Interval, Matrix
from sme.core.memo import remembered
from sme.errors import InputError, LeaveOut, LimitError, Setting
from sme.linalg.lanczos import Lanczos
from sme.linalg.pattern.rows import loops, row_sums, with_entries

MAX_STEPS = 10_000  # enough to keep zero out of the interval at a condition number of a million
CHECKING_STEPS = 200  # the Ritz values are then within 0.2% of the ends
USUAL_STEPS = 40  # only for the progress bar
UNLUCKY_SHARE = 1e-8  # a random vector holds less of an eigenvector, next to 1/n, once in 10,000
_MARGINS = np.geomspace(1e-14, 4, 512)  # the candidates, as shares of the spectral radius


class Bracket(NamedTuple):
    """The spectrum reaches both ends of `inner`, and lies within `outer`."""

    inner: Interval
    outer: Interval
    steps: int

    @property
    def looseness(self) -> float:
        """The share of `outer` that may be empty."""
        return 1 - (self.inner[1] - self.inner[0]) / (self.outer[1] - self.outer[0])


def gershgorin(matrix: Matrix) -> Interval:
    """An interval around the spectrum. For a Laplacian, plain or normalized, it starts at 0."""
    centres = loops(matrix)
    radii = row_sums(matrix) - np.abs(centres)
    low, high = float(np.min(centres - radii)), float(np.max(centres + radii))
    if low < 0 <= centres.min() and centres.any():
        counts = np.diff(matrix.indptr)
        sizes = with_entries(matrix, np.abs(matrix.data))
        for weights in np.ones(len(counts)), np.sqrt(np.maximum(counts - 1, 1)):
            if (
                np.asarray(sizes @ weights) <= 2 * centres * weights * (1 + row_rounding(counts))
            ).all():
                return 0.0, min(high, 2 * float(centres.max()))
    return low, high


def row_rounding(counts: IntArray) -> FloatArray:
    """How far a diagonal entry may be from the sum of its row's others, if it was made so."""
    return np.asarray(np.finfo(float).eps * (4 + counts / 2))


def brackets(matrix: Matrix, session: Session, known: Interval | None = None) -> Iterator[Bracket]:
    """Ever tighter bounds on the spectrum of a symmetric matrix, from a random start."""
    low, high = gershgorin(matrix)
    if known:
        low, high = max(low, known[0]), min(high, known[1])
    if low == high:  # a multiple of the identity; a series needs an interval of some width
        return iter([Bracket((low, low), (low, low + max(abs(low), 1e-3) * 1e-3), 0)])
    return _replayed(matrix, session, session.seed, (low, high))


def perron_brackets(matrix: Matrix, session: Session) -> Iterator[Interval]:
    """Ever tighter bounds on the largest eigenvalue of a symmetric, non-negative, nonzero matrix.

    Its eigenvector is non-negative, and so holds at least 1/n of a constant vector.
    """
    largest = float(row_sums(matrix).max())
    for inner, outer, _ in _replayed(matrix, session, None, (-largest, largest)):
        yield inner[1], outer[1]


def checked_bounds(matrix: Matrix, session: Session, bounds: Interval) -> Interval:
    """The user's bounds, unless they are too narrow: a series would explode silently."""
    for inner, outer, steps in brackets(matrix, session):
        check_bounds(bounds, inner)
        if steps >= CHECKING_STEPS or (bounds[0] <= outer[0] and outer[1] <= bounds[1]):
            break
    return bounds


def check_bounds(bounds: Interval, reached: Interval) -> None:
    low, high = bounds
    slack = 1e-10 * (high - low)  # exact ends must pass
    if reached[0] < low - slack or reached[1] > high + slack:
        raise InputError(
            Setting(bounds=(low, high)),
            f" are too narrow: the spectrum covers at least [{reached[0]:.6g}, {reached[1]:.6g}]. "
            "Widen them, or leave them out.",
            fixes=[LeaveOut(bounds=bounds)],
        )


def _replayed(
    matrix: Matrix, session: Session, seed: int | None, known: Interval
) -> Iterator[Bracket]:
    """Give the brackets of earlier calls again, and run the iteration only for tighter ones."""
    key = "brackets", seed, known, session.backend.name, session.precision is np.float32
    seen: dict[int, Bracket] = remembered(matrix, key, dict)
    yield from (earlier := list(seen.values()))
    for bracket in _iterate(matrix, session, seed, known):
        seen[bracket.steps] = bracket
        if not earlier or bracket.steps > earlier[-1].steps:
            yield bracket


def _iterate(
    matrix: Matrix, session: Session, seed: int | None, known: Interval
) -> Iterator[Bracket]:
    """Start from a random vector, or without a seed from a constant one."""
    size, (low, high) = matrix.shape[0], known
    start = np.ones(size) if seed is None else np.random.default_rng(seed).standard_normal(size)
    log_share = np.log((1 if seed is None else UNLUCKY_SHARE) / size)
    unit = max(-low, high)  # working in this unit keeps the squares in range
    if not 1e-290 < unit < 1e305:
        raise LimitError(
            f"The rows of the matrix sum to as much as {unit:.1g}, which is too near the end of "
            "float64's range. Scale the weights towards 1."
        )
    session.progress.begin("bounding the spectrum", USUAL_STEPS)
    lanczos, next_look = Lanczos(session.load_for_vector(matrix), start, unit), 2
    for step in range(1, MAX_STEPS + 1):
        lanczos.advance()
        exhausted = lanczos.off_diagonal[-1] < 1e-14 or step == MAX_STEPS
        if exhausted or step >= next_look:
            next_look = step + 2 + step // 8
            diagonal, off_diagonal = np.array(lanczos.diagonal), np.array(lanczos.off_diagonal)
            needed = np.log(np.maximum(off_diagonal, 1e-300)).sum() - log_share / 2
            least, below = -unit * _upper_end(-diagonal, off_diagonal[:-1], needed)
            largest, above = unit * _upper_end(diagonal, off_diagonal[:-1], needed)
            inner = np.clip([least, largest], low, high).tolist()
            yield Bracket(tuple(inner), (max(float(below), low), min(float(above), high)), step)
        if exhausted:
            return


def _upper_end(diagonal: FloatArray, off_diagonal: FloatArray, needed: float) -> FloatArray:
    """The largest Ritz value, and the point past it where Σ log(x − θⱼ) reaches what is needed."""
    count = len(diagonal)
    off_diagonal = off_diagonal if count > 1 else np.zeros(1)  # LAPACK takes no empty array
    ritz = dstebz(diagonal, off_diagonal, 2, 0, 0, count, count, 0, "E")[1][0]

    def is_enough(margin: float) -> bool:
        pivots, _, failed = dpttrf(ritz + margin - diagonal, off_diagonal)
        return not failed and bool(np.log(pivots).sum() > needed)

    place = bisect.bisect_left(_MARGINS.tolist(), True, key=is_enough)
    return np.array([ritz, ritz + _MARGINS[place] if place < len(_MARGINS) else np.inf])

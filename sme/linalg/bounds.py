"""Bounds on the spectrum, from the Lanczos iteration.

After k steps from a unit vector, the polynomial p(x) = Π(x − θⱼ) / Π βⱼ, built from the Ritz
values θ and the off-diagonal entries β, has a mean square of 1 under the vector's spectral
measure. An eigenvalue that holds a share w of that measure therefore has w·p(λ)² ≤ 1. Beyond
the Ritz values p only grows, so a point where w·p² > 1 is a bound.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import eigvalsh_tridiagonal
from scipy.sparse import csr_array

from sme.backends.session import Session
from sme.core.arrays import FloatArray, Interval, Matrix
from sme.core.progress import Progress
from sme.errors import InputError

MAX_STEPS = 2000  # enough to keep zero out of the interval at a condition number of 50,000
CHECKING_STEPS = 200  # the Ritz values are then within 0.2% of the ends
USUAL_STEPS = 40  # only for the progress bar
UNLUCKY_SHARE = 1e-8  # a random vector holds less of an eigenvector, next to 1/n, once in 10,000
TIGHTEST_MARGIN = 0.02  # of λ₁: it costs 2% more terms, and up to 50 steps
LOOSEST_MARGIN = 0.25
_MARGINS = np.geomspace(1e-12, 4, 200)  # the candidates, as shares of the spectral radius


class Bracket(NamedTuple):
    """The spectrum reaches both ends of `inner`, and lies within `outer`."""

    inner: Interval
    outer: Interval

    @property
    def looseness(self) -> float:
        """The share of `outer` that may be empty."""
        return 1 - (self.inner[1] - self.inner[0]) / (self.outer[1] - self.outer[0])


def largest_eigenvalue(matrix: Matrix, slack: float, progress: Progress) -> Interval:
    """Bracket the largest eigenvalue of a nonzero, non-negative matrix, to about `slack`.

    Its eigenvector is non-negative, and so holds at least 1/n of a constant vector.
    """
    ones = np.ones(matrix.shape[0])
    row_sum = float(matrix.sum(axis=1).max())
    for inner, outer in _brackets(matrix, ones, 1 / len(ones), (-row_sum, row_sum), progress):
        lower, upper = inner[1], outer[1]
        if upper - lower <= min(max(slack, TIGHTEST_MARGIN * lower), LOOSEST_MARGIN * lower):
            break
    return lower, upper


def spectral_bracket(
    matrix: Matrix,
    session: Session,
    good_enough: Callable[[Bracket], bool],
    known: Interval | None = None,
) -> Bracket:
    """Tighten bounds on the spectrum of a symmetric matrix until they are good enough."""
    for bracket in _random_brackets(matrix, session, known):
        if good_enough(bracket):
            break
    return bracket


def checked_bounds(matrix: Matrix, session: Session, bounds: Interval) -> Interval:
    """The user's bounds, unless they are too narrow: a series would explode silently."""
    for inner, outer in _random_brackets(matrix, session, None, CHECKING_STEPS):
        check_bounds(bounds, inner)
        if bounds[0] <= outer[0] and outer[1] <= bounds[1]:
            break
    return bounds


def check_bounds(bounds: Interval, reached: Interval) -> None:
    low, high = bounds
    slack = 1e-10 * (high - low)  # exact ends must pass
    if reached[0] < low - slack or reached[1] > high + slack:
        raise InputError(
            f"bounds=({low:g}, {high:g}) are too narrow: the spectrum covers at least "
            f"[{reached[0]:.6g}, {reached[1]:.6g}]. Widen them, or leave them out."
        )


def _random_brackets(
    matrix: Matrix, session: Session, known: Interval | None, max_steps: int = MAX_STEPS
) -> Iterator[Bracket]:
    size, centres = matrix.shape[0], matrix.diagonal()
    # abs(matrix) would first sort the rows.
    sizes = csr_array((np.abs(matrix.data), matrix.indices, matrix.indptr), matrix.shape)
    radii: FloatArray = sizes.sum(axis=1) - np.abs(centres)
    low, high = float(np.min(centres - radii)), float(np.max(centres + radii))  # Gershgorin's
    if known:
        low, high = max(low, known[0]), min(high, known[1])
    if low == high:  # a multiple of the identity; a series needs an interval of some width
        return iter([Bracket((low, low), (low, low + max(abs(low), 1e-3) * 1e-3))])
    start = np.random.default_rng(session.seed).standard_normal(size)
    return _brackets(matrix, start, UNLUCKY_SHARE / size, (low, high), session.progress, max_steps)


def _brackets(
    matrix: Matrix,
    start: FloatArray,
    share: float,
    known: Interval,
    progress: Progress,
    max_steps: int = MAX_STEPS,
) -> Iterator[Bracket]:
    """Ever tighter brackets on the eigenvalues that hold at least this share of the start."""
    progress.begin("bounding the spectrum", USUAL_STEPS)
    low, high = known
    unit = max(-low, high)  # working in this unit keeps the squares in range
    vector, previous = start / np.linalg.norm(start), np.zeros_like(start)
    diagonal: list[float] = []
    beside = [0.0]
    next_look = 2
    for step in range(1, max_steps + 1):
        following = matrix @ vector / unit
        following -= beside[-1] * previous
        diagonal.append(float(following @ vector))
        following -= diagonal[-1] * vector
        beside.append(max(float(np.linalg.norm(following)), 1e-300))
        progress.advance(1)
        exhausted = beside[-1] < 1e-14 or step == max_steps
        if exhausted or step >= next_look:
            next_look = step + 2 + step // 8
            ritz = eigvalsh_tridiagonal(diagonal, beside[1:-1])
            needed = np.log(beside[1:]).sum() - np.log(share) / 2
            below, above = (
                _margin(distances, needed) for distances in (ritz - ritz[0], ritz[-1] - ritz)
            )
            inner = float(ritz[0]) * unit, float(ritz[-1]) * unit
            yield Bracket(
                inner, (max(inner[0] - below * unit, low), min(inner[1] + above * unit, high))
            )
        if exhausted:
            return
        vector, previous = following / beside[-1], vector


def _margin(distances: FloatArray, needed: float) -> float:
    """How far past the last Ritz value Σ log |x − θⱼ| reaches what is needed."""
    enough = np.log(_MARGINS[:, None] + distances).sum(axis=1) > needed
    return float(_MARGINS[enough.argmax()]) if enough.any() else np.inf

"""Several functions as Chebyshev series on one interval, as accurate as a result needs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from sme.backends import IDENTITY, Block, Operator, Probes
from sme.backends.memory import LIVE_BLOCKS
from sme.backends.session import Session
from sme.core.arrays import FloatArray, Function, Interval, Matrix, Precision
from sme.linalg import chebyshev
from sme.linalg.bounds import Bracket, checked_bounds, spectral_bracket

GRID_POINTS = 512  # enough to judge a function roughly
DENSE_POINTS = 1 << 15  # they lie 1/20,000 of the interval apart at the most
USUAL_LOOSENESS = 0.15  # of the bracket: it costs 8% more terms, and about 40 Lanczos steps
LEAST_LOOSENESS = 1e-3
SHORT_SERIES = 12  # terms: tighter bounds could not save what they would cost
MAX_OVERSHOOT = 8  # how much larger f may be on the bracket than on the spectrum


def fitting_interval(
    matrix: Matrix, functions: Sequence[Function], bounds: Interval | None, session: Session
) -> Interval:
    """An interval around the spectrum, tight enough that the functions behave on it."""

    def size_on(interval: Interval) -> FloatArray:
        points = np.linspace(*interval, GRID_POINTS)
        return np.array([np.abs(chebyshev.evaluate(f, points)).max() for f in functions])

    def is_short_on(interval: Interval) -> bool:
        samples = (chebyshev.sample(f, interval, GRID_POINTS) for f in functions)
        return max(_num_terms(values, 1e-4) for values in samples) <= SHORT_SERIES

    def good_enough(bracket: Bracket) -> bool:
        inner, outer = np.array(bracket)
        if not np.isfinite(size := size_on(bracket.inner)).all():
            raise chebyshev.not_finite(bracket.inner)
        margins = np.maximum(size_on((outer[0], inner[0])), size_on((inner[1], outer[1])))
        if not (margins / MAX_OVERSHOOT <= size).all():
            return False
        if bracket.looseness > USUAL_LOOSENESS and not is_short_on(bracket.outer):
            return False
        # A singularity just outside the interval would cost many terms.
        room = np.isfinite(size_on(tuple(2 * outer - inner))).all()
        return bool(room or bracket.looseness < LEAST_LOOSENESS)

    if bounds:
        interval = checked_bounds(matrix, session, bounds)
    else:
        interval = spectral_bracket(matrix, session, good_enough).outer
    if not np.isfinite(size_on(interval)).all():
        raise chebyshev.not_finite(interval)
    return interval


class Survey:
    """A function's size and slope on an interval, and its series.

    A narrow peak between the samples would be missed without a sign. So they are dense, unless
    the function says that it `is_monotone`: its ends then give away any steep part.
    """

    def __init__(self, function: Function, interval: Interval) -> None:
        self._function, self._interval = function, interval
        self._num_points = GRID_POINTS if getattr(function, "is_monotone", False) else DENSE_POINTS
        points = np.r_[interval[1], chebyshev.points(interval, self._num_points), interval[0]]
        values = chebyshev.evaluate(function, points)
        if not np.isfinite(values).all():
            raise chebyshev.not_finite(interval)
        self.inside = values[1:-1]
        self.unit = max(float(np.abs(values).max()), float(np.finfo(float).tiny))
        # Rounding moves each eigenvalue by ε times the radius, and f with it.
        steps = np.maximum(-np.diff(points / max(map(abs, interval))), np.finfo(float).eps)
        self.sensitivity = 8 + float(np.max(np.abs(np.diff(values / self.unit)) / steps))

    def series(self, tolerance: float) -> FloatArray:
        """The coefficients of f over its unit, to within the tolerance."""
        found = chebyshev.approximate(
            self._function, self._interval, tolerance * self.unit, self._num_points
        )
        return found / self.unit


@dataclass(frozen=True)
class Expansion:
    """Function k is `units[k] · Σ coefficients[k, j]·Tⱼ`, to within `errors[k]` on the device."""

    interval: Interval
    coefficients: FloatArray
    units: FloatArray  # the largest |f|: the blocks leave it out, and so stay in range
    errors: FloatArray
    precision: Precision

    @property
    def num_terms(self) -> int:
        return int(self.coefficients.shape[1])

    def block_width(self, operator: Operator) -> int:
        """Each further function takes one more block."""
        blocks = LIVE_BLOCKS + 2 * (len(self.units) - 1)
        return 1 << max(operator.block_width * LIVE_BLOCKS // blocks, 1).bit_length() - 1

    def apply_one(self, index: int, operator: Operator, source: Probes | Block) -> Block:
        return operator.apply(chebyshev.clenshaw(self.coefficients[index], self.interval), source)

    def apply(self, operator: Operator, source: Probes | Block) -> list[Block]:
        """Each function times the source, from one pass over the terms."""
        if len(self.units) == 1:
            return [self.apply_one(0, operator, source)]
        sums = [operator.apply(first * IDENTITY, source) for first in self.coefficients[:, 0]]
        walk = operator.walk(source)
        terms = chebyshev.forward(self.interval, 0, self.num_terms - 1)
        for term, factors in zip(terms, self.coefficients.T[1:], strict=True):
            walk.advance(term[None])
            for index in np.flatnonzero(factors):
                sums[index] = operator.add(sums[index], walk.current, factors[index])
        return sums


def expand(
    functions: Sequence[Function],
    interval: Interval,
    first: FloatArray | float,
    wanted: Callable[[Expansion], FloatArray],
    session: Session,
) -> Expansion:
    """Lengthen the series until a trial says that they are accurate enough.

    The error that a result can bear depends on its size, which only a trial shows. `wanted` runs
    one, and returns the error that each function may have. The returned `errors` exceed that
    only if rounding allows no better. `first` is the first tolerance, over the largest |f|.
    """
    surveys = [Survey(f, interval) for f in functions]
    units = np.array([survey.unit for survey in surveys])
    sensitivity = np.array([survey.sensitivity for survey in surveys])
    rounding = {kind: sensitivity * np.finfo(kind).eps for kind in (np.float32, np.float64)}
    in_range = chebyshev.precision_for(interval) is np.float32
    floor = rounding[session.precision or np.float64]

    tolerances = np.maximum(first, floor)
    while True:
        series = [survey.series(share) for survey, share in zip(surveys, tolerances, strict=True)]
        coefficients = np.zeros((len(series), max(2, *map(len, series))))
        for row, found in zip(coefficients, series, strict=True):
            row[: len(found)] = found
        single = in_range and (rounding[np.float32] <= tolerances).all()
        precision = session.precision or (np.float32 if single else np.float64)
        errors = (tolerances + rounding[precision]) * units
        expansion = Expansion(interval, coefficients, units, errors, precision)
        allowed = wanted(expansion)
        if ((errors <= allowed) | (tolerances <= floor)).all():
            return expansion
        tolerances = np.maximum(np.minimum(tolerances, allowed / units / 4), floor)


def square_root(function: Function, interval: Interval) -> Function | None:
    """√f, if f is never negative and its root is about as smooth."""

    def root(x: FloatArray) -> FloatArray:
        return np.sqrt(function(x))

    values = Survey(function, interval).inside
    if values.min() < 0 or not values.any():
        return None
    is_smooth = _num_terms(np.sqrt(values), 1e-7) <= 2 * _num_terms(values, 1e-7) + 16
    return root if is_smooth else None


def _num_terms(samples: FloatArray, share: float) -> int:
    """How many coefficients exceed this share of the function's size."""
    return int(
        np.count_nonzero(np.abs(chebyshev.interpolate(samples)) > share * np.abs(samples).max())
    )

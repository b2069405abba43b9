"""The distribution of eigenvalues, by the kernel polynomial method (Weiße et al. 2006).

Damped by Jackson's kernel, the moments give each probe a smoothed distribution that is never
negative and has the right total. More moments sharpen it, and more probes steady it.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.fft import dst

from sme.backends import Probes
from sme.backends.session import Session
from sme.core.arrays import FloatArray, IntArray, Interval, Matrix
from sme.errors import ToleranceError
from sme.estimators.rounds import MAX_PROBES
from sme.linalg import chebyshev
from sme.linalg.bounds import brackets
from sme.linalg.costs import lapack_cost, series_cost
from sme.linalg.moments import (
    Moments,
    exact_low_moments,
    moments,
    standard_errors,
    without_low_moments,
)

LOOSENESS = 0.01  # of the bracket: every empty percent costs a percent of the resolution
PADDING = 1e-4  # of the width: thousands of terms would amplify a rounding past the end
SMOOTHING_SHARE = 0.5  # of the tolerance
NOISE_SHARE = 0.3  # for the expected noise: the noise of one run may be twice that
MIN_MOMENTS = 64
MAX_MOMENTS = 32_768  # for the sake of narrow bins; the least rtol needs no more either
MOMENT_GROWTH = 1.25
MIN_PROBES = 16  # fewer would leave the standard errors too uncertain
FIRST_ENTRIES = 2_000_000  # in the first block, whose noise must not pass for fine structure
MEAN_DEVIATION = math.sqrt(2 / math.pi)  # E|x| of a standard normal x
SHARING_VARIANCE = 0.058  # the mean of (Φ(x) − step(x))² over [−2, 2]


@dataclass(frozen=True)
class Smoothed:
    """Smoothed spectral measures, one for each column of moments."""

    interval: Interval
    moments: FloatArray

    @property
    def mean(self) -> "Smoothed":
        return Smoothed(self.interval, self.moments.mean(axis=1, keepdims=True))

    @property
    def coarser(self) -> "Smoothed":
        """Half the resolution. The difference to it shows what smoothing costs."""
        return Smoothed(self.interval, self.moments[: len(self.moments) // 2])

    @property
    def resolution(self) -> float:
        """The standard deviation of the kernel in the middle, where it is widest."""
        return math.pi * (self.interval[1] - self.interval[0]) / 2 / len(self.moments)

    def below(self, points: FloatArray) -> FloatArray:
        """The mass up to each point."""
        low, high = self.interval
        angles = np.arccos(np.clip((2 * points - low - high) / (high - low), -1, 1))
        sines = np.sin(np.outer(angles, np.arange(1, len(self.moments))))
        return np.outer(1 - angles / np.pi, self.moments[0]) - sines @ self._sine_coefficients

    def tabulate(self, count: int) -> tuple[FloatArray, FloatArray]:
        """Ascending Chebyshev points, and `below` at them, by a fast transform."""
        shares = (np.arange(count)[:, None] + 0.5) / count
        sines = dst(self._sine_coefficients / 2, type=3, n=count, axis=0)
        return chebyshev.points(self.interval, count)[::-1], (
            shares * self.moments[0] - sines[::-1]
        )

    def mean_table(self) -> tuple[FloatArray, FloatArray]:
        """A grid from end to end, fine enough to interpolate, and the mean of `below` on it."""
        points, below = self.mean.tabulate(4 * len(self.moments))
        total = self.moments[0].mean()
        rising = np.maximum.accumulate(np.clip(below[:, 0], 0, total))  # against rounding
        return np.r_[self.interval[0], points, self.interval[1]], np.r_[0, rising, total]

    def counts(self, edges: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The mean mass in each bin, and a standard error that includes the smoothing."""
        each = np.diff(self.below(edges), axis=0)
        counts, mean = each.mean(axis=1), self.mean
        noise = standard_errors(each) ** 2
        smoothing = counts - np.diff(mean.coarser.below(edges)[:, 0])
        # Eigenvalues near an edge are shared out, where each belongs to one side. For scattered
        # ones that is a noise. A spike, which stands above the mass around it, errs as a whole.
        near, wider = (
            (mean.below(edges + r) - mean.below(edges - r))[:, 0] for r in self._reaches(edges)
        )
        split = SHARING_VARIANCE * np.abs(near) + (np.maximum(2 * near - wider, 0) / 2) ** 2
        rising = np.maximum.accumulate(np.clip(mean.below(edges)[:, 0], 0, mean.moments[0]))
        return np.diff(rising), np.sqrt(noise + smoothing**2 + split[:-1] + split[1:])

    def _reaches(self, points: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Two and four times the kernel's width at the points."""
        low, high = self.interval
        narrowing = np.sqrt(np.maximum(1 - ((2 * points - low - high) / (high - low)) ** 2, 0))
        return 2 * self.resolution * narrowing, 4 * self.resolution * narrowing

    @property
    def _sine_coefficients(self) -> FloatArray:
        count = len(self.moments)
        orders, angle = np.arange(1, count), np.pi / (count + 1)
        jackson = (
            (count + 1 - orders) * np.cos(orders * angle) + np.sin(orders * angle) / np.tan(angle)
        ) / (count + 1)
        return np.asarray((2 / np.pi * jackson / orders)[:, None] * self.moments[1:])


class DensityEstimator:
    def __init__(self, matrix: Matrix, known: Interval | None, session: Session) -> None:
        for bracket in brackets(matrix, session, known):
            if bracket.looseness < LOOSENESS:
                break
        (low, high), self._seed = bracket.outer, session.seed
        self._interval = low - PADDING * (high - low), high + PADDING * (high - low)
        self._operator = session.load(matrix, chebyshev.precision_for(self._interval))
        self._low_moments = exact_low_moments(matrix, self._interval)
        self._matrix = matrix

    def moments_for(self, bins: int | list[float], per_bin: float) -> int:
        """So many moments for each of some equal bins, or as sharp for the narrowest given one."""
        if not isinstance(bins, int):
            low, high = self._interval
            inside = np.array([edge for edge in bins if low < edge < high])
            angles = np.arccos((low + high - 2 * inside) / (high - low))
            bins = math.ceil(2 / max(np.diff(angles).min(initial=2), 1 / MAX_MOMENTS))
        return min(round(per_bin * bins), MAX_MOMENTS)

    def estimate(self, rtol: float, min_moments: int) -> Smoothed | None:
        """Within `rtol` of the width in Wasserstein-1 distance. None if LAPACK would be faster."""
        operator, (low, high) = self._operator, self._interval
        allowed = rtol * (high - low) * operator.size
        pilot = self._sharpen(SMOOTHING_SHARE * allowed, max(min_moments, MIN_MOMENTS), rtol)
        count, width = pilot.shape
        shortfall = _noise(found := self._steadied(pilot)) / (NOISE_SHARE * allowed)
        needed = math.ceil(width * shortfall**2 / MIN_PROBES) * MIN_PROBES
        if needed <= width:
            return found
        if lapack_cost(operator.size, False) < series_cost(self._matrix, count / 2, needed - width):
            return None
        if needed > MAX_PROBES:
            raise ToleranceError(
                f"rtol={rtol:g} needs about {needed:,} probes, and the limit is {MAX_PROBES:,}. "
                "Raise rtol."
            )
        more = moments(operator, self._interval, self._probes(width, needed), count)
        return self._steadied(np.hstack([pilot, more]))

    def local(self, rows: IntArray, num_moments: int) -> Smoothed:
        """The spectral measure of each of these distinct rows, which has no sampling error."""
        units = Probes.units(self._operator.size, rows)
        return Smoothed(self._interval, moments(self._operator, self._interval, units, num_moments))

    def _sharpen(self, allowed: float, count: int, rtol: float) -> FloatArray:
        """The moments of one block of probes, until smoothing costs no more than is allowed."""
        operator = self._operator
        width = min(max(FIRST_ENTRIES // operator.size, MIN_PROBES), operator.block_width)
        width = 1 << width.bit_length() - 1
        block = Moments(operator, self._interval, self._probes(0, width))
        operator.progress.begin("sharpening the spectrum", width / rtol / 2)
        while _smoothing_error(Smoothed(self._interval, found := block.first(count))) > allowed:
            count = math.ceil(count * MOMENT_GROWTH / 2) * 2
        return found

    def _steadied(self, found: FloatArray) -> Smoothed:
        """The first two moments are known, and hold most of a distribution function's noise."""
        return Smoothed(self._interval, without_low_moments(found, found, self._low_moments))

    def _probes(self, first: int, stop: int) -> Probes:
        return Probes(self._seed, np.arange(self._operator.size), range(first, stop))


def _smoothing_error(found: Smoothed) -> float:
    """The distance to half the resolution: the error itself for spikes, and more for a plateau."""
    points, fine = found.mean.tabulate(len(found.moments))
    coarse = found.mean.coarser.tabulate(len(found.moments))[1]
    return float(np.trapezoid(np.abs(fine - coarse)[:, 0], points))


def _noise(found: Smoothed) -> float:
    """The expected distance of the probes' mean from its limit."""
    points, each = found.tabulate(len(found.moments))
    return MEAN_DEVIATION * float(np.trapezoid(standard_errors(each), points))

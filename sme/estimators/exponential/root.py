"""Write the excess as short closed walks, known exactly, plus the squared rows of a matrix G.

A sum of squares is never negative, and probes estimate it with a relative variance of at most
2 / probes on any graph. With x = βA and h(x)² = eˣ less its first Taylor terms, G is

- exp(x/2), the cheapest, when no excess is much smaller than the 1 that must be subtracted;
- h(x) as one Chebyshev series, when the spectrum of x is narrow enough for float32 to hold it;
- h(x) as exp(x/2) plus a bounded correction, in the remaining case.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import exprel, hyp1f1

from sme.backends import Block, Operator, Probes, Recurrence, spread
from sme.core.arrays import FloatArray, IntArray, Matrix, Precision
from sme.linalg import chebyshev

AMPLE_EXCESS = 0.1  # from here up, subtracting the 1 costs neither digits nor probes
FAIR_EXCESS = 0.03  # from here up, it costs less than the correction would
DIRECT_REACH = 20  # the largest βλ₁ for one series of h, whose range is then about 300 to 1
STAGE_REACH = 48  # values span e⁴⁸ within a stage, so their squares fit float32 once centred
RADIUS_REACH = 6  # the series' radius times β: cancellation costs a factor of e³ at the most
CORRECTED_FLOOR = 1e-10  # the excess below which the correction's rounding shows in float32
LOG_2 = math.log(2)


@dataclass(frozen=True)
class Root:
    """G = exp(log_factor) · (stage(A) ** len(scales) + correction(A)).

    Stage k stores its rows under the exponents `scales[k]`, which follow the row sums of the
    product so far. `last_sums` is the base-2 logarithm of the row sums after the last stage.
    """

    stage: Recurrence
    scales: list[IntArray]
    last_sums: IntArray
    log_lower: FloatArray  # a lower bound on each excess
    log_known: FloatArray | None  # what the squares lack; None if they include the 1 instead
    log_factor: float = 0.0
    correction: Recurrence | None = None
    power: int = 0  # of x, which the one stage of a direct series ends with

    @property
    def num_terms(self) -> int:
        extra = 0 if self.correction is None else len(self.correction)
        return len(self.stage) * len(self.scales) + extra

    @property
    def log_floor(self) -> float:
        """Errors are relative to the excess, or to this where that is smaller."""
        return math.log(np.finfo(np.float64).tiny if self.correction is None else CORRECTED_FLOOR)

    def apply(self, operator: Operator, source: Probes | Block) -> Block:
        """G · source. Pass sums of its stored squares to `log_row_squares`."""
        return self._product(operator, source, self.scales, self.scales[0])

    def log_row_squares(self, stored: FloatArray) -> FloatArray:
        return self._log_squares(stored, self.scales[-1])

    def log_column_squares(self, operator: Operator, nodes: IntArray) -> FloatArray:
        """log ‖G·eᵢ‖² for each of the nodes, with no sampling error.

        What an entry of a unit probe adds to the final norm is its size times the growth still
        to come. So the stages take the row scales inverted and in reverse order, which keeps
        every entry that matters in range, for all columns at once.
        """
        units = Probes.units(operator.size, nodes, -self.last_sums)
        stored = np.concatenate(spread(self._column_squares, operator, units))
        return self._log_squares(stored, (self.last_sums - self.scales[0])[nodes])

    def log_excess(
        self, log_squares: FloatArray, nodes: IntArray | slice = slice(None)
    ) -> FloatArray:
        """From the squared norms of the given rows of G to their excess."""
        if self.log_known is None:
            found = log_expm1(np.maximum(log_squares, 0))
        else:
            found = np.logaddexp(self.log_known[nodes], log_squares)
        return np.maximum(found, self.log_lower[nodes])

    def _column_squares(self, operator: Operator, units: Probes) -> FloatArray:
        scales = [-scale for scale in reversed(self.scales)]
        stored = [
            operator.column_squares(self._product(operator, block, scales, scales[-1]))
            for block in units.blocks(operator.block_width)
        ]
        return np.concatenate(stored)

    def _product(
        self, operator: Operator, source: Probes | Block, scales: list[IntArray], uniform: IntArray
    ) -> Block:
        block = operator.apply(self.stage, source, scales[0])
        for scale in scales[1:]:
            block = operator.apply(self.stage, block, scale)
        if self.correction is None:
            return block
        return operator.add(block, operator.apply(self.correction, source, uniform))

    def _log_squares(self, stored: FloatArray, scale: IntArray) -> FloatArray:
        return np.asarray(_log(stored) + 2 * (LOG_2 * scale + self.log_factor))


class Factoring:
    """Chooses G for a matrix whose eigenvalues are at most `bound`."""

    def __init__(self, matrix: Matrix, beta: float, bound: float) -> None:
        self._matrix, self._beta, self._bound = matrix, beta, bound
        self._reach = beta * bound
        self._num_stages = math.ceil(self._reach / 2 / STAGE_REACH)
        self._log_loops = math.log(beta) + _log(matrix.diagonal())
        squares = _row_squares(matrix)
        self._log_lower = np.logaddexp(self._log_loops, 2 * math.log(beta) + _log(squares / 2))
        least = math.exp(self._log_lower.min())
        plain = least >= (AMPLE_EXCESS if self._reach <= DIRECT_REACH else FAIR_EXCESS)
        self.is_direct = not plain and self._reach <= DIRECT_REACH
        self._is_plain = plain
        self._cancellation = 1 + 1 / least if plain else 1 + 1 / AMPLE_EXCESS

    def rounding(self, precision: Precision) -> float:
        """A bound on the relative rounding error of an excess, fitted to measurements."""
        return float(np.finfo(precision).eps) * (16 * self._cancellation + self._reach)

    def root(self, operator: Operator, tolerance: float, count_triangles: bool) -> Root:
        """G, accurate enough to give each excess to a relative tolerance.

        Counting triangles takes time, and saves many times more in probes.
        """
        if self.is_direct:
            return self._direct(operator, tolerance, count_triangles)
        root = self._staged(operator, tolerance)
        if self._is_plain:
            return root
        return replace(root, log_known=self._log_loops, correction=self._correction(tolerance))

    def shortened(self, root: Root, tolerance: float) -> Root:
        """The same G in the same stored units, to a looser tolerance."""
        if root.power:
            return replace(root, stage=self._direct_stage(root.power, tolerance))
        correction = None if self._is_plain else self._correction(tolerance)
        return replace(root, stage=self._stage(tolerance), correction=correction)

    def _direct(self, operator: Operator, tolerance: float, count_triangles: bool) -> Root:
        """h(x) = xᵖ·√φ₂ₚ(x). With the power outside the series, small rows keep their digits."""
        power, log_known = 1, self._log_loops
        if count_triangles:
            from sme.linalg.pattern.triangles import cube_diagonal

            cubes = cube_diagonal(self._matrix, operator.progress)
            power = 2
            log_known = np.logaddexp(self._log_lower, 3 * math.log(self._beta) + _log(cubes / 6))
        zeros, stage = np.zeros(operator.size, np.int16), self._direct_stage(power, tolerance)
        log_factor = power * math.log(self._reach)
        return Root(stage, [zeros], zeros, self._log_lower, log_known, log_factor, power=power)

    def _direct_stage(self, power: int, tolerance: float) -> Recurrence:
        interval = -self._bound, self._bound
        series = chebyshev.approximate(
            lambda x: np.sqrt(_phi(2 * power, self._beta * x)), interval, tolerance / 8
        )
        return np.vstack(
            [chebyshev.clenshaw(series, interval), [[1 / self._bound, 0, 0, 0]] * power]
        )

    def _correction(self, tolerance: float) -> Recurrence:
        # The interval is padded for weights that round upwards on the device.
        interval = -1.001 * self._bound, 1.001 * self._bound
        series = chebyshev.approximate(
            lambda x: _correction(self._beta * x), interval, tolerance / 4
        )
        return np.vstack([chebyshev.clenshaw(series, interval), [self._beta, 0, 0, -1]])

    def _stage(self, tolerance: float) -> Recurrence:
        time, radius = (
            self._beta / 2 / self._num_stages,
            min(self._bound, RADIUS_REACH / self._beta),
        )
        return chebyshev.exponential(time, self._bound, radius, tolerance / 2 / self._num_stages)

    def _staged(self, operator: Operator, tolerance: float) -> Root:
        """exp(x/2) in equal stages, each short enough for the range of float32.

        A row's sum is within √n of its norm, so one extra vector gives the scales of all.
        """
        count, stage = self._num_stages, self._stage(tolerance)
        centre = round(self._reach / 4 / count / LOG_2)
        scales: list[IntArray] = [np.full(operator.size, centre, np.int16)]
        if count == 1:
            return Root(stage, scales, 2 * scales[0], self._log_lower, None)

        operator.progress.begin("scaling the rows", count * len(stage))
        sums = operator.upload(np.ones((operator.size, 1)))
        for _ in range(count):
            sums = operator.apply(stage, sums, scales[-1])
            exponents = np.frexp(operator.download(sums)[:, 0])[1]
            scales.append((scales[-1] + exponents + centre).astype(np.int16))
        return Root(stage, scales[:-1], scales[-1] - centre, self._log_lower, None)


def log_expm1(x: FloatArray) -> FloatArray:
    """From the logarithm of a value to the logarithm of its excess."""
    return x + _log(-np.expm1(-x))


def _phi(order: int, x: FloatArray) -> FloatArray:
    """(eˣ less its Taylor terms below this order) / x ** order, which is positive."""
    return np.asarray(hyp1f1(1, order + 1, x) / math.factorial(order))


def _correction(x: FloatArray) -> FloatArray:
    """r(x), where h(x) = x·√φ₂(x) = exp(x/2) − 1 + x·r(x). It is smooth, and below 1/4."""
    low, high = np.minimum(x, 1), np.clip(x, 1, 200)
    # On the right, exp(x/2) − h(x) is written so that nothing cancels.
    difference = (1 + high) / (np.exp(high / 2) + high * np.sqrt(_phi(2, high)))
    return np.where(
        x < 1, np.sqrt(_phi(2, low)) - exprel(low / 2) / 2, (1 - difference) / np.maximum(x, 1)
    )


def _row_squares(matrix: Matrix) -> FloatArray:
    """For a matrix with no empty row."""
    return np.add.reduceat(np.square(matrix.data), matrix.indptr[:-1])


def _log(x: FloatArray) -> FloatArray:
    with np.errstate(divide="ignore"):
        return np.log(x)

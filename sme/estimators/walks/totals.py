"""f(A)·v: the walks from each node, wherever they end. A need not be symmetric."""

import math
from typing import NamedTuple

import numpy as np

from sme import functions
from sme.backends.session import Session
from sme.core.arrays import FloatArray, IntArray, Matrix
from sme.estimators.budget import Budget
from sme.estimators.walks.limits import checked_radius, near_the_pole
from sme.linalg import costs, resolvent
from sme.linalg.chebyshev import MAX_TERMS
from sme.linalg.pattern.rows import row_sums
from sme.linalg.taylor import LOG_2, STEEP, TaylorSum, WalkFunction, typical_terms

UNDERFLOW = math.log(np.finfo(float).tiny)
USUAL_TERMS = 192  # a longer series may be one that never ends, so λ₁ is worth finding
QUICK_RATIO = 0.5  # a series whose terms shrink by this is short, and ranks even near-ties


class Totals(NamedTuple):
    log_values: FloatArray
    error: float  # every value is within this


class Products(NamedTuple):
    """Row i is `stored[i] · 2 ** scale[i]`, short of at most exp(log_underflow) · (f(A)·1)[i]."""

    stored: FloatArray
    scale: IntArray
    error: float
    log_underflow: float

    @property
    def logs(self) -> FloatArray:
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(self.stored, dtype=np.float64) + LOG_2 * self.scale[:, None])


def walk_totals(
    matrix: Matrix, f: WalkFunction, rtol: float, session: Session, symmetric: bool = False
) -> Totals:
    """f(A)·1, with every entry within rtol of itself."""
    if not matrix.nnz:
        return Totals(np.zeros(matrix.shape[0]), 0.0)
    if symmetric and isinstance(f, functions.resolvent):
        is_slow = QUICK_RATIO < f.alpha * row_sums(matrix).max() < STEEP
        if is_slow and (solved := resolvent.by_chebyshev(matrix, f.alpha, rtol, session)):
            return Totals(np.log(np.maximum(solved.values[:, 0], 1)), solved.error)
    ones = np.ones((matrix.shape[0], 1))
    found = walk_products(matrix, f, ones, rtol / 2, session, symmetric=symmetric)
    Budget(rtol).check_rounding(found.error, session.precision is np.float32)
    return Totals(np.maximum(found.logs[:, 0], 0), found.error)


def walk_products(
    matrix: Matrix,
    f: WalkFunction,
    vectors: FloatArray,
    tolerance: float,
    session: Session,
    floor: float = 0,
    symmetric: bool = False,
) -> Products:
    """For one block of vectors in [0, 1]. An entry's tolerance is relative to it plus the floor."""
    is_ones = vectors.shape[1] == 1 and vectors.min() == 1
    operator = (session if is_ones else session.unforced()).load(matrix, np.float64)
    row_sum = float(row_sums(matrix).max())
    series = TaylorSum(operator, f, operator.upload(vectors), row_sum, matrix.nnz, is_ones)
    session.progress.begin("summing the walks", USUAL_TERMS * vectors.shape[1])
    radius = None
    while not series.has_converged(tolerance, floor):
        if radius is None and (series.order >= USUAL_TERMS or series.is_steep):
            radius = checked_radius(matrix, f, session, symmetric)
            if isinstance(f, functions.resolvent) and (
                solved := _solved(matrix, f, radius, vectors, tolerance)
            ):
                return Products(
                    solved.values, np.zeros(len(vectors), np.int16), solved.error, UNDERFLOW
                )
            session.progress.begin(
                "summing the long walks", typical_terms(f, radius) * vectors.shape[1]
            )
        series.advance()
    assert series.total.scale is not None
    stored, error = operator.download(series.total), tolerance + series.rounding
    return Products(stored, series.total.scale, error, series.log_underflow)


def is_factoring_cheaper(
    matrix: Matrix, f: functions.resolvent, radius: float, size: int, columns: int
) -> bool:
    """For components of at most this size. If it is not, the series must be within its limit."""
    terms, lapack = (
        typical_terms(f, radius),
        costs.lapack_cost(size, False) * matrix.shape[0] / size,
    )
    if terms > MAX_TERMS and math.isinf(lapack):
        raise near_the_pole(f, radius)
    return terms > MAX_TERMS or lapack < costs.series_cost(matrix, terms, 2 * columns)


def _solved(
    matrix: Matrix, f: functions.resolvent, radius: float, vectors: FloatArray, tolerance: float
) -> resolvent.Solution | None:
    if solved := resolvent.by_krylov(matrix, f.alpha, vectors, tolerance):
        return solved
    if is_factoring_cheaper(matrix, f, radius, *vectors.shape):
        return resolvent.by_factoring(matrix, f.alpha, radius, vectors)
    return None

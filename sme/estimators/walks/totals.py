"""f(A)·v: the walks from each node, wherever they end. A need not be symmetric."""

import math
from typing import NamedTuple

import numpy as np
import scipy  # which loads its sparse solvers on first use

from sme import functions
from sme.backends.session import Session
from sme.core.arrays import FloatArray, IntArray, Matrix
from sme.estimators.budget import Budget
from sme.estimators.walks.limits import checked_radius, near_the_pole
from sme.linalg.chebyshev import MAX_TERMS
from sme.linalg.pattern.rows import row_sums
from sme.linalg.taylor import LOG_2, TaylorSum, WalkFunction

USUAL_TERMS = 192  # a longer series may be one that never ends, so λ₁ is worth finding
KRYLOV_STEPS = 2000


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


def walk_totals(matrix: Matrix, f: WalkFunction, rtol: float, session: Session) -> Totals:
    """f(A)·1, with every entry within rtol of itself."""
    if not matrix.nnz:
        return Totals(np.zeros(matrix.shape[0]), 0.0)
    found = walk_products(matrix, f, np.ones((matrix.shape[0], 1)), rtol / 2, session)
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
    operator = session.load(matrix, np.float64)
    row_sum = float(row_sums(matrix).max())
    series = TaylorSum(operator, f, operator.upload(vectors), row_sum, matrix.nnz)
    session.progress.begin("summing the walks", USUAL_TERMS * vectors.shape[1])
    radius = None
    while not series.has_converged(tolerance, floor):
        if radius is None and (series.order >= USUAL_TERMS or series.is_steep):
            radius = checked_radius(matrix, f, session, symmetric)
            if isinstance(f, functions.resolvent):
                if solved := _by_krylov(matrix, f.alpha, vectors, tolerance):
                    return solved
                if math.log(MAX_TERMS / tolerance) > (1 - f.alpha * radius) * MAX_TERMS:
                    raise near_the_pole(f, radius)
            terms = series.order + 1.2 * float(f.ratios(np.ones(1))[0]) * radius
            session.progress.begin("summing the long walks", terms * vectors.shape[1])
        series.advance()
    assert series.total.scale is not None
    stored, error = operator.download(series.total), tolerance + series.rounding
    return Products(stored, series.total.scale, error, series.log_underflow)


def _by_krylov(
    matrix: Matrix, alpha: float, vectors: FloatArray, tolerance: float
) -> Products | None:
    """Near the pole. A residual of at most δ·v in every entry proves an error of at most δ."""
    if not vectors.all():
        return None
    system = scipy.sparse.eye_array(len(vectors), format="csr") - alpha * matrix
    solutions = np.zeros_like(vectors)
    for solution, vector in zip(solutions.T, vectors.T, strict=True):
        residual, allowed = vector, tolerance * vector
        for _ in range(3):  # the iteration's own residual drifts from the true one
            with np.errstate(all="ignore"):
                solution += scipy.sparse.linalg.bicgstab(
                    system, residual, rtol=0, atol=allowed.min() / 2, maxiter=KRYLOV_STEPS
                )[0]
                residual = vector - system @ solution
            if (np.abs(residual) + 4 * np.finfo(float).eps * solution <= allowed).all():
                break
        else:
            return None
    return Products(solutions, np.zeros(len(vectors), np.int16), tolerance, -math.inf)

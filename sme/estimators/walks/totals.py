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
from sme.linalg.taylor import LOG_2, STEEP, TaylorSum, WalkFunction

USUAL_TERMS = 192  # a longer series may be one that never ends, so λ₁ is worth finding
KRYLOV_STEPS = 2000
QUICK_RATIO = 0.5  # a series whose terms shrink by this is short, and ranks even near-ties
USUAL_RATIO = 0.86  # αλ₁, as Chebyshev's series assumes. It converges for any below 1
FIRST_TERMS, MORE_TERMS = 26, 4  # between looks at the residual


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
        if is_slow and (solved := _by_chebyshev(matrix, f.alpha, rtol, session)):
            return solved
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


def _by_chebyshev(
    matrix: Matrix, alpha: float, tolerance: float, session: Session
) -> Totals | None:
    """Solve (I − αA)·x = 1 in a third of the Taylor terms, or give up if α is near the pole.

    For t = αA/q, 1/(1 − q·t) = (1 + 2·Σ rᵏ·Tₖ(t)) / √(1 − q²), where r = (1 − √(1 − q²)) / q. A
    positive x with a residual of at most δ in every entry proves α < 1/λ₁, and an error of δ.
    """
    operator, root = session.load(matrix, np.float64), math.sqrt(1 - USUAL_RATIO**2)
    terms = np.tile([2 * alpha / USUAL_RATIO, 0, -1, 2], (USUAL_TERMS, 1))
    terms[0, :3] = alpha / USUAL_RATIO, 0, 0
    terms[:, 3] *= ((1 - root) / USUAL_RATIO) ** np.arange(1, USUAL_TERMS + 1)
    start = np.full((matrix.shape[0], 1), 1 / root)
    walk, total, before = operator.walk(operator.upload(start)), operator.upload(start), math.inf
    session.progress.begin("summing the walks", 2 * FIRST_TERMS)
    for burst in np.split(terms, range(FIRST_TERMS, USUAL_TERMS, MORE_TERMS)):
        with np.errstate(all="ignore"):  # past the pole, the terms may overflow
            walk.advance(burst, total)
            image = operator.download(operator.step((-alpha, 1, 0), total)[0])
        if (residual := float(np.abs(image - 1).max())) <= 0.9 * tolerance:
            values = operator.download(total)[:, 0]
            error = residual + float(16 * np.finfo(operator.precision).eps * values.max())
            is_proven = error <= tolerance and values.min() > 0
            return Totals(np.log(np.maximum(values, 1)), error) if is_proven else None
        if not residual < 0.9 * before:
            break
        before = residual
    return None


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

"""Solve (I − αA)·x = v for A ≥ 0 and v ≥ 0 where Taylor's series is long, entry by entry."""

import math
from typing import NamedTuple

import numpy as np
import scipy  # which loads its sparse solvers on first use

from sme.backends.session import Session
from sme.core.arrays import FloatArray, Matrix
from sme.core.memo import remembered

KRYLOV_STEPS = 2000
USUAL_RATIO = 0.86  # αλ₁, as Chebyshev's series assumes. It converges for any below 1
FIRST_TERMS, MORE_TERMS, MOST_TERMS = 26, 4, 192  # the residual is looked at after each part


class Solution(NamedTuple):
    values: FloatArray
    error: float  # each is within this of itself


def by_factoring(matrix: Matrix, alpha: float, radius: float, vectors: FloatArray) -> Solution:
    """Without pivoting, only the diagonal of the factors subtracts. α must lie below 1/radius."""

    def factor() -> "scipy.sparse.linalg.SuperLU[np.float64]":
        system = scipy.sparse.eye_array(len(vectors), format="csc") - alpha * matrix
        return scipy.sparse.linalg.splu(system.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0)

    factors = remembered(matrix, ("factors", alpha), factor, min(12 * len(vectors) ** 2, 1 << 29))
    return Solution(factors.solve(vectors), 64 * float(np.finfo(float).eps) / (1 - alpha * radius))


def by_chebyshev(
    matrix: Matrix, alpha: float, tolerance: float, session: Session
) -> Solution | None:
    """Solve (I − αA)·x = 1 in a third of the Taylor terms, or give up if α is near the pole.

    For t = αA/q, 1/(1 − q·t) = (1 + 2·Σ rᵏ·Tₖ(t)) / √(1 − q²), where r = (1 − √(1 − q²)) / q. A
    positive x with a residual of at most δ in every entry proves α < 1/λ₁, and an error of δ.
    """
    operator, root = session.load(matrix, np.float64), math.sqrt(1 - USUAL_RATIO**2)
    terms = np.tile([2 * alpha / USUAL_RATIO, 0, -1, 2], (MOST_TERMS, 1))
    terms[0, :3] = alpha / USUAL_RATIO, 0, 0
    terms[:, 3] *= ((1 - root) / USUAL_RATIO) ** np.arange(1, MOST_TERMS + 1)
    start = np.full((matrix.shape[0], 1), 1 / root)
    walk, total, before = operator.walk(operator.upload(start)), operator.upload(start), math.inf
    session.progress.begin("summing the walks", 2 * FIRST_TERMS)
    for burst in np.split(terms, range(FIRST_TERMS, MOST_TERMS, MORE_TERMS)):
        with np.errstate(all="ignore"):  # past the pole, the terms may overflow
            walk.advance(burst, total)
            image = operator.download(operator.step((-alpha, 1, 0), total)[0])
        if (residual := float(np.abs(image - 1).max())) <= 0.9 * tolerance:
            values = operator.download(total)
            error = residual + float(16 * np.finfo(operator.precision).eps * values.max())
            is_proven = error <= tolerance and values.min() > 0
            return Solution(values, error) if is_proven else None
        if not residual < 0.9 * before:
            break
        before = residual
    return None


def by_krylov(
    matrix: Matrix, alpha: float, vectors: FloatArray, tolerance: float
) -> Solution | None:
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
    return Solution(solutions, tolerance)

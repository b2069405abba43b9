"""The spectral radius λ₁ of any square matrix, and the largest singular value."""

import math

import numpy as np
import scipy  # which loads its sparse solvers on first use
from numpy.typing import NDArray
from scipy.sparse import block_array, csc_array, csr_array, eye_array

from sme.backends.session import Session
from sme.core.arrays import FloatArray, Interval, Matrix
from sme.core.memo import remembered
from sme.errors import Fix, ToleranceError
from sme.linalg.bounds import MAX_STEPS, brackets, perron_brackets
from sme.linalg.pattern.ordering import restrict
from sme.linalg.pattern.rows import is_non_negative, row_sums, weight_range, with_entries

FACTORED_SIZE = 1000  # up to here a factorization is quick, whatever it fills in
ARNOLDI_RESTARTS = 100


def spectral_radius(
    matrix: Matrix, session: Session, symmetric: bool = True, rtol: float = 1e-8
) -> float:
    """The largest size of an eigenvalue. It is 0 for an acyclic graph."""
    if not matrix.nnz:
        return 0.0
    if not symmetric:
        return remembered(matrix, ("radius", rtol), lambda: _of_arcs(matrix, rtol))
    lower, upper = radius_bounds(matrix, session, rtol)
    if upper - lower > rtol * lower:
        raise ToleranceError(
            f"{MAX_STEPS:,} steps put the largest eigenvalue between {lower:.10g} and "
            f"{upper:.10g}: many others lie close to it. Pass ",
            Fix(rtol=float(f"{2 * (upper / lower - 1):.1g}")),
            ".",
        )
    return lower


def radius_bounds(matrix: Matrix, session: Session, rtol: float) -> Interval:
    """Bracket the radius of a symmetric, nonzero matrix, to `rtol` if the steps allow it."""
    if is_non_negative(matrix):
        found = perron_brackets(matrix, session)
    else:
        found = (
            (max(map(abs, inner)), max(map(abs, outer)))
            for inner, outer, _ in brackets(matrix, session)
        )
    for lower, upper in found:
        if upper - lower <= rtol * lower:
            break
    return lower, upper


def largest_singular_value(matrix: Matrix, session: Session, rtol: float = 1e-8) -> float:
    return spectral_radius(bipartite_cover(matrix), session, rtol=rtol)


def bipartite_cover(matrix: Matrix) -> Matrix:
    """[[0, A], [Aᵀ, 0]]. For a symmetric A, its exponential is [[cosh, sinh], [sinh, cosh]]."""

    def build() -> Matrix:
        size, (indptr, indices) = matrix.shape[0], (matrix.indptr, matrix.indices)
        upper = csr_array((matrix.data, indices + size, indptr), shape=(size, 2 * size))
        back = matrix.T.tocsr()
        lower = csr_array((back.data, back.indices, back.indptr), shape=upper.shape)
        return csr_array(block_array([[upper], [lower]], format="csr"))

    return remembered(matrix, "bipartite cover", build)


def _of_arcs(matrix: Matrix, rtol: float) -> float:
    """The largest radius among the strong components, leaving out those that cannot have it."""
    labels = scipy.sparse.csgraph.connected_components(matrix, connection="strong")[1]
    on_cycle = np.repeat(labels, np.diff(matrix.indptr)) == labels[matrix.indices]
    unit = max(map(abs, weight_range(matrix)))
    cycles = with_entries(matrix, matrix.data * on_cycle / unit).copy()
    cycles.eliminate_zeros()
    order = np.argsort(labels, kind="stable")
    firsts = np.append(0, np.cumsum(np.bincount(labels)))
    sums = row_sums(cycles)[order]
    uppers = np.maximum.reduceat(sums, firsts[:-1])
    best = np.minimum.reduceat(sums, firsts[:-1]).max() if is_non_negative(matrix) else 0.0
    for label in np.argsort(-uppers):
        if uppers[label] <= best * (1 + rtol):
            break
        part = restrict(cycles, order[firsts[label] : firsts[label + 1]])
        best = max(best, _of_strong_component(part, rtol))
    return float(best * unit)


def _of_strong_component(matrix: Matrix, rtol: float) -> float:
    """Arnoldi's iteration fails where the graph is nearly a cycle, and factoring is cheap there."""
    size, non_negative = matrix.shape[0], is_non_negative(matrix)
    if size > FACTORED_SIZE:
        start = np.ones(size) if non_negative else np.random.default_rng(0).random(size)
        try:
            values, vectors = scipy.sparse.linalg.eigs(
                matrix,
                1,
                which="LR" if non_negative else "LM",
                v0=start,
                tol=rtol / 1000,
                maxiter=ARNOLDI_RESTARTS,
            )
            if not non_negative or _is_perron_vector(vectors[:, 0]):
                return float(abs(values[0]))
        except scipy.sparse.linalg.ArpackError:
            pass
    if non_negative:
        return _by_bisection(matrix, rtol)
    if size > 4 * FACTORED_SIZE:
        raise ToleranceError(
            "Many eigenvalues of this signed, directed graph are nearly as large as the largest, "
            "and the iteration does not tell them apart. Use the sizes of the weights, for a bound."
        )
    return float(np.abs(np.linalg.eigvals(matrix.toarray())).max())


def _is_perron_vector(vector: NDArray[np.complex128]) -> bool:
    return bool(abs(vector.sum()) > (1 - 1e-6) * np.abs(vector).sum())


def _by_bisection(matrix: Matrix, rtol: float) -> float:
    """(σ − A)·x = y > 0 has a positive solution exactly if σ > λ₁.

    Any positive x also brackets λ₁ between the least and the largest (A·x) / x (Collatz 1942).
    """
    size, (lower, upper) = matrix.shape[0], (0.0, math.inf)
    vector: FloatArray = np.ones(size)
    while True:
        ratios = matrix @ vector / vector
        lower, upper = max(lower, ratios.min()), min(upper, ratios.max())
        if upper - lower <= rtol * lower:
            return float(lower + upper) / 2
        shift = math.sqrt(lower) * math.sqrt(upper)
        try:
            factors = scipy.sparse.linalg.splu(
                csc_array(shift * eye_array(size) - matrix), "MMD_AT_PLUS_A", diag_pivot_thresh=0
            )
        except RuntimeError:  # exactly singular
            return shift
        # Without pivoting, the pivots have the sign that the solution would, and never overflow.
        if (factors.U.diagonal() > 0).all():
            upper, solution = shift, factors.solve(vector)
            if solution.min() > 0 and solution.max() < 1e250 * solution.min():
                vector = solution / solution.max()
        else:
            lower = shift

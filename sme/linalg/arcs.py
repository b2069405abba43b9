"""The spectral radius of a matrix that is not symmetric.

Its eigenvalues may be so ill-conditioned that a converged residual proves nothing. So an eigenvalue
counts only with its left and right vectors, or between Collatz's bounds.
"""

from typing import Any

import numpy as np
import scipy  # which loads its solvers on first use
from scipy.sparse import csc_array, eye_array, hstack

from sme.core.arrays import Matrix
from sme.errors import ToleranceError
from sme.linalg.pattern.ordering import restrict
from sme.linalg.pattern.rows import is_non_negative, row_sums, weight_range, with_entries

FACTORED_SIZE = 1000  # up to here a factorization is quick, whatever it fills in
DENSE_SIZE = 4000
ARNOLDI_RESTARTS = 100
RIVALS = 8  # of a signed matrix's largest eigenvalue: it must stand clear of the last of them
CLEAR_GAP = 0.05
NEWTON_STEPS = 200


def radius_of_arcs(matrix: Matrix, rtol: float) -> float:
    """The largest radius among the strong components, leaving out those that cannot have it."""
    labels = scipy.sparse.csgraph.connected_components(matrix, connection="strong")[1]
    on_cycle = np.repeat(labels, np.diff(matrix.indptr)) == labels[matrix.indices]
    unit = max(weight_range(matrix), key=abs)
    cycles = with_entries(matrix, matrix.data * on_cycle / unit).copy()
    cycles.eliminate_zeros()
    order = np.argsort(labels, kind="stable")
    firsts = np.append(0, np.cumsum(np.bincount(labels)))
    sums = row_sums(cycles)[order]
    uppers = np.maximum.reduceat(sums, firsts[:-1])
    best = np.minimum.reduceat(sums, firsts[:-1]).max() if is_non_negative(cycles) else 0.0
    for label in np.argsort(-uppers):
        if uppers[label] <= best * (1 + rtol):
            break
        part = restrict(cycles, order[firsts[label] : firsts[label + 1]])
        found = _by_arnoldi(part, rtol) if part.shape[0] > FACTORED_SIZE else None
        best = max(best, found or (_by_newton if is_non_negative(part) else _by_lapack)(part, rtol))
    return float(best * abs(unit))


def _by_arnoldi(matrix: Matrix, rtol: float) -> float | None:
    """It fails where the graph is nearly a cycle or a mesh, and there factoring is cheap."""
    size, is_perron = matrix.shape[0], is_non_negative(matrix)
    start = np.ones(size) if is_perron else np.random.default_rng(0).random(size)
    count, end = (1, "LR") if is_perron else (RIVALS, "LM")

    def solve(side: Matrix) -> Any:
        settings: dict[str, Any] = {"which": end, "tol": 1e-13, "maxiter": ARNOLDI_RESTARTS}
        return scipy.sparse.linalg.eigs(side, count, v0=start, **settings)

    try:
        (values, rights), (others, lefts) = solve(matrix), solve(matrix.T.tocsr())
    except scipy.sparse.linalg.ArpackError:
        return None
    value, right = values[place := np.abs(values).argmax()], rights[:, place]
    left = lefts[:, np.abs(others - value).argmin()]
    residual = max(
        np.linalg.norm(matrix @ right - value * right), np.linalg.norm(left @ matrix - value * left)
    )
    if is_perron:
        is_largest = abs(right.sum()) > (1 - 1e-6) * np.abs(right).sum()
    else:
        is_largest = np.abs(values).min() < (1 - CLEAR_GAP) * abs(value)
    return (
        float(abs(value)) if is_largest and residual <= rtol * abs(value * (left @ right)) else None
    )


def _by_newton(matrix: Matrix, rtol: float) -> float:
    """Find the similarity that gives all rows one sum, which is then λ₁ (Collatz 1942).

    In logarithms the sums are convex, so Newton's method converges from any start, and the
    similarity never overflows.
    """
    size, starts, counts = matrix.shape[0], matrix.indptr[:-1], np.diff(matrix.indptr)
    logs = np.log(matrix.data)
    for _ in range(NEWTON_STEPS):
        largest = np.maximum.reduceat(logs, starts)
        shares = np.exp(logs - np.repeat(largest, counts))
        sums = np.add.reduceat(shares, starts)
        log_sums = largest + np.log(sums)
        if np.ptp(log_sums) <= rtol:
            return float(np.exp((log_sums.min() + log_sums.max()) / 2))
        # The first node keeps its scale, and its column stands for log λ₁.
        system = (1 + 1e-12) * eye_array(size) - with_entries(
            matrix, shares / np.repeat(sums, counts)
        )
        bordered = csc_array(hstack([csc_array(np.ones((size, 1))), csc_array(system)[:, 1:]]))
        step = scipy.sparse.linalg.splu(bordered).solve(log_sums)
        step[0] = 0
        logs += step[matrix.indices] - np.repeat(step, counts)
    raise _ill_conditioned("Leave out its weakest arcs")


def _by_lapack(matrix: Matrix, rtol: float) -> float:
    if matrix.shape[0] <= DENSE_SIZE:
        dense = scipy.linalg.matrix_balance(matrix.toarray())[0]
        found: Any = scipy.linalg.eig(dense, left=True)
        values, lefts, rights = found
        rounding = 4 * np.finfo(float).eps * np.abs(dense).sum(axis=1).max()
        errors = rounding / np.maximum(np.abs(np.vecdot(lefts.T, rights.T)), 1e-300)
        # A multiple eigenvalue moves by a root of the rounding, and not as far as this says.
        is_rival = np.abs(values) > (1 - CLEAR_GAP) * (radius := float(np.abs(values).max()))
        if errors[is_rival].max(initial=np.inf if not radius else 0) <= rtol * radius:
            return radius
    raise _ill_conditioned("The sizes of its weights give an upper bound")


def _ill_conditioned(way_out: str) -> ToleranceError:
    return ToleranceError(
        "The largest eigenvalue of this directed graph is too ill-conditioned to find, or too near "
        f"many others. {way_out}."
    )

"""Reference values, by methods that share nothing with the product."""

import itertools
import math
from pathlib import Path

import networkx as nx
import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import laplacian
from scipy.sparse.linalg import eigsh

SHARED = Path(__file__).parents[2] / "shared" / "data"


def adjacency(graph, weight=None):
    """With 32-bit indices, as the estimators take it."""
    matrix = nx.to_scipy_sparse_array(graph, weight=weight, dtype=float, format="csr")
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)
    return matrix


def with_spectrum(values, seed=0):
    """A dense symmetric matrix with these eigenvalues, as CSR, and its eigenvectors."""
    basis = np.linalg.qr(np.random.default_rng(seed).normal(size=(len(values),) * 2))[0]
    dense = (basis * values) @ basis.T
    return sp.csr_array((dense + dense.T) / 2), basis


def dense_function(matrix, function):
    """f(A) from all the eigenpairs. Its error is relative to the largest entry."""
    values, vectors = np.linalg.eigh(matrix.toarray() if sp.issparse(matrix) else matrix)
    return (vectors * function(values)) @ vectors.T


def log_excess(matrix, beta):
    """log(exp(βA)[i, i] − 1) for a non-negative matrix with βλ₁ < 700, accurate for every node.

    E = exp(tA) − I comes from Taylor's series for a small t, and doubles by E ← E² + 2E. Nothing
    is ever subtracted, so a small entry keeps its digits.
    """
    matrix = beta * sp.csr_array(matrix, dtype=float)
    doublings = math.ceil(math.log2(max(matrix.sum(axis=1).max(), 1)))
    small = matrix / 2**doublings
    term, excess = small.toarray(), small.toarray()
    for k in range(2, 20):
        term = small @ term / k
        excess += term
    for _ in range(doublings):
        excess[excess < 1e-150] = 0  # subnormal products are slow
        excess = excess @ excess.T + 2 * excess
    with np.errstate(divide="ignore"):
        return np.log(excess.diagonal())


def walk_sums(matrix, f):
    """exp, sinh, cosh or the resolvent of a non-negative matrix, with each entry to its own digits.

    The series is taken for a small argument and then doubled, and nothing is ever subtracted.
    """
    identity, name = np.eye(size := matrix.shape[0]), type(f).__name__
    if name == "resolvent":
        power, total = f.alpha * matrix.toarray(), identity
        while power.any() and not (power <= 1e-17 * total).all():
            total, power = total + total @ power, power @ power
            power[power < 1e-150] = 0  # subnormal products are slow
        return total
    doublings = math.ceil(math.log2(f.beta * matrix.sum(axis=1).max() + min(size, 128)))
    small, term, parts = matrix * (f.beta / 2**doublings), identity, [identity, 0]
    for k in range(1, 18):
        term = small @ term / k
        parts[k % 2] = parts[k % 2] + term
    even, odd = parts if name != "exp" else (sum(parts), None)
    for _ in range(doublings):
        for part in even, even if odd is None else odd:
            part[part < 1e-150] = 0
        even, odd = (
            (even @ even.T, None) if odd is None else (even @ even.T + odd @ odd.T, 2 * even @ odd)
        )
    return odd if name == "sinh" else even


def taylor(matrix, vectors, odd=False, rtol=1e-13):
    """exp(A) or sinh(A) times non-negative vectors, summed until no entry changes."""
    term, parts = vectors, [vectors.copy(), 0 * vectors]
    for k in itertools.count(1):
        term = matrix @ term / k
        parts[k % 2] += term
        if (term <= rtol * parts[k % 2] + 1e-250).all():
            break
    return parts[1] if odd else sum(parts)


def jacobi(dense):
    """The eigenpairs of a small matrix in extended precision, by rotations from LAPACK's."""
    basis = np.linalg.eigh(dense)[1].astype(np.longdouble)
    basis = basis @ (1.5 * np.eye(len(dense)) - basis.T @ basis / 2)
    rotated = basis.T @ dense @ basis
    for _ in range(3):
        for i, j in zip(*np.triu_indices(len(dense), 1), strict=True):
            if abs(rotated[i, j]) > 1e-21 * np.abs(dense).max():
                angle = np.arctan2(2 * rotated[i, j], abs(gap := rotated[j, j] - rotated[i, i])) / 2
                cos, sin = np.cos(angle), np.sin(angle) * (1 if gap >= 0 else -1)
                rotation, both = np.array([[cos, sin], [-sin, cos]]), [i, j]
                rotated[:, both], basis[:, both] = (
                    rotated[:, both] @ rotation,
                    basis[:, both] @ rotation,
                )
                rotated[both] = rotation.T @ rotated[both]
    return rotated.diagonal().copy(), basis


def log_values_at(matrix, beta, nodes, dtype=np.longdouble):
    """log exp(βA)[i, i] at any βλ₁, as ‖exp(βA/2)·eᵢ‖² in extended precision. Slow."""
    reach = beta * eigsh(matrix, 1, which="LA", return_eigenvectors=False)[0] / 2
    steps = math.ceil(reach / 200)
    small = sp.csr_array(matrix, dtype=dtype) * (beta / 2 / steps)
    total = np.zeros((matrix.shape[0], len(nodes)), dtype)
    total[nodes, np.arange(len(nodes))] = 1
    log_norms = np.zeros(len(nodes))
    for _ in range(steps):
        term = total
        for k in range(1, int(reach / steps + 8 * (reach / steps) ** 0.5) + 15):
            term = small @ term / k
            total = total + term
        norms = np.linalg.norm(total, axis=0)
        total /= norms
        log_norms += np.log(norms).astype(float)
    return 2 * log_norms


def excess_errors(log_values, true_log_values):
    """|value − truth| / (truth − 1), as `rtol` and `result.error` measure it."""
    difference = np.abs(np.expm1(log_values - true_log_values))
    return difference / np.maximum(-np.expm1(-true_log_values), 1e-300)


def centrality_errors(result, matrix):
    return excess_errors(result.log_values, np.logaddexp(0, log_excess(matrix, result.beta)))


KINDS = "adjacency", "laplacian", "normalized_laplacian"


def eigenvalues(matrix, kind):
    """The whole spectrum of a graph without loops."""
    dense = matrix.toarray().astype(float)
    if kind != "adjacency":
        dense = laplacian(dense, normed=kind == "normalized_laplacian")
    return np.linalg.eigvalsh(dense)


def spectrogram_errors(result, truth):
    """The Wasserstein-1 distance over the width, and Σ|count − true count| over the nodes."""
    truth, x = np.sort(truth), np.linspace(result.edges[0], result.edges[-1], 400_001)
    distance = np.trapezoid(np.abs(result.cdf(x) - np.searchsorted(truth, x) / len(truth)), x)
    counts = np.histogram(truth, result.edges)[0]
    return distance / np.ptp(truth), np.abs(result.counts - counts).sum() / len(truth)

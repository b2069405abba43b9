"""The error of each walk measure, with its default options, on the graphs of the data folder.

Run `python -m bench.measure_errors [FOLDER/NAME …]`. Truth is a plain Taylor sum or SciPy's solver
at a sample of nodes and at the top, and all the eigenvalues for the smaller graphs' scalars.
"""

import sys

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import laplacian
from scipy.sparse.linalg import bicgstab, eigs
from scipy.special import entr, logsumexp

import sme
from bench.common import header, row, timed
from tests.truth import SHARED

SAMPLE, TOP, DENSE_NODES = 40, 8, 6000


def summed(matrix, vectors, result):
    """f(A)·vectors for the f of a result, by adding terms until each entry has converged."""
    total = term = vectors
    for order in range(1, 10_000):
        term = matrix @ term * (result.alpha or result.beta / order)
        total = total + term
        if order > 8 and (term <= 1e-10 * total).all():
            break
    return total


def entries(matrix, pairs, result):
    """Of f(A) − I, as each column's first term is left out."""
    ends, columns = np.unique(pairs[:, 1], return_inverse=True)
    total = term = matrix[:, ends].toarray() * (result.alpha or result.beta)
    for order in range(2, 10_000):
        term = matrix @ term * (result.alpha or result.beta / order)
        total += term
        found, last = total[pairs[:, 0], columns], term[pairs[:, 0], columns]
        if order > 30 and (last <= 1e-9 * found).all() and order % 2 == 0:
            break
    return found


def ranking_errors(result, truth_at, values):
    """The 95th percentile in a sample, and the largest at the top."""
    sample = np.random.default_rng(0).choice(len(values), SAMPLE, replace=False)
    places = np.append(sample, result.order(TOP))
    truth = truth_at(places)
    errors = np.abs(values[places] - truth) / np.maximum(truth, 1e-300)
    return float(np.quantile(errors[:SAMPLE], 0.95)), float(errors[SAMPLE:].max())


def twice(rows):
    return np.column_stack([rows, rows])


def rankings(matrix, is_symmetric):
    size, cover = matrix.shape[0], sp.block_array([[None, matrix], [matrix.T, None]], format="csr")
    for name, arcs in ("total_communicability", matrix), ("katz_centrality", matrix.T.tocsr()):
        seconds, found = timed(getattr(sme, name), matrix, "auto")
        if found.alpha:
            truth = bicgstab(sp.eye_array(size) - found.alpha * arcs, np.ones(size), rtol=1e-14)[0]
        else:
            truth = summed(arcs, np.ones(size), found)
        yield name, seconds, "", float(np.abs(found.values / truth - 1).max())
    diagonals = [("hub_centrality", cover, 0), ("authority_centrality", cover, size)]
    for name, walked, first in diagonals + [("resolvent_centrality", matrix, 0)] * is_symmetric:
        seconds, found = timed(getattr(sme, name), matrix, "auto")

        def excess(rows, walked=walked, first=first, found=found):
            return entries(walked, twice(first + rows), found)

        yield name, seconds, *ranking_errors(found, excess, np.expm1(found.log_values))
    if is_symmetric:
        node = int(np.diff(matrix.indptr).argmax())
        seconds, near = timed(sme.related_nodes, matrix, node)

        def cosines(rows):
            column = summed(matrix, np.eye(1, size, node)[0], near)
            return column[rows] / np.sqrt(column[node] * (1 + entries(matrix, twice(rows), near)))

        yield "related_nodes", seconds, *ranking_errors(near, cosines, near.values)
        seconds, edges = timed(sme.communicability, matrix, beta="auto")
        errors = ranking_errors(
            edges, lambda at: entries(matrix, edges.rows[at], edges), edges.values
        )
        yield "communicability", seconds, errors[0], ""


def scalars(matrix, is_symmetric):
    truths = {"spectral_radius": abs(eigs(matrix, 1, tol=1e-12, return_eigenvectors=False)[0])}
    if is_symmetric and (size := matrix.shape[0]) <= DENSE_NODES:
        spectrum = np.linalg.eigvalsh(matrix.toarray())
        truths["natural_connectivity"] = logsumexp(spectrum) - np.log(size)
        truths["graph_energy"] = np.abs(spectrum).sum()
        if matrix.min() < 0:
            unsigned = np.linalg.eigvalsh(abs(matrix).toarray())
            truths["balance"] = np.exp(logsumexp(spectrum) - logsumexp(unsigned))
        else:
            truths["bipartivity"] = (1 + np.exp(logsumexp(-spectrum) - logsumexp(spectrum))) / 2
            masses = np.abs(np.linalg.eigvalsh(laplacian(matrix).toarray()))
            truths["von_neumann_entropy"] = entr(masses / masses.sum()).sum()
    for name, truth in truths.items():
        seconds, found = timed(getattr(sme, name), matrix, weighted=True)
        yield name, seconds, "", float(abs(found.value / truth - 1))


if __name__ == "__main__":
    folders = [*SHARED.glob("graphs/*.npz"), *SHARED.glob("directed/*"), *SHARED.glob("*/bitcoin*")]
    header("graph", "measure", "s", "95% of a sample", "the top, or all")
    for path in [SHARED / f"{name}.npz" for name in sys.argv[1:]] or sorted(folders):
        matrix = sp.csr_array(sp.load_npz(path), dtype=float)
        is_symmetric = not (matrix != matrix.T).nnz
        for part in [rankings] * bool(matrix.min() >= 0) + [scalars]:
            for cells in part(matrix, is_symmetric):
                row(path.stem, *cells)

"""Reference values for random walks, by methods that share nothing with the product."""

import networkx as nx
import numpy as np
import scipy.sparse as sp

BLOCK = 64  # the fastest width for SciPy's product on PubMed


def exact_returns(matrix, walk_length=16, nodes=None, dtype=np.float64):
    """(D⁻¹A)ᵏ[i, i] from k products with blocks of unit vectors. A may be directed."""
    degrees = matrix.sum(axis=1)
    step = sp.csr_array(sp.diags_array(1 / np.where(degrees, degrees, 1)) @ matrix, dtype=dtype)
    nodes = np.arange(matrix.shape[0]) if nodes is None else nodes
    found = np.empty((len(nodes), walk_length))
    for first in range(0, len(nodes), BLOCK):
        rows = nodes[first : first + BLOCK]
        block, own = np.zeros((matrix.shape[0], len(rows)), dtype), (rows, np.arange(len(rows)))
        block[own] = 1
        for k in range(walk_length):
            block = step @ block
            found[first : first + BLOCK, k] = block[own]
    return found


def exact_heat(graph, times, weight=None):
    laplacian = nx.normalized_laplacian_matrix(graph, weight=weight).toarray()
    values, vectors = np.linalg.eigh(laplacian)
    return vectors**2 @ np.exp(-np.outer(values, times))


def row_errors(found, truth):
    """The relative Euclidean error of each row. A row of zeros must be met exactly."""
    norms = np.maximum(np.linalg.norm(truth, axis=1), 1e-300)
    return np.linalg.norm(found - truth, axis=1) / norms

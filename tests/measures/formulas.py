"""Each walk measure from its definition, by dense linear algebra."""

import numpy as np
import scipy.sparse as sp
from scipy.linalg import expm
from scipy.special import entr, logsumexp


def exponential(matrix, beta):
    """exp(βA) for A ≥ 0 by Taylor's series and squaring, which keeps every entry's digits."""
    halvings = max(int(np.log2(beta * matrix.sum(axis=1).max() + 1)) + 2, 5)
    small = sp.csr_array(matrix) * beta / 2**halvings
    total = term = np.eye(len(matrix))
    for order in range(1, 16):
        term = small @ term / order
        total = total + term
    for _ in range(halvings):
        total[total < 1e-150] = 0  # subnormal products are slow
        total = total @ total
    return total


def resolvent(matrix, alpha):
    return np.linalg.inv(np.eye(len(matrix)) - alpha * matrix)


def hubs(matrix, beta):
    squares, vectors = np.linalg.eigh(matrix @ matrix.T)
    return 1 + vectors**2 @ (np.cosh(beta * np.sqrt(np.abs(squares))) - 1)


def related(matrix, beta, row=0):
    walks = exponential(matrix, beta)
    return walks[row] / np.sqrt(walks[row, row] * walks.diagonal())


def log_trace(matrix, beta):
    return logsumexp(beta * np.linalg.eigvalsh(matrix))


def entropy(matrix, _):
    laplacian = np.diag(matrix.sum(axis=1)) - matrix
    return entr(np.abs(np.linalg.eigvalsh(laplacian / laplacian.trace()))).sum()


# Each takes the dense matrix, and β or α.
SAMPLED = {
    "subgraph_centrality": lambda a, beta: exponential(a, beta).diagonal(),
    "resolvent_centrality": lambda a, alpha: resolvent(a, alpha).diagonal(),
    "hub_centrality": hubs,
    "authority_centrality": lambda a, beta: hubs(a.T, beta),
}
TOTALS = {
    "total_communicability": lambda a, beta: expm(beta * a).sum(axis=1),
    "katz_centrality": lambda a, alpha: resolvent(a, alpha).sum(axis=0),
}
SCALARS = {
    "spectral_radius": lambda a, _: np.abs(np.linalg.eigvals(a)).max(),
    "estrada_index": lambda a, beta: np.exp(log_trace(a, beta)),
    "natural_connectivity": lambda a, beta: log_trace(a, beta) - np.log(len(a)),
    "bipartivity": lambda a, beta: (1 + np.exp(log_trace(a, -beta) - log_trace(a, beta))) / 2,
    "balance": lambda a, beta: np.exp(log_trace(a, beta) - log_trace(np.abs(a), beta)),
    "von_neumann_entropy": entropy,
    "graph_energy": lambda a, _: np.abs(np.linalg.eigvalsh(a)).sum(),
}

"""Generated graphs, as symmetric CSR matrices of ones."""

import networkx as nx
import numpy as np
import scipy.sparse as sp


def from_arcs(rows, columns, size):
    keep = rows != columns
    arcs = sp.csr_array(
        (np.ones(keep.sum(), bool), (rows[keep], columns[keep])), shape=(size, size)
    )
    return (arcs + arcs.T).astype(float)


def rmat(scale, seed=0):
    """Graph500's generator with 8 edges for each node, shuffled and without isolated nodes."""
    rng = np.random.default_rng(seed)
    rows, columns = np.zeros((2, 8 << scale), np.int32)
    for bit in range(scale):
        quadrant = np.searchsorted([0.57, 0.76, 0.95], rng.random(len(rows))).astype(np.int32)
        rows |= quadrant >> 1 << bit
        columns |= (quadrant & 1) << bit
    matrix = from_arcs(rows, columns, 1 << scale)
    nodes = rng.permutation(np.flatnonzero(np.diff(matrix.indptr)))
    return matrix[nodes][:, nodes].sorted_indices()


def power_law(size, num_edges, exponent=2.5, seed=0):
    """Chung and Lu's model: the degrees follow a power law with this exponent."""
    rng = np.random.default_rng(seed)
    weights = rng.permutation(np.arange(1, size + 1) ** (-1 / (exponent - 1)))
    rows, columns = rng.choice(size, (2, num_edges), p=weights / weights.sum()).astype(np.int32)
    return from_arcs(rows, columns, size)


def grid(side):
    path = sp.diags_array([np.ones(side - 1)] * 2, offsets=[-1, 1])
    return sp.csr_array(sp.kronsum(path, path))


def reweighted(matrix, spread, seed=0):
    """The same edges with log-normal weights."""
    upper = sp.triu(matrix, 1, format="csr")
    upper.data = np.random.default_rng(seed).lognormal(0, spread, upper.nnz)
    return sp.csr_array(upper + upper.T)


def varied(size, seed=0):
    """One graph of each of many families, by name."""
    third = size // 3
    graphs = {
        "random": nx.fast_gnp_random_graph(size, 8 / size, seed),
        "regular": nx.random_regular_graph(5, size // 2 * 2, seed),
        "attachment": nx.barabasi_albert_graph(size, 3, seed),
        "tree": nx.barabasi_albert_graph(size, 1, seed),
        "clustered": nx.powerlaw_cluster_graph(size, 4, 0.6, seed),
        "small world": nx.watts_strogatz_graph(size, 8, 0.1, seed),
        "geometric": nx.random_geometric_graph(size, (4 / size) ** 0.5, seed=seed),
        "communities": nx.planted_partition_graph(size // 50, 50, 0.3, 1 / size, seed),
        "bipartite": nx.bipartite.random_graph(third, 2 * third, 8 / size, seed),
        "lollipop": nx.lollipop_graph(80, size - 80),
    }
    matrices = {
        name: sp.csr_array(nx.to_scipy_sparse_array(g, dtype=float)) for name, g in graphs.items()
    }
    return matrices | {
        "grid": grid(int(size**0.5)),
        "power law": power_law(size, 4 * size, 2.2, seed),
        "weighted": reweighted(matrices["attachment"], 1.5, seed),
    }

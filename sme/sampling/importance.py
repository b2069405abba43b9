"""Which nodes matter: to draw them more often, or to keep their features close at hand."""

from typing import Any

import numpy as np

from sme.core.arrays import FloatArray, IntArray, Matrix
from sme.linalg.pattern.compiled import compiled
from sme.measures.centrality import TELLING_REACH, subgraph_centrality
from sme.sampling.edges import InEdges
from sme.sampling.neighbours import NeighborOptions, NeighborSampler

CENTRALITY_RTOL = 0.1  # sampling is far noisier than this
POWER_STEPS = 30  # they bring the estimate of λ₁ within a tenth or so, and β needs no better


def centrality(edges: InEdges) -> FloatArray:
    """Each node's closed walks, exp(βA)[i, i] − 1, without directions or loops."""
    matrix = edges.undirected()
    return np.expm1(subgraph_centrality(matrix, **centrality_options(matrix)).log_values)


def centrality_options(matrix: Matrix) -> dict[str, Any]:
    """β is about 2/λ₁: at a larger one, a few nodes would hold all the weight."""
    vector: FloatArray = np.ones(matrix.shape[0])
    for _ in range(POWER_STEPS):
        vector = matrix @ (vector / (np.linalg.norm(vector) or 1))
    largest = float(f"{np.linalg.norm(vector) or 1:.6g}")  # rounded, to be the same on any BLAS
    return {"beta": TELLING_REACH / largest, "rtol": CENTRALITY_RTOL, "exact_top": 0}


def inclusion_probability(
    sampler: NeighborSampler, seeds: IntArray, options: NeighborOptions, batch_size: int
) -> FloatArray:
    """Each node's chance to be in a batch, if the ways to reach it were independent."""
    edges = sampler.drawable
    copies = np.bincount(seeds, minlength=edges.num_nodes)
    included = frontier = np.minimum(copies * batch_size / max(len(seeds), 1), 1)
    weights = np.broadcast_to(1.0, len(edges.pairs)) if sampler.weights is None else sampler.weights
    for fan_out in options.num_neighbors:
        draws = float(fan_out) if fan_out >= 0 else np.inf
        frontier = (1 - included) * _reached(edges.starts, edges.pairs, weights, frontier, draws)
        included = included + frontier
    return np.asarray(included)


@compiled
def _reached(
    starts: IntArray, pairs: IntArray, weights: FloatArray, frontier: FloatArray, draws: float
) -> FloatArray:
    missed = np.ones(len(frontier))
    for node in np.flatnonzero(frontier):
        first, end = starts[node], starts[node + 1]
        total = weights[first:end].sum()
        for row in range(first, end):
            chance = 1.0 if draws >= end - first else min(draws * weights[row] / total, 1.0)
            missed[pairs[row, 0]] *= 1 - frontier[node] * chance
    return 1 - missed

"""Which nodes matter: to draw them more often, or to keep their features close at hand."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from sme.core.arrays import FloatArray, IntArray
from sme.core.compiled import compiled
from sme.measures.subgraph_centrality import subgraph_centrality
from sme.sampling.edges import InEdges
from sme.sampling.neighbours import NeighborOptions, Sampler
from sme.sampling.types import NodeType

# At a larger β than 2/λ₁, a few nodes would hold all the weight. Sampling is far noisier than rtol.
CENTRALITY: dict[str, Any] = {"beta": "auto", "rtol": 0.1, "exact_top": 0}


def demand(
    order: str,
    sampler: Sampler,
    seeds: Mapping[NodeType, IntArray],
    share: float,
    options: NeighborOptions,
) -> Mapping[NodeType, FloatArray]:
    """How much each node is wanted: by its "probability", its "degree" or its "centrality"."""
    if order == "probability":
        return inclusion_probability(sampler, seeds, share, options)
    if order == "centrality":
        return centrality(sampler)
    degrees = {name: np.zeros(count) for name, count in sampler.num_nodes.items()}
    for (name, *_), relation in sampler.relations.items():  # a node is fetched as a source
        degrees[name] += np.bincount(relation.edges.sources, minlength=len(degrees[name]))
    return degrees


def centrality(sampler: Sampler) -> Mapping[NodeType, FloatArray]:
    """Each node's closed walks, exp(βA)[i, i] − 1, without directions, loops or types."""
    offsets, ends = sampler.offsets, [np.empty((2, 0), int)]
    for (source, _, target), relation in sampler.relations.items():
        own = np.array([relation.edges.sources, relation.edges.targets()], int)
        ends.append(own + np.array([[offsets[source]], [offsets[target]]]))
    matrix = InEdges.from_edge_index(np.hstack(ends), sum(sampler.num_nodes.values())).undirected()
    walks = np.expm1(subgraph_centrality(matrix, **CENTRALITY).log_values)
    return dict(zip(offsets, np.split(walks, list(offsets.values())[1:]), strict=True))


def inclusion_probability(
    sampler: Sampler, seeds: Mapping[NodeType, IntArray], share: float, options: NeighborOptions
) -> Mapping[NodeType, FloatArray]:
    """Each node's chance to be in a batch that has this `share` of the seeds.

    The ways to reach a node are taken to be independent.
    """
    frontier = {name: np.zeros(count) for name, count in sampler.num_nodes.items()}
    for name, nodes in seeds.items():
        frontier[name] = np.minimum(np.bincount(nodes, minlength=len(frontier[name])) * share, 1.0)
    included = dict(frontier)
    for hop in range(len(options.num_neighbors)):
        missed = {name: np.ones(count) for name, count in sampler.num_nodes.items()}
        for edge_type, relation in sampler.relations.items():
            source, _, target = edge_type
            edges, weights = relation.drawable, relation.weights
            weights = np.broadcast_to(1.0, len(edges.pairs)) if weights is None else weights
            draws = np.inf if (fan_out := options.fan_out(edge_type, hop)) < 0 else float(fan_out)
            _miss(edges.starts, edges.pairs, weights, frontier[target], draws, missed[source])
        frontier = {name: (1 - included[name]) * (1 - missed[name]) for name in included}
        included = {name: included[name] + frontier[name] for name in included}
    return included


@compiled
def _miss(
    starts: IntArray,
    pairs: IntArray,
    weights: FloatArray,
    frontier: FloatArray,
    draws: float,
    missed: FloatArray,
) -> None:
    for node in np.flatnonzero(frontier):
        first, end = starts[node], starts[node + 1]
        total = weights[first:end].sum()
        for row in range(first, end):
            chance = 1.0 if draws >= end - first else min(draws * weights[row] / total, 1.0)
            missed[pairs[row, 0]] *= 1 - frontier[node] * chance

import networkx as nx
import numpy as np
import pytest
from scipy.linalg import expm

from sme.sampling.edges import InEdges
from sme.sampling.importance import centrality, inclusion_probability
from sme.sampling.neighbours import NeighborOptions, Sampler
from sme.sampling.types import NODE


def edges_of(graph):
    return InEdges.from_edge_index(np.array(graph.to_directed().edges).T, len(graph))


def test_centrality_counts_closed_walks_at_a_telling_beta():
    graph = nx.karate_club_graph()
    matrix = nx.to_numpy_array(graph, weight=None)
    truth = np.diag(expm(2 * matrix / np.linalg.eigvalsh(matrix)[-1])) - 1
    assert np.allclose(centrality(Sampler.of(edges_of(graph)))[NODE], truth, rtol=1e-4)
    assert not centrality(Sampler.of(InEdges.from_edge_index([[0], [0]], 2)))[NODE].any()


@pytest.mark.parametrize("weighted", [False, True])
def test_inclusion_probability_is_how_often_a_node_is_sampled(weighted):
    edges, rng = edges_of(nx.barabasi_albert_graph(300, 3, seed=0)), np.random.default_rng(0)
    sampler = Sampler.of(edges, rng.uniform(1, 4, len(edges.pairs)) if weighted else None)
    seeds, options, seen = np.arange(100, 140), NeighborOptions([2, 2]), np.zeros(300)
    for seed in range(500):
        sample = sampler.sample({NODE: rng.choice(seeds, 10, replace=False)}, options, seed)
        seen[sample.nodes[NODE].n_id] += 1 / 500
    chances = inclusion_probability(sampler, {NODE: seeds}, 10 / 40, options)[NODE]
    assert seen[np.argsort(chances)[-60:]].sum() > 0.95 * np.sort(seen)[-60:].sum()
    assert chances.sum() == pytest.approx(seen.sum(), rel=0.1)


def test_inclusion_probability_is_exact_on_a_tree_that_points_at_its_root():
    edges = InEdges.from_edge_index([[1, 2, 3, 4, 5, 6], [0, 0, 1, 1, 1, 1]], 8)
    chances = inclusion_probability(
        Sampler.of(edges), {NODE: np.array([0])}, 1, NeighborOptions([1, 3])
    )[NODE]
    assert chances.tolist() == [1, 1 / 2, 1 / 2, 3 / 8, 3 / 8, 3 / 8, 3 / 8, 0]

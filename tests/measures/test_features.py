import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.linalg import expm_multiply

import sme
from bench.families import grid, power_law, reweighted
from sme import node_features, random_walk_returns
from sme.graphs import as_graph
from sme.measures.features import FeatureOptions, compute_features
from tests.truth import SHARED, adjacency, log_excess
from tests.walk_truth import exact_heat, exact_returns, row_errors

BETAS, TIMES = (0.25, 0.5, 1), (1, 2, 4)


def features(graph, *kinds, **options):
    options = FeatureOptions(list(kinds) or None, **options)
    return compute_features([as_graph(graph, options)], options)[0]


def exact_logs(matrix, betas=BETAS):
    return np.column_stack([np.logaddexp(0, log_excess(matrix, beta)) for beta in betas])


def exact_features(graph, weight=None):
    matrix = adjacency(graph, weight)
    logs = exact_logs(matrix)
    labels = sp.csgraph.connected_components(matrix)[1]
    largest = np.array([logs[labels == label].max(axis=0) for label in labels])
    parts = logs / (1 + largest), exact_returns(matrix), exact_heat(graph, TIMES, weight)
    return np.hstack(parts)


def some_nodes(matrix, count=192):
    return np.random.default_rng(99).choice(matrix.shape[0], count, replace=False)


@st.composite
def small_graphs(draw):
    """With loops, weights, isolated nodes and several components."""
    graph = nx.empty_graph(size := draw(st.integers(1, 14)))
    node = st.integers(0, size - 1)
    graph.add_weighted_edges_from(draw(st.lists(st.tuples(node, node, st.floats(0.01, 9)))))
    return graph


@settings(max_examples=60)
@given(small_graphs(), st.booleans())
def test_small_graphs_are_exact(graph, weighted):
    found = node_features(graph, weighted=weighted)
    assert found.dtype == np.float32
    assert_allclose(found, exact_features(graph, "weight" if weighted else None), rtol=1e-6)


@pytest.mark.parametrize("walk_length", [1, 2, 3, 4, 5, 8, 9, 21])
@pytest.mark.parametrize("sizes", [[128], [129], [140, 200, 3]])
def test_any_length_on_both_sides_of_the_switch_to_the_device(sizes, walk_length):
    graph = nx.disjoint_union_all([nx.powerlaw_cluster_graph(n, 2, 0.5, seed=n) for n in sizes])
    graph.add_edge(0, 0)
    truth = exact_returns(adjacency(graph), walk_length)
    assert_allclose(random_walk_returns(graph, walk_length), truth, rtol=2e-6)


@pytest.mark.parametrize("device", [None, "scipy"])
def test_all_kinds_on_a_graph_of_mixed_components(device):
    parts = nx.lollipop_graph(60, 30), nx.barabasi_albert_graph(300, 2, seed=0), nx.empty_graph(2)
    graph = nx.disjoint_union_all(parts)
    result = features(graph, device=device)
    assert_allclose(result.values, exact_features(graph), rtol=3e-6)
    assert (result.probes, result.graph.nodes) == (0, 392)
    assert result.error < 1e-5


SAMPLED = {
    "power law": lambda: power_law(12_000, 40_000, 2.2),
    "grid": lambda: grid(90),
    "weighted with loops": lambda: (
        reweighted(power_law(9000, 30_000), 2) + sp.diags_array(np.arange(9000) % 3 * 1.0)
    ),
    "hubs of leaves": lambda: adjacency(nx.barabasi_albert_graph(9000, 1, seed=1)),
}


@pytest.mark.parametrize("family", SAMPLED)
@pytest.mark.parametrize("rtol", [0.02, 0.005])
def test_sampled_rows_meet_the_stated_error(family, rtol, prefer_sampling):
    matrix = sp.csr_array(SAMPLED[family]())
    result = features(matrix, "random_walk", "heat", rtol=rtol, weighted=True)
    nodes = some_nodes(matrix)
    errors = row_errors(result.values[nodes, :16], exact_returns(matrix, nodes=nodes))
    assert result.probes > 0
    assert np.quantile(errors, 0.9) <= result.error <= rtol
    assert 0 <= result.values.min() <= result.values.max() <= 1


def test_a_sampled_heat_kernel_at_long_times(layout):
    matrix, times = power_law(5000, 15_000), [0, 0.1, 30]
    nodes = some_nodes(matrix, 64)
    laplacian = sp.csr_array(sp.csgraph.laplacian(matrix, normed=True))
    units = sp.eye_array(5000, format="csc")[:, nodes].toarray()
    truth = np.column_stack([expm_multiply(-t * laplacian, units)[nodes].diagonal() for t in times])
    assert_allclose(features(matrix, "heat", times=times[:2]).values[nodes], truth[:, :2], 1e-5)
    result = features(matrix, "heat", times=30, rtol=0.1)
    assert result.probes > 0
    assert np.quantile(row_errors(result.values[nodes], truth[:, 2:]), 0.9) <= 0.1


def test_scaled_centrality_meets_rtol_where_it_is_sampled():
    matrix = adjacency(nx.powerlaw_cluster_graph(9000, 2, 0.3, seed=0))
    result = features(matrix, "centrality", beta=0.25)
    nodes = np.append(some_nodes(matrix), result.values.argmax())
    units = sp.eye_array(9000, format="csc")[:, nodes].toarray()
    logs = np.log(expm_multiply(0.25 * matrix, units)[nodes].diagonal())
    assert result.probes > 0
    assert np.quantile(abs(result.values[nodes, 0] * (1 + logs[-1]) / logs - 1), 0.95) <= 0.02


def test_a_tolerance_too_tight_for_sampling_gets_exact_values():
    matrix = power_law(4500, 45_000)
    nodes = some_nodes(matrix, 64)
    found = random_walk_returns(matrix, rtol=1e-6)[nodes]
    assert_allclose(found, exact_returns(matrix, nodes=nodes), rtol=1e-6)


def test_the_shortest_walks_need_no_probes():
    matrix = reweighted(power_law(30_000, 90_000), 2)
    result = features(matrix, "random_walk", walk_length=4, weighted=True)
    nodes = np.append(some_nodes(matrix, 60), np.argsort(np.diff(matrix.indptr))[-4:])
    assert result.probes == 0
    assert_allclose(result.values[nodes], exact_returns(matrix, 4, nodes), rtol=1e-6)


def test_no_odd_walk_returns_on_a_large_bipartite_graph():
    half = sp.random_array((6000, 9000), density=5e-4, rng=0).astype(bool)
    matrix = sp.csr_array(sp.block_array([[None, half], [half.T, None]]), dtype=float)
    result, nodes = features(matrix, "random_walk"), some_nodes(matrix)
    assert result.probes > 0
    assert not result.values[:, ::2].any()
    errors = row_errors(result.values[nodes], exact_returns(matrix, nodes=nodes))
    assert np.quantile(errors, 0.95) <= 0.02


@pytest.mark.skipif(not SHARED.exists(), reason="needs the data folder")
def test_pubmed():
    matrix = sp.csr_array(sp.load_npz(SHARED / "graphs" / "pubmed.npz"), dtype=float)
    found, nodes = random_walk_returns(matrix), some_nodes(matrix, 384)
    assert np.quantile(row_errors(found[nodes], exact_returns(matrix, nodes=nodes)), 0.95) <= 0.02
    assert found.min() >= 0


def test_a_seed_gives_one_result_whatever_the_memory():
    matrix = grid(80)
    first = random_walk_returns(matrix, 30, seed=1)
    assert_array_equal(first, random_walk_returns(matrix, 30, seed=1))
    assert_allclose(first, random_walk_returns(matrix, 30, seed=1, memory=8), atol=1e-6)
    assert not np.array_equal(first, random_walk_returns(matrix, 30, seed=2))


def test_a_list_gives_what_each_graph_gives_alone():
    graphs = [nx.karate_club_graph(), nx.empty_graph(0), nx.complete_graph(150), nx.path_graph(1)]
    for graph, found in zip(graphs, node_features(graphs), strict=True):
        assert found.shape == (len(graph), 22)
        assert_allclose(found, node_features(graph), rtol=1e-6)
    assert node_features([]) == []


def test_values_past_float64_stay_finite_and_ordered():
    graph = nx.disjoint_union(nx.complete_graph(720), nx.path_graph(1))
    assert_allclose(node_features(graph, "centrality", beta=1, raw=True)[-2:, 0], [712.420749, 0])
    assert 0.99 < node_features(graph, "centrality").max() < 1


@pytest.mark.parametrize("seed", range(3))
def test_the_tip_of_a_shuffled_lollipop_escapes_the_rounding_of_eigenpairs(seed):
    order = np.random.default_rng(seed).permutation(125)
    matrix = adjacency(nx.lollipop_graph(95, 30))[order][:, order]
    assert_allclose(node_features(matrix, "centrality", raw=True), exact_logs(matrix), rtol=1e-6)


def test_a_small_beta_keeps_its_digits():
    found = node_features(nx.path_graph(3), "centrality", beta=1e-6, raw=True)
    assert_allclose(found[:, 0], [5e-13, 1e-12, 5e-13], rtol=1e-6)


@pytest.mark.parametrize("weight", [1e-320, 0.25, 1.7e308])
def test_walks_ignore_the_unit_of_the_weights(weight):
    triangle = sme.Graph.from_edges([(0, 1), (1, 2), (2, 0)], [weight] * 3)
    found = random_walk_returns(triangle, 4, weighted=True)
    assert_allclose(found, [[0, 0.5, 0.25, 0.375]] * 3, rtol=1e-6)


def test_every_kind_tells_circular_skip_links_apart():
    graphs = [nx.circulant_graph(41, [1, skip]) for skip in (2, 3, 4, 5, 6, 9, 11, 12, 13, 16)]
    for kind in "centrality", "random_walk", "heat":
        found = np.array(node_features(graphs, kind, beta=[1, 2], times=[4, 16]))
        gaps = np.abs(found[:, None, 0] - found[:, 0]).max(axis=-1) + np.eye(10)
        assert np.ptp(found, axis=1).max() < 1e-7 < 1e-5 < gaps.min()


def test_the_columns_follow_the_kinds():
    result = features(nx.path_graph(2), "heat", "centrality", times=[0, 2], beta=1, raw=True)
    assert result.names == ["heat_0", "heat_2", "centrality_1"]
    assert_allclose(result.values[0], [1, (1 + np.exp(-4)) / 2, np.log(np.cosh(1))], rtol=1e-6)
    assert "3 features: exact" in repr(result)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kinds": ["degree"]}, "'centrality', 'random_walk' or 'heat'"),
        ({"kinds": []}, "at least 1"),
        ({"kinds": ["heat", "heat"]}, "repeats"),
        ({"walk_length": 0}, "walk_length=0"),
        ({"walk_length": 2.5}, "walk_length=2.5"),
        ({"times": [1, -1]}, "times="),
        ({"times": float("nan")}, "times="),
        ({"beta": 0}, "beta=0"),
        ({"beta": [1, 1e6]}, "limit is 20,000"),
        ({"beta": 1e308}, "limit is 20,000"),
        ({"rtol": 1e-6, "precision": "float32"}, 'precision="auto"'),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(sme.InputError, match=message):
        node_features(nx.path_graph(200), **options)


def test_a_table_too_large_is_refused():
    with pytest.raises(sme.LimitError, match="fewer columns"):
        random_walk_returns(sp.csr_array((2_000_000, 2_000_000)), 1000)

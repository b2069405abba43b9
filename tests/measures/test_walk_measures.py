"""Each measure keeps its promise against its definition."""

import math

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.linalg import expm_multiply, spsolve

import sme
from tests.measures import formulas
from tests.measures.formulas import SAMPLED, SCALARS, TOTALS
from tests.truth import SHARED, adjacency

ARCS = [(1, 2), (1, 3), (2, 1), (2, 3), (3, 2), (3, 4), (4, 2)]
TAKE_ARCS = "hub_centrality", "authority_centrality", *TOTALS, "spectral_radius"
TAKE_SIGNS = "spectral_radius", "estrada_index", "natural_connectivity", "balance", "graph_energy"
ALL = SAMPLED | TOTALS | SCALARS

needs_data = pytest.mark.skipif(not SHARED.is_dir(), reason="needs the shared data")


def parameter(result):
    return getattr(result, "alpha", None) or result.beta


def check(name, matrix, /, **options):
    """Compute a measure, and hold it to its default promise."""
    result = getattr(sme, name)(matrix, weighted=True, **options)
    dense = matrix.toarray()
    if options.get("matrix"):
        out, into = (np.sqrt(np.abs(dense).sum(axis)).clip(1e-100) for axis in (1, 0))
        dense = dense / np.outer(out, into)
    truth = ALL[name](dense, parameter(result))
    if name in SCALARS:
        assert result.value == pytest.approx(
            truth, 1e-7 if name == "spectral_radius" else 0.005, 1e-12
        )
    elif name in TOTALS:
        np.testing.assert_allclose(result.values, truth, rtol=1e-6)
    else:
        check_ranking(result, truth - 1, np.expm1(result.log_values))
    return result


def check_ranking(result, truth, found):
    errors = np.abs(found - truth) / (truth + 1e-12)
    assert np.quantile(errors, 0.95) <= 0.02
    top = min(100, len(truth))
    assert result.certain_top >= top
    assert errors[result.order(top)].max() <= 1e-4
    np.testing.assert_allclose(truth[result.order(top)], np.sort(truth)[::-1][:top], 2e-4, 1e-12)


def weighted(graph, seed=0, signs=(1,)):
    random = np.random.default_rng(seed)
    for *_, data in graph.edges(data=True):
        data["weight"] = random.uniform(0.2, 1) * random.choice(signs)
    return adjacency(graph, "weight")


@pytest.fixture(scope="module")
def large():
    """Too large for exact methods, beside a small component and a lone node."""
    return weighted(
        nx.disjoint_union_all(
            [nx.powerlaw_cluster_graph(1100, 2, 0.4, seed=0), nx.cycle_graph(5), nx.empty_graph(1)]
        )
    )


@pytest.mark.parametrize("name", ALL)
def test_a_large_weighted_graph(name, large):
    check(name, large)


@pytest.mark.parametrize("name", TAKE_ARCS)
@pytest.mark.parametrize(
    "graph", [nx.scale_free_graph(900, seed=0), nx.gn_graph(700, seed=0)], ids=["cyclic", "acyclic"]
)
def test_arcs(name, graph):
    options = {"beta": "auto"} if name in ("hub_centrality", "authority_centrality") else {}
    check(name, weighted(nx.DiGraph(graph)), **options)


@pytest.mark.parametrize("name", TAKE_SIGNS)
def test_signs(name):
    check(name, weighted(nx.watts_strogatz_graph(800, 6, 0.1, seed=0), signs=(1, 1, -1)))


@settings(max_examples=60)
@given(st.sampled_from(sorted(ALL)), st.integers(3, 14), st.integers(0, 99), st.booleans())
def test_small_graphs_of_any_kind(name, size, seed, normalized):
    graph = nx.gnp_random_graph(size, 0.3, seed, directed=name in TAKE_ARCS and seed % 2)
    graph.add_edges_from([(0, 1), (2, 2)][: 1 + seed % 3])
    options = {"matrix": "normalized_adjacency"} if normalized and "entropy" not in name else {}
    check(name, weighted(graph, seed, (1, -1) if name in TAKE_SIGNS else (1,)), **options)


def test_the_published_hubs_and_authorities():
    graph = sme.Graph.from_edges(ARCS)
    assert sme.hub_centrality(graph).values.round(4).tolist() == [2.3319, 2.2289, 2.2812, 1.6414]
    found = sme.authority_centrality(graph)
    assert found.values.round(4).tolist() == [1.5906, 3.0209, 2.2796, 1.5922]
    assert "7 arcs" in found.describe()


@pytest.mark.parametrize("name", TOTALS)
def test_the_other_direction_is_the_reversed_graph(name):
    graph, measure = nx.DiGraph(ARCS), getattr(sme, name)
    into, out = measure(graph, 0.2, "in"), measure(graph.reverse(), 0.2, "out")
    assert into.to_dict() == pytest.approx(out.to_dict())
    assert into.to_dict() != pytest.approx(measure(graph, 0.2, "out").to_dict())


def test_related_nodes(large):
    result = sme.related_nodes(large, "0", weighted=True)
    check_ranking(result, formulas.related(large.toarray(), result.beta), result.values)
    assert result.top(1)[0] == (1, 0, pytest.approx(0, abs=1e-4), pytest.approx(1, 1e-4))
    assert result.values[-6:].tolist() == [0] * 6


def test_communicability_of_every_edge(large):
    result = sme.communicability(large, weighted=True)
    assert sorted(map(tuple, result.pairs.tolist())) == sorted(
        zip(*sp.triu(large).coords, strict=True)
    )
    truth = formulas.exponential(large.toarray(), 1)[tuple(result.pairs.T)]
    assert np.quantile(np.abs(result.values / truth - 1), 0.95) <= 0.02


def test_communicability_is_the_slope_of_the_estrada_index():
    graph, step = nx.les_miserables_graph(), 1e-5
    found = sme.communicability(graph, [("Valjean", "Javert")], 0.05, weighted=True)
    before = sme.estrada_index(graph, 0.05, weighted=True).value
    graph["Valjean"]["Javert"]["weight"] += step
    slope = (sme.estrada_index(graph, 0.05, weighted=True).value - before) / step
    assert found.to_dict() == {("Valjean", "Javert"): pytest.approx(slope / 0.1, 1e-3)}


@pytest.mark.parametrize(
    "pairs",
    [[((0, 0), (0, 1))], nx.Graph([((0, 0), (0, 1))]).edges, pd.DataFrame([[(0, 0), (0, 1)]])],
    ids=type,
)
def test_pairs_come_in_any_container_and_labels_may_be_tuples(pairs):
    assert sme.communicability(nx.grid_2d_graph(1, 2), pairs).values == pytest.approx(
        [math.sinh(1)]
    )


def test_auto_is_a_share_of_the_growth_of_walks():
    star, arcs = nx.star_graph(9), nx.DiGraph((0, leaf) for leaf in range(1, 5))
    assert sme.subgraph_centrality(star, "auto").beta == pytest.approx(2 / 3)
    assert sme.katz_centrality(star).alpha == pytest.approx(0.85 / 3)
    assert sme.katz_centrality(arcs).alpha == pytest.approx(0.85 / 2)
    arcs.add_edge(1, 0)  # λ₁ is now 1, and the largest singular value still 2
    assert sme.total_communicability(arcs, "auto").beta == pytest.approx(2)
    assert sme.hub_centrality(arcs, "auto").beta == pytest.approx(1)
    square = sme.Graph.from_edges(list(nx.cycle_graph(4).edges), [1, 1, 1, -1])
    assert sme.balance(square, "auto").beta == pytest.approx(1)
    assert sme.natural_connectivity(square, "auto", weighted=True).beta == pytest.approx(2**0.5)


def test_natural_connectivity_keeps_its_digits_at_a_small_beta():
    graph = nx.random_regular_graph(4, 6000, seed=0)
    assert sme.natural_connectivity(graph, 1e-6).value == pytest.approx(2e-12, 0.005, 0)


def test_lists_of_graphs_and_of_beta_give_lists():
    graphs = [nx.path_graph(2), nx.complete_graph(3)]
    found = sme.total_communicability(graphs, [0.5, "auto"])
    values = [[each.values[0] for each in row] for row in found]
    np.testing.assert_allclose(values, np.exp([[0.5, 2], [1, 2]]), rtol=1e-6)
    assert [each.beta for each in sme.bipartivity(graphs[0], np.array([1, 2]))] == [1, 2]
    assert len(sme.katz_centrality(graphs[0], [0.5])) == 1
    assert sme.graph_energy([]) == []
    assert [len(each.pairs) for each in sme.communicability(graphs, iter([(0, 1)]))] == [1, 1]


def test_among_ranks_those_nodes_in_the_whole_graph(large):
    chosen = np.arange(700, 1106, 2)
    result = sme.subgraph_centrality(large, weighted=True, among=set(chosen.tolist()))
    assert result.nodes.tolist() == chosen.tolist()
    truth = formulas.exponential(large.toarray(), 1).diagonal()[chosen]
    check_ranking(result, truth - 1, np.expm1(result.log_values))


@pytest.mark.parametrize("name", [*SAMPLED, *TOTALS, "related_nodes"])
def test_among_a_column_of_the_node_table(name):
    nodes = pd.DataFrame({"Id": [1, 2, 3, 4], "kind": ["a, b", "c", "a, b", "c"]})
    options = {"node_table": nodes} | ({"node": 2} if name == "related_nodes" else {})
    graph, measure = sme.Graph.from_edges(ARCS), getattr(sme, name)
    whole, part = measure(graph, **options).to_dict(), measure(graph, among="kind=a, b", **options)
    assert part.to_dict() == pytest.approx({1: whole[1], 3: whole[3]})
    assert part.to_frame()["kind"].tolist() == ["a, b"] * 2


@pytest.mark.parametrize("name", [*ALL, "communicability"])
def test_graphs_without_edges_or_nodes(name):
    result = getattr(sme, name)(nx.empty_graph(3))
    expected = {"estrada_index": 3, "bipartivity": 1, "balance": 1}.get(name, 0)
    assert (
        result.value == pytest.approx(expected) if name in SCALARS else (result.values == 1).all()
    )
    if name in ("natural_connectivity", "bipartivity", "balance"):
        with pytest.raises(sme.InputError, match="no nodes"):
            getattr(sme, name)(nx.Graph())
    else:
        assert "0 nodes" in repr(getattr(sme, name)(nx.Graph()))


@pytest.mark.parametrize(
    ("measure", "graph", "options", "words"),
    [
        (sme.katz_centrality, nx.karate_club_graph(), {"alpha": 0.2}, "0.14"),
        (sme.katz_centrality, nx.DiGraph(ARCS), {"alpha": 1}, "0.5"),
        (sme.resolvent_centrality, nx.cycle_graph(2000), {"alpha": 0.5}, "alpha"),
        (sme.resolvent_centrality, nx.DiGraph(ARCS), {}, "hub_centrality, katz_centrality"),
        (sme.bipartivity, sme.Graph.from_edges([(0, 1, -1)]), {"weighted": True}, "balance"),
        (sme.bipartivity, nx.Graph([(0, 1, {"sign": -1})]), {"weight": "sign"}, "balance"),
    ],
)
def test_the_fix_of_a_refusal_works(measure, graph, options, words):
    with pytest.raises(sme.InputError, match=words) as refusal:
        measure(graph, **options)
    assert measure(graph, **options | refusal.value.fixes[0].options).graph.nodes


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda graph: sme.related_nodes(graph, "z"), "no node 'z'"),
        (lambda graph: sme.related_nodes(graph), "needs node="),
        (lambda graph: sme.communicability(graph, [(0, 9)]), "no node 9"),
        (lambda graph: sme.communicability(graph, [(0, 1, 2)] * 2), "two nodes"),
        (lambda graph: sme.katz_centrality(graph, among=[9]), "no node 9"),
        (lambda graph: sme.katz_centrality(graph, among=np.arange(3) > 1), "not a mask"),
        (lambda graph: sme.apply(graph, np.exp, [1, 10**400, 1]), "finite"),
        (lambda graph: sme.trace(graph, np.exp, function="log"), "twice"),
        (lambda graph: sme.katz_centrality(graph, [0.1, -1]), "greater than"),
    ],
)
def test_bad_input_names_the_cause(call, words):
    with pytest.raises(sme.InputError, match=words):
        call(nx.path_graph(3))


@needs_data
def test_real_arcs():
    matrix = sp.csr_array(sp.load_npz(SHARED / "directed" / "wiki-Vote.npz"), dtype=float)
    truth = expm_multiply(matrix.T / 4, np.ones(matrix.shape[0]))
    np.testing.assert_allclose(sme.total_communicability(matrix, 0.25, "in").values, truth, 1e-6)
    katz = sme.katz_centrality(matrix)
    np.testing.assert_allclose(katz.values - katz.alpha * matrix.T @ katz.values, 1, 1e-3)


@needs_data
@pytest.mark.parametrize("name", ["subgraph_centrality", "natural_connectivity"])
def test_real_connectomes(name):
    stack = np.load(SHARED / "weighted" / "connectomes.npz")["matrices"]
    first = check(name, sp.csr_array(stack[0]), matrix="normalized_adjacency")
    cohort = getattr(sme, name)(stack, weighted=True, matrix="normalized_adjacency")
    assert len(cohort) == len(stack)
    pd.testing.assert_frame_equal(cohort[0].to_frame(), first.to_frame())


def test_balance_is_1_without_signs_and_asks_where_they_may_be(tmp_path):
    (plain := tmp_path / "plain.csv").write_text("from,to\na,b\nb,c\nc,a\n")
    (signed := tmp_path / "signed.csv").write_text("from,to,vote\na,b,1\nb,c,1\nc,a,-1\n")
    assert sme.balance(plain).value == 1
    with pytest.raises(sme.InputError) as refusal:
        sme.balance(signed)
    assert [fix.ask for fix in refusal.value.fixes] == [["weight"]]
    assert sme.balance(signed, weight="vote").value == pytest.approx(0.6858, abs=1e-4)


def test_a_balance_below_float64_keeps_its_logarithm():
    triangle = sme.Graph.from_edges(
        [(0, 1, 1), (1, 2, 1), (2, 0, -1)]
    )  # 1, 1, −2 against 2, −1, −1
    found = sme.balance(triangle, 1000)
    assert found.log_value == pytest.approx(np.log(2) - 1000, abs=1e-6)
    assert "-999.3069" in repr(found)


@pytest.mark.parametrize("share", [1e-9, 0.85, 0.9999])
def test_katz_on_a_larger_graph_from_a_tiny_alpha_to_the_pole(share):
    matrix = adjacency(nx.barabasi_albert_graph(3000, 2, seed=0))
    alpha = share / sme.spectral_radius(matrix).value
    system = sp.csc_array(sp.eye_array(3000) - alpha * matrix)
    truth, found = spsolve(system, np.ones(3000)), sme.katz_centrality(matrix, alpha)
    assert np.abs(found.values / truth - 1).max() <= found.error <= 1e-6
    assert found.order(5).tolist() == np.argsort(-truth)[:5].tolist()
    with pytest.raises(sme.InputError, match="alpha"):
        sme.katz_centrality(matrix, 1.001 * alpha / share)

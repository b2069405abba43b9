import math
import os
import subprocess
import sys

import networkx as nx
import numpy as np
import pytest

from sme.measures import registry
from sme.networkx import describe

THEIR_TESTS = (
    "networkx.algorithms.centrality.tests.test_subgraph",
    "networkx.algorithms.centrality.tests.test_katz_centrality",
    "networkx.algorithms.tests.test_communicability",
)
FUNCTIONS = nx.subgraph_centrality, nx.subgraph_centrality_exp, nx.estrada_index


def awkward():
    graph = nx.karate_club_graph()
    graph.add_nodes_from(["alone", (0, 1), np.int64(77)])
    graph.add_weighted_edges_from([(0, 0, 3), (0, "zero", 0), (1, 1, 0.0), (2, "minus", -2)])
    graph.add_edge(2, "text", weight="0")
    return graph


def test_networkx_passes_its_own_tests_on_this_backend(tmp_path):
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "--pyargs", *THEIR_TESTS],
        env=os.environ | {"NETWORKX_TEST_BACKEND": "sme", "NETWORKX_FALLBACK_TO_NX": "True"},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout
    assert "xfail" not in done.stdout


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize("graph", [awkward(), nx.Graph(), nx.empty_graph(1)], ids=len)
def test_values_are_those_of_networkx(function, graph):
    found = function(graph, backend="sme")
    assert found == pytest.approx(function(graph), rel=1e-9)
    values = found.values() if isinstance(found, dict) else [found]
    assert all(type(value) is float for value in values)


@pytest.mark.parametrize("function", FUNCTIONS[:2])
def test_normalized_values_do_not_overflow(function):
    expected = nx.subgraph_centrality(awkward())
    largest = np.linalg.eigvalsh(nx.to_numpy_array(awkward()) != 0)[-1]
    found = function(awkward(), normalized=True, backend="sme")
    assert found == pytest.approx(
        {node: x / math.exp(largest) for node, x in expected.items()}, 1e-9
    )
    assert function(nx.complete_graph(720), normalized=True, backend="sme")[0] == pytest.approx(
        1 / 720, 1e-4
    )


def test_a_large_graph_keeps_the_stated_accuracy():
    graph = nx.barabasi_albert_graph(900, 2, seed=0)
    exact = np.array(list(nx.subgraph_centrality(graph).values()))
    found = np.array(list(nx.subgraph_centrality(graph, backend="sme").values()))
    assert np.quantile(np.abs(found / exact - 1), 0.95) <= 0.02
    top = np.argsort(-exact)[:90]
    np.testing.assert_allclose(found[top], exact[top], rtol=1e-4)
    assert nx.estrada_index(graph, backend="sme") == pytest.approx(exact.sum(), rel=0.005)


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize("kind", [nx.DiGraph, nx.MultiGraph])
def test_what_networkx_refuses_is_refused(function, kind):
    with pytest.raises(nx.NetworkXNotImplemented):
        function(kind([(0, 1), (1, 0)]), backend="sme")


@pytest.mark.filterwarnings("error")
def test_a_changed_weight_is_seen_and_options_pass_through():
    graph = nx.Graph([(0, 1)])
    assert nx.subgraph_centrality(graph, backend="sme", beta=2)[0] == pytest.approx(math.cosh(2))
    graph[0][1]["weight"] = 0
    assert nx.subgraph_centrality(graph, backend="sme") == {0: 1, 1: 1}


def test_importing_networkx_loads_little():
    script = "import sys, networkx; assert not {'numpy', 'pydantic'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
    assert "sme" in nx.subgraph_centrality.__doc__


def test_networkx_is_told_of_the_registrys_functions():
    declared = {name for measure in registry.every() for name in measure.networkx}
    assert declared == describe()["functions"].keys()
    assert all("sme" in getattr(nx, name).backends for name in declared)


@pytest.mark.parametrize("function", [nx.katz_centrality, nx.katz_centrality_numpy])
@pytest.mark.parametrize("normalized", [True, False])
@pytest.mark.parametrize("weight", [None, "cost"])
def test_katz_with_arcs_weights_and_a_personal_beta(function, normalized, weight):
    graph = nx.DiGraph(nx.scale_free_graph(60, seed=0))
    nx.set_edge_attributes(graph, {edge: sum(edge) % 3 for edge in [*graph.edges][::2]}, "cost")
    options = {
        "beta": {node: node % 4 for node in graph},
        "normalized": normalized,
        "weight": weight,
    }
    expected = nx.katz_centrality_numpy(graph, 0.05, **options)
    assert function(graph, 0.05, backend="sme", **options) == pytest.approx(expected, 1e-7)


def test_katz_past_the_largest_alpha_fails_as_in_networkx_or_is_declined():
    with pytest.raises(nx.PowerIterationFailedConvergence):
        nx.katz_centrality(nx.complete_graph(20), backend="sme")
    with pytest.raises(NotImplementedError):
        nx.katz_centrality_numpy(nx.complete_graph(20), backend="sme")


@pytest.mark.parametrize("function", [nx.communicability, nx.communicability_exp])
@pytest.mark.parametrize("graph", [awkward(), nx.Graph(), nx.empty_graph(1)], ids=len)
def test_communicability_of_all_pairs(function, graph):
    expected = nx.communicability_exp(graph) if graph else {}
    found = function(graph, backend="sme")
    assert found == {node: pytest.approx(row, 1e-8) for node, row in expected.items()}

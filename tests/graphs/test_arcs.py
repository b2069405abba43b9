"""Directions, signs, and matrices whose entries matter."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from sme.errors import InputError
from sme.graphs import Graph, GraphOptions, NegativeWeightError, OneWayError, as_graph
from sme.graphs.symmetric import as_symmetric, graph_matrix

DEFAULTS, WEIGHTED = GraphOptions(), GraphOptions(weighted=True)
ROWS = st.lists(
    st.tuples(st.integers(0, 3), st.integers(0, 3), st.integers(-2, 3), st.booleans()),
    min_size=1,
    max_size=10,
)


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(rows=ROWS)
def test_arcs_among_edges_agree_with_a_dense_count(read, rows):
    lines = [f"{u},{v},{w},{'Directed' if is_arc else 'Undirected'}" for u, v, w, is_arc in rows]
    graph = read("\n".join(["Source,Target,Weight,Type", "9,8,1,Directed", *lines]))
    sums = np.zeros((10, 10))
    for u, v, weight, is_arc in [(9, 8, 1, True), *rows]:
        sums[([u], [v]) if is_arc else ([u, v], [v, u])] += weight
    found = graph.matrix(GraphOptions(weighted=True, duplicates="sum"), arcs=True, signed=True)
    order = graph.nodes.astype(int)
    np.testing.assert_array_equal(found.toarray(), sums[np.ix_(order, order)])
    assert found.data.all()


def test_an_unmarked_list_has_arcs_on_request(read):
    graph, directed = read("a b\nb a\nb c\n"), GraphOptions(directed=True)
    assert graph.matrix(DEFAULTS, arcs=True) is graph.matrix(DEFAULTS)
    assert graph.matrix(directed, arcs=True).toarray().tolist() == [[0, 1, 0], [1, 0, 1], [0, 0, 0]]
    assert str(graph.summary(directed, arcs=True)).startswith("3 nodes, 3 arcs")
    assert graph.is_symmetric(DEFAULTS)
    assert not graph.is_symmetric(directed)
    with pytest.raises(OneWayError, match=r"\('b', 'c'\).*Leave out directed=True"):
        graph.matrix(directed)


def test_a_graph_remembers_how_it_was_read(read):
    assert read("a b\n", directed=True).is_directed
    graph = read("% asym\na b\n", undirected=True)
    assert graph.matrix(DEFAULTS, arcs=True).nnz == 2
    assert graph.matrix(GraphOptions(directed=True), arcs=True).nnz == 1
    assert graph.id != read("% asym\na b\n").id != read("% asym\nb a\n").id


def test_a_graph_that_declares_itself_undirected_has_both_arcs():
    graph = as_graph(nx.path_graph(3), DEFAULTS)
    assert graph.matrix(GraphOptions(directed=True), arcs=True) is graph.matrix(DEFAULTS)


def test_negative_weights_are_kept_for_those_who_take_them():
    graph = Graph.from_edges([("a", "b", -2), ("b", "c", 3)])
    assert graph.matrix(WEIGHTED, signed=True).data.tolist() == [-2, -2, 3, 3]
    assert graph.matrix(DEFAULTS).data.tolist() == [1] * 4
    with pytest.raises(NegativeWeightError, match=r"\('a', 'b'\): the weight -2 is negative"):
        graph.matrix(WEIGHTED)


@pytest.mark.parametrize("options", [DEFAULTS, GraphOptions(weighted=True, duplicates="sum")])
def test_the_same_choices_give_the_same_object(options):
    graph = Graph.from_edges([(1, 2, 5), (2, 1, 6), (2, 3, 0)])
    assert graph.matrix(options) is graph.matrix(options)


def test_a_tidy_matrix_is_not_copied():
    source = sparse.csr_array(nx.to_numpy_array(nx.karate_club_graph()))
    matrix = as_graph(source, WEIGHTED).matrix(WEIGHTED)
    assert matrix is not source
    assert np.shares_memory(matrix.data, source.data)
    assert np.shares_memory(matrix.indices, source.indices)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("container", [np.asarray, sparse.coo_array, pd.DataFrame, nx.DiGraph])
def test_asymmetry_at_the_level_of_rounding_is_symmetry(container, dtype):
    exact = np.abs(np.corrcoef(np.random.default_rng(0).random((8, 20)))).astype(dtype)
    dense = np.where(np.tri(8, dtype=bool), exact, np.nextafter(exact, 1))
    matrix = as_graph(container(dense), WEIGHTED).matrix(WEIGHTED)
    assert (matrix != matrix.T).nnz == 0
    np.testing.assert_allclose(matrix.toarray(), exact, rtol=4 * np.finfo(dtype).eps)


@pytest.mark.parametrize("values", [[1], [1, 2, -3], [0.1, 1e-20]])
def test_large_matrices_get_the_verdict_of_small_ones(monkeypatch, values):
    rng, verdicts = np.random.default_rng(0), set()
    for _ in range(200):
        dense = np.triu(rng.choice([0.0, *values], (5, 5)))
        dense += np.triu(dense, 1).T
        for row, column in rng.integers(5, size=(rng.integers(3), 2)):
            dense[row, column] = rng.choice([0, *values, np.nextafter(dense[column, row], 9)])
        small = as_graph(dense, WEIGHTED).summary(WEIGHTED, arcs=True)
        with monkeypatch.context() as patch:
            patch.setattr("sme.graphs.merging.MANY_ENTRIES", 0)
            assert as_graph(dense, WEIGHTED).summary(WEIGHTED, arcs=True) == small
        verdicts.add(small.directed)
    assert verdicts == {True, False}


@pytest.mark.parametrize("weight", [1e-9, 1e-3, 1])
def test_a_light_arc_beside_heavy_edges_still_goes_one_way(weight):
    dense = np.zeros((4, 4))
    dense[0, 1] = dense[1, 0] = 1e13
    dense[2, 3] = weight
    assert as_graph(dense, DEFAULTS).is_directed


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array, pd.DataFrame])
def test_a_matrix_never_loses_its_entries_in_silence(container):
    laplacian = nx.laplacian_matrix(nx.path_graph(5)).toarray()
    with pytest.raises(InputError) as refusal:
        as_graph(container(laplacian), DEFAULTS).matrix(DEFAULTS)
    assert [fix.options for fix in refusal.value.fixes] == [{"weighted": True}, {"weighted": False}]
    np.testing.assert_array_equal(as_symmetric(container(laplacian), DEFAULTS).toarray(), laplacian)


def test_the_normalized_adjacency_matrix():
    dense = np.array([[0, -2.0, 1, 0], [0, 0, 3, 0], [4, 0, 0, 0], [0, 0, 0, 0]])
    outs, ins = (np.maximum(np.abs(dense).sum(axis), 1) for axis in (1, 0))
    found = graph_matrix(sparse.csr_array(dense), "normalized_adjacency")
    np.testing.assert_allclose(found.toarray(), dense / np.sqrt(np.outer(outs, ins)))


def test_a_number_and_its_text_find_each_other(read):
    assert read("a 7\n").positions([7, "7", "a"]).tolist() == [1, 1, 0]
    assert Graph.from_edges([(7, (0, 1))]).positions(["7", "(0, 1)"]).tolist() == [0, 1]
    assert Graph.from_edges([(7, "7")]).positions(["7", 7]).tolist() == [1, 0]
    with pytest.raises(InputError, match="no node 2"):
        read("0 1\n").positions(np.array([1, 2]))

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sme.errors import InputError
from sme.graphs import Graph, GraphOptions
from sme.graphs.edges import Edges
from sme.graphs.merging import merge_arcs


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(rows=st.lists(st.tuples(*[st.integers(0, 4)] * 3), min_size=1, max_size=12))
def test_merging_agrees_with_a_dense_count(rows):
    table = np.array(rows)
    graph = Graph.from_edges(table[:, :2], table[:, 2])
    assert graph.nodes.tolist() == sorted(set(table[:, :2].ravel()))
    ones, sums, largest = np.zeros((3, 5, 5))
    for u, v, weight in rows:
        place = [u, v], [v, u]
        ones[place] = 1
        sums[place] += weight
        largest[place] = np.maximum(largest[place], weight)
    for duplicates, expected in (None, ones), ("sum", sums), ("max", largest):
        matrix = graph.matrix(GraphOptions(weighted=bool(duplicates), duplicates=duplicates))
        assert matrix.data.all()
        np.testing.assert_array_equal(matrix.toarray(), expected[np.ix_(graph.nodes, graph.nodes)])
    assert graph.num_edges == np.triu(ones, 1).sum()


def test_weights_follow_their_edges_where_a_key_fills_its_bits():
    size, count = 2**23, 2**18
    ends = np.random.default_rng(0).integers(size, size=(count, 2))
    for rows in count - 1, count:  # the last that packs, and the first that does not
        merged = merge_arcs(Edges("", np.broadcast_to(0, size), ends[:rows], ends[:rows, 1] + 0.5))
        np.testing.assert_array_equal(merged.largest.data, merged.largest.indices + 0.5)


def test_repeats_count_once_unless_their_weights_differ(edges):
    assert edges(Graph.from_edges([(1, 2, 5), (2, 1, 5)]), weighted=True) == {(1, 2): 5}
    with pytest.raises(InputError, match=r"edge \(1, 2\).*duplicates="):
        edges(Graph.from_edges([(1, 2, 5), (2, 1, 6)]), weighted=True)


@pytest.mark.parametrize(
    "weight", [np.nan, np.inf, -1, "3", None, 10**400], ids=lambda x: str(x)[:5]
)
def test_a_bad_weight_names_its_edge(edges, weight):
    graph = Graph.from_edges([("a", "b"), ("b", "c")], [2, weight])
    assert graph.adjacency.data.tolist() == [1] * 4
    with pytest.raises(InputError, match=r"edge \('b', 'c'\)"):
        edges(graph, weighted=True)


def test_the_summary_says_what_was_read():
    graph = Graph.from_edges([(1, 2, 5), (2, 1, 5), (2, 2, 0)])
    summary = "2 nodes, 1 edge, 1 loop, 1 merged repeat"
    assert str(graph.summary(GraphOptions())) == f"{summary}; weights not used"
    assert str(graph.summary(GraphOptions(weighted=True))) == summary
    assert repr(Graph.from_edges([])) == "<Graph: 0 nodes, 0 edges>"


@pytest.mark.parametrize("pair", [((0, 1), (1, 0)), (1, "1"), (1, 10**30), ("a", "b")])
def test_labels_are_the_callers_own(pair):
    assert Graph.from_edges([pair]).nodes.tolist() == list(pair)


def test_graphs_that_can_give_different_results_have_different_ids():
    weights = [3], [2, 3], [1, 3], [3, 3], [1], ["x"], [1, 1]
    ids = [Graph.from_edges([("a", "b")] * len(listed), listed).id for listed in weights]
    assert len(set(ids)) == len(ids)


def test_data_frames(edges):
    frame = pd.DataFrame({"weight": [2], "km": [3], "Target": ["b"], "Source": [1]})
    assert edges(Graph.from_edges(frame), weighted=True) == {(1, "b"): 2}
    assert edges(Graph.from_edges(frame, "km"), weighted=True) == {(1, "b"): 3}


@pytest.mark.parametrize(
    ("pairs", "weights", "message"),
    [
        (np.zeros((2, 5), dtype=int), None, "Transpose"),
        ([(1, 2)], [1, 2], "one each"),
        ([(1, None)], None, "None or NaN"),
        (pd.DataFrame({"u": [1], "v": [pd.NA]}), None, "None or NaN"),
        ([([1], 2)], None, "hashable"),
        (5, None, "list of pairs"),
    ],
)
def test_refusals_name_the_cause(pairs, weights, message):
    with pytest.raises(InputError, match=message):
        Graph.from_edges(pairs, weights)

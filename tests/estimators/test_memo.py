import weakref

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp

import sme
from sme.core import memo


def test_what_is_remembered_dies_with_its_matrix():
    matrix = sp.eye_array(3, format="csr")
    kept = weakref.ref(memo.remembered(matrix, "key", lambda: np.ones(3)))
    assert memo.remembered(matrix, "key", pytest.fail) is kept()
    del matrix
    assert kept() is None


def test_the_oldest_gives_way_to_the_bound(monkeypatch):
    monkeypatch.setattr(memo, "MAX_BYTES", 2000)
    matrix = sp.eye_array(3, format="csr")
    kept = [weakref.ref(memo.remembered(matrix, key, lambda: np.ones(100))) for key in range(3)]
    assert [each() is None for each in kept] == [True, False, False]


def test_a_graph_gives_the_same_whatever_it_was_asked_before():
    edges = list(nx.barabasi_albert_graph(6000, 2, 0).edges)
    used = sme.Graph.from_edges(edges)
    for beta in 3, 0.1, 1, 3:
        again, fresh = (
            sme.subgraph_centrality(g, beta) for g in (used, sme.Graph.from_edges(edges))
        )
        np.testing.assert_array_equal(again.log_values, fresh.log_values)


def test_a_matrix_that_the_caller_changes_is_read_again():
    matrix = nx.to_scipy_sparse_array(nx.path_graph(2), dtype=float)
    assert sme.trace(matrix, np.square).value == pytest.approx(2)
    matrix.data *= 3
    assert sme.trace(matrix, np.square).value == pytest.approx(18)

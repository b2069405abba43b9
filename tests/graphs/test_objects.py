from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from sme.errors import InputError, LimitError
from sme.graphs import GraphOptions, as_graph

DEFAULTS = GraphOptions()
ARC = np.array([[0, 2], [0, 0]])


class Tensor(np.ndarray):
    """The methods of a torch tensor that a PyG Data needs."""

    detach = cpu = double = lambda self: self


def data(edge_index, **attributes):
    tensors = {name: np.array(value).view(Tensor) for name, value in attributes.items()}
    return SimpleNamespace(edge_index=np.array(edge_index).view(Tensor), num_nodes=2, **tensors)


@pytest.mark.parametrize(
    "convert",
    [np.asarray, sparse.csr_matrix, sparse.coo_array, sparse.lil_array, nx.Graph, nx.DiGraph],
)
def test_every_form_of_the_karate_club_agrees(convert):
    dense = nx.to_numpy_array(nx.karate_club_graph())
    graph = as_graph(convert(dense), DEFAULTS)
    assert str(graph.summary(DEFAULTS)) == "34 nodes, 78 edges; weights not used"
    np.testing.assert_array_equal(graph.adjacency.toarray(), dense)
    np.testing.assert_array_equal(graph.matrix(DEFAULTS).toarray(), dense > 0)


@pytest.mark.parametrize(
    "source", [ARC, nx.DiGraph(ARC), data([[0], [1]], edge_weight=[2])], ids=type
)
def test_one_way_arcs_need_consent(edges, source):
    with pytest.raises(InputError, match="undirected=True"):
        as_graph(source, DEFAULTS)
    assert edges(as_graph(source, GraphOptions(undirected=True)), weighted=True) == {(0, 1): 2}


def test_arcs_that_differ_only_in_weight_are_repeats(edges):
    graph = as_graph(np.array([[0, 2], [3, 0]]), DEFAULTS)
    assert edges(graph, weighted=True, duplicates="sum") == {(0, 1): 5}


def test_networkx_keeps_its_order_and_its_default_weight(edges):
    source = nx.MultiGraph()
    source.add_node("alone")
    source.add_edges_from([((0, 1), 2, {"km": 4}), ((0, 1), 2)])
    graph = as_graph(source, GraphOptions(weight="km"))
    assert graph.nodes.tolist() == ["alone", (0, 1), 2]
    assert edges(graph, weighted=True, duplicates="sum") == {((0, 1), 2): 5}


def test_a_matrix_is_tidied_without_being_changed(edges):
    source = sparse.csr_array(([1.0, 0, 1, 2], [1, 0, 1, 0], [0, 3, 4]))
    assert edges(as_graph(source, DEFAULTS), weighted=True) == {(0, 1): 2}
    assert (source.data.tolist(), source.indices.tolist()) == ([1, 0, 1, 2], [1, 0, 1, 0])


def test_a_rectangular_matrix_is_bipartite(edges):
    assert edges(as_graph(sparse.csr_array([[1, 0, 1]]), DEFAULTS)) == {(0, 1): 1, (0, 3): 1}


def test_torch_tensors(edges):
    torch = pytest.importorskip("torch")
    source = torch.tensor(ARC + ARC.T).to_sparse_csr()
    assert edges(as_graph(source, DEFAULTS), weighted=True) == {(0, 1): 2}


@pytest.mark.parametrize(
    ("source", "error", "message"),
    [
        ([(0, 1)], InputError, "from_edges"),
        (np.zeros((5, 2)), InputError, "from_edges"),
        (np.array([["a"]]), InputError, "numbers"),
        (data([[0], [2]]), InputError, "range"),
        (sparse.coo_array((10**10, 10**10)), LimitError, "limit"),
    ],
)
def test_refusals_name_the_cause(source, error, message):
    with pytest.raises(error, match=message):
        as_graph(source, DEFAULTS)

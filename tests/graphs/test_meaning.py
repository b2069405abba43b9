"""What is read reaches the measures as it was meant, through each way in."""

import io

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.linalg import expm

import sme
from sme.graphs import GraphOptions, read_graph
from tests.processes import serving
from tests.truth import SHARED

WEIGHTED = SHARED / "weighted"
needs_data = pytest.mark.skipif(not WEIGHTED.exists(), reason="needs the shared data")
HOST = {"device": "scipy"}


@pytest.fixture(scope="module")
def normalized():
    """Its asymmetry is 6e-17."""
    weights = np.load(WEIGHTED / "connectomes.npz")["matrices"][0]
    scale = np.diag(weights.sum(0) ** -0.5)
    return scale @ weights @ scale


@needs_data
def test_a_connectome_keeps_its_weights(normalized, tmp_path):
    exact = expm(normalized)
    np.savetxt(path := tmp_path / "connectome.txt", normalized)
    for matrix in normalized, pd.DataFrame(normalized), path:
        with pytest.raises(sme.InputError, match="weighted=True"):
            sme.estrada_index(matrix)
        assert sme.trace(matrix, np.exp, **HOST).value == pytest.approx(np.trace(exact))
        values = sme.subgraph_centrality(matrix, weighted=True, **HOST).values
        np.testing.assert_allclose(values, np.diag(exact))


@needs_data
def test_a_signed_matrix_keeps_its_signs():
    path = WEIGHTED / "bitcoin-otc-signs.npz"
    with pytest.raises(sme.InputError, match="weighted=True"):
        sme.estrada_index(path)
    signs = read_graph(path).matrix(GraphOptions(weighted=True), signed=True)
    assert (signs != sparse.load_npz(path)).nnz == 0
    exact = np.exp(np.linalg.eigvalsh((part := signs[:300, :300]).toarray())).sum()
    assert sme.estrada_index(part, weighted=True, **HOST).value == pytest.approx(exact)


def test_a_laplacian_in_a_file_is_that_laplacian(tmp_path):
    laplacian = nx.laplacian_matrix(nx.karate_club_graph(), weight=None)
    sparse.save_npz(path := tmp_path / "laplacian.npz", laplacian)
    heat = sme.trace(path, sme.functions.heat(1), **HOST).value
    assert heat == pytest.approx(np.trace(expm(-laplacian.toarray())))


def test_correlation_matrices_are_asked_about_and_then_differ():
    rng = np.random.default_rng(0)
    matrices = [np.abs(np.corrcoef(rng.normal(size=(12, 20)))) for _ in range(4)]
    with pytest.raises(sme.InputError, match="weighted=True"):
        sme.spectral_distances(matrices, **HOST)
    assert np.count_nonzero(sme.spectral_distances(matrices, weighted=True, **HOST)) == 12


def test_a_label_is_never_taken_for_a_row():
    graph = nx.Graph([(2, 0), (0, 1), (1, 3)])
    with pytest.raises(sme.InputError, match="by="):
        sme.entries(graph, np.exp, [(0, 1)])


def test_row_i_is_node_i(tmp_path):
    (path := tmp_path / "edges.csv").write_text("2,0\n2,1\n2,3\n")
    returns = sme.random_walk_returns(path, 2, **HOST)
    assert returns[:, -1] == pytest.approx([1 / 3, 1 / 3, 1, 1 / 3])


def test_a_stored_graph_keeps_its_arcs_sides_and_node_table(tmp_path):
    files = {
        "file": ("edges.csv", io.BytesIO(b"drug,gene\n1,1\n1,2\n2,2\n")),
        "node_table": ("nodes.csv", io.BytesIO(b"Id,Label,type\nleft:1,aspirin,pill\n")),
    }
    with serving(tmp_path) as server:
        query = {"bipartite": True, "header": True}
        graph = server.http.post("/v1/graphs", params=query, files=files).json()
        assert (graph["nodes"], graph["source"], graph["keeps_arcs"]) == (4, "drug", True)
        query = {"graph": graph["id"], "among": "side=left", "directed": True, "wait": 50}
        query |= {"alpha": 0.5, "direction": "out", **HOST}
        ranking = server.http.post("/v1/katz-centrality", params=query).json()["ranking"]
    found = [(row["node"], row["value"], row["attributes"]["type"]) for row in ranking]
    assert found == [("aspirin", pytest.approx(2), "pill"), ("left:2", pytest.approx(1.5), None)]

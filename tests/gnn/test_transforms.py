import pickle
import re
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
import torch
import torch_geometric.transforms as pyg
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import expm
from torch_geometric import EdgeIndex
from torch_geometric.data import Batch, Data, HeteroData

import sme
from bench.families import power_law
from sme.gnn.transforms import AddCommunicability, AddRandomWalkPE, AddSubgraphCentrality
from sme.measures.features import node_features, random_walk_returns
from tests.truth import adjacency
from tests.walk_truth import exact_returns, row_errors


def as_data(matrix, weighted=False, **attributes):
    entries = sp.coo_array(adjacency(matrix) if isinstance(matrix, nx.Graph) else matrix)
    weights = torch.tensor(entries.data) if weighted else None
    ends = torch.tensor(np.array(entries.coords)).long()
    return Data(edge_index=ends, edge_weight=weights, num_nodes=entries.shape[0], **attributes)


def encode(data, walk_length=16, **options):
    return AddRandomWalkPE(walk_length, **options)(data).random_walk_pe.numpy()


def random_arcs(size, degree):
    return sp.random_array((size, size), density=degree / size, format="csr", rng=size)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("size", [1, 30, 300, 301, 513])
def test_it_matches_pyg(size, directed):
    data = as_data(nx.gnm_random_graph(size, 2 * size, seed=size, directed=directed))
    ours, theirs = AddRandomWalkPE(9)(data), pyg.AddRandomWalkPE(9)(data)
    torch.testing.assert_close(ours.random_walk_pe, theirs.random_walk_pe, rtol=1e-5, atol=0)
    assert "random_walk_pe" not in data


@settings(max_examples=50)
@given(
    st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6), st.sampled_from([0, 0.01, 1, 7.5]))),
    st.sampled_from([7, 350]),
)
def test_steps_follow_the_weights_of_arcs_loops_and_repeats(arcs, size):
    table = np.array(arcs).reshape(-1, 3)
    ends, weights = table[:, :2].T.astype(int), table[:, 2]
    data = Data(edge_index=torch.tensor(ends), edge_weight=torch.tensor(weights), num_nodes=size)
    matrix = sp.csr_array((weights, tuple(ends)), shape=(size, size))
    assert_allclose(encode(data, 6), exact_returns(matrix, 6), rtol=2e-6)


def test_small_weights_still_give_probabilities():
    data = as_data(adjacency(nx.complete_graph(3)) / 4, weighted=True)
    assert_allclose(encode(data, 4), [[0, 0.5, 0.25, 0.375]] * 3)


@pytest.mark.parametrize(("size", "degree"), [(600, 300), (2500, 3)])
def test_weighted_directed_graphs_on_the_device(size, degree, layout):
    matrix, nodes = random_arcs(size, degree), np.arange(64)
    found = encode(as_data(matrix, weighted=True), 7)[nodes]
    assert_allclose(found, exact_returns(matrix, 7, nodes), rtol=1e-5)


def test_a_large_directed_graph_is_sampled(prefer_sampling):
    mutual = sp.triu(power_law(8000, 24_000))
    matrix = sp.csr_array((mutual + mutual.T + random_arcs(8000, 1)).astype(bool), dtype=float)
    nodes = np.arange(256)
    errors = row_errors(encode(as_data(matrix))[nodes], exact_returns(matrix, nodes=nodes))
    assert 1e-4 < np.quantile(errors, 0.95) <= 0.02


def test_walks_that_hardly_ever_return_meet_the_tolerance_or_are_refused(monkeypatch):
    ring = sp.eye_array(34_000, k=1) + sp.eye_array(34_000, k=-33_999)
    matrix, nodes = sp.csr_array(ring + random_arcs(34_000, 1)), np.arange(512)
    data = as_data(matrix, weighted=True)
    errors = row_errors(encode(data, 3)[nodes], exact_returns(matrix, 3, nodes))
    assert np.quantile(errors, 0.95) <= 0.02
    monkeypatch.setattr("sme.estimators.features.powers.MAX_COST", 1e9)
    with pytest.raises(sme.LimitError, match="return too seldom"):
        encode(as_data(random_arcs(40_000, 5)), 12)


def test_a_walk_returns_only_after_a_multiple_of_the_period():
    rng = np.random.default_rng(0)
    sources = np.arange(9000).repeat(2)
    targets = (sources + 1 + 3 * rng.integers(-2, 2, len(sources))) % 9000
    found = encode(Data(edge_index=torch.tensor(np.array([sources, targets])), num_nodes=9000))
    assert found.any(axis=0).nonzero()[0].tolist() == [2, 5, 8, 11, 14]


def test_a_large_undirected_graph_gets_the_librarys_values():
    matrix = power_law(9000, 30_000)
    assert_allclose(encode(as_data(matrix), seed=3), random_walk_returns(matrix, seed=3), atol=1e-7)


@pytest.mark.parametrize("x", [None, torch.ones(5), torch.ones(5, 2).double()])
def test_without_a_name_the_columns_join_x_as_in_pyg(x):
    data = as_data(nx.cycle_graph(5), x=x)
    ours, theirs = AddRandomWalkPE(3, None)(data), pyg.AddRandomWalkPE(3, None)(data)
    torch.testing.assert_close(ours.x, theirs.x)


def test_integer_features_do_not_round_the_columns_away():
    data = as_data(nx.cycle_graph(5), x=torch.full((5, 1), 7))
    assert AddRandomWalkPE(2, None)(data).x[0].tolist() == [7, 0, 0.5]


GRAPHS = [nx.karate_club_graph(), nx.lollipop_graph(90, 30), nx.empty_graph(3), nx.path_graph(600)]


def test_centrality_is_the_librarys_for_each_graph_and_for_their_batch():
    graphs, transform = list(map(as_data, GRAPHS)), AddSubgraphCentrality()
    expected = np.vstack(node_features(GRAPHS, "centrality"))
    assert_allclose(torch.cat([transform(g).subgraph_centrality for g in graphs]), expected, 1e-4)
    assert_allclose(transform(Batch.from_data_list(graphs)).subgraph_centrality, expected, 1e-4)


@pytest.mark.parametrize("attr_name", ["new", None])
def test_an_unrelated_component_changes_no_feature(attr_name):
    alone = as_data(nx.cycle_graph(6), x=torch.ones(6, 1))
    x = torch.cat([alone.x, torch.full((20, 1), 9.0)])
    joined = as_data(nx.disjoint_union(nx.cycle_graph(6), nx.complete_graph(20)), x=x)
    one, other = (AddSubgraphCentrality(1, attr_name)(g)[attr_name or "x"] for g in (alone, joined))
    assert_allclose(other[:6], one, rtol=1e-6)
    assert_allclose([one[0, -1], node_features(joined, "centrality", beta=1)[0, 0]], 0.452, 1e-3)


@pytest.mark.parametrize("weights", [None, torch.tensor([1.0, 2, 3, 3, 5, 5, 4])])
def test_the_library_walks_a_doubled_edge_as_the_transform_does(weights):
    ends = torch.tensor([[0, 0, 1, 1, 1, 2, 2], [1, 1, 0, 0, 2, 1, 2]])
    data = Data(edge_index=ends, edge_weight=weights, num_nodes=3)
    assert_allclose(random_walk_returns(data, 4), encode(data, 4), rtol=1e-6)
    assert random_walk_returns(data, 2, weighted=False)[0, 1] == pytest.approx(2 / 3)
    [every, _] = node_features([data, GRAPHS[0]], ["heat", "centrality", "random_walk"])
    assert_allclose(every[:, 3:6], AddSubgraphCentrality()(data).subgraph_centrality, rtol=1e-6)
    assert_allclose(every[:, 6:], encode(data), rtol=1e-6)


@pytest.mark.parametrize(
    "transform", [AddRandomWalkPE(4, "new"), AddSubgraphCentrality(None, "new", undirected=True)]
)
def test_types_get_the_features_of_the_one_graph(typed, transform):
    found, whole = transform(typed), transform(typed.to_homogeneous())
    torch.testing.assert_close(torch.cat([store.new for store in found.node_stores]), whole.new)
    assert "new" not in typed["user"]


def closeness(matrix, beta, pairs):
    whole = expm(beta * matrix)
    with np.errstate(divide="ignore"):
        cosines = whole[tuple(pairs)] / np.sqrt(whole.diagonal()[pairs].prod(axis=0))
        return 1 / (1 - np.log(cosines))


@pytest.mark.parametrize("size", [40, 700])
def test_communicability_of_edges_and_links(size):
    graph = nx.disjoint_union(nx.barabasi_albert_graph(size, 2, seed=0), nx.path_graph(3))
    links = torch.tensor([[0, 5, 30, 7, 3, size], [9, 30, 5, 7, size, size + 2]])
    data = as_data(graph, edge_label_index=links, neg_edge_label_index=links[:, :2])
    found, matrix = AddCommunicability([0.25, 1])(data), adjacency(graph).toarray()
    for key, pairs in ("edge", data.edge_index), ("link", links), ("neg_link", links[:, :2]):
        wanted = np.column_stack([closeness(matrix, beta, pairs.numpy()) for beta in (0.25, 1)])
        assert_allclose(found[f"{key}_communicability"], wanted, rtol=0.01)
    raw = AddCommunicability(1, "logs", edges=False, raw=True)(data)
    assert_allclose(raw.link_logs[:, 0].exp(), expm(matrix)[tuple(links)], rtol=0.01)
    assert "edge_logs" not in raw


def test_held_out_links_never_reach_the_features(data):
    del data.edge_attr
    *_, test = pyg.RandomLinkSplit(is_undirected=True)(data)
    found = AddCommunicability(0.5)(test)
    seen = sp.csr_array((np.ones(test.num_edges), test.edge_index), shape=(200, 200)).toarray()
    wanted = closeness(seen, 0.5, test.edge_label_index.numpy())
    assert_allclose(found.link_communicability[:, 0], wanted, rtol=1e-4)


def test_communicability_between_types(typed):
    typed["user", "likes", "genre"].edge_label_index = torch.tensor([[0, 59], [3, 0]])
    found = AddCommunicability(0.25, undirected=True)(typed)
    del typed["likes"]
    whole = typed.to_homogeneous()
    matrix = np.zeros((104, 104))
    matrix[tuple(whole.edge_index)] = matrix[tuple(whole.edge_index.flip(0))] = 1
    wanted = closeness(matrix, 0.25, np.array([[0, 59], [103, 100]]))
    assert_allclose(found["likes"].link_communicability[:, 0], wanted, rtol=1e-4)
    assert found["has"].edge_communicability.shape == (50, 1)


def test_centrality_takes_the_librarys_options():
    arc = Data(edge_index=torch.tensor([[0], [1]]), edge_weight=torch.tensor([5.0]), num_nodes=2)
    transform = AddSubgraphCentrality(1, "logs", raw=True, weighted=True, undirected=True)
    assert_allclose(transform(arc).logs, np.log([[74.2099485248]] * 2), rtol=1e-6)
    with pytest.raises(sme.InputError, match="undirected=True"):
        AddSubgraphCentrality()(arc)


@pytest.mark.parametrize(
    ("x", "factor"),
    [(0.03 * torch.eye(34), 0.03), (torch.eye(34).bool(), 1), (torch.zeros(34, 1), 1)],
)
def test_centrality_that_joins_x_is_scaled_to_match_it(x, factor):
    joined = AddSubgraphCentrality(attr_name=None)(as_data(GRAPHS[0], x=x)).x
    assert_allclose(joined[:, -3:], factor * node_features(GRAPHS[0], "centrality"), rtol=1e-5)
    assert_allclose(joined[:, :-3], x)


@pytest.mark.parametrize(
    "transform", [AddRandomWalkPE(3, "new"), AddSubgraphCentrality(None, "new")]
)
class TestBoth:
    def test_no_nodes(self, transform):
        data = Data(edge_index=torch.empty(2, 0, dtype=torch.long), num_nodes=0)
        assert transform(data).new.shape == (0, 3)

    @pytest.mark.parametrize(
        ("data", "message"),
        [
            (Data(num_nodes=2), "no edge_index"),
            (Data(edge_index=torch.tensor([[0], [2]]), num_nodes=2), r"range\(2\)"),
            (HeteroData(), "no edge_index"),
        ],
    )
    def test_bad_graphs(self, transform, data, message):
        with pytest.raises(sme.InputError, match=message):
            transform(data)

    def test_it_survives_pickling(self, transform):
        data = as_data(GRAPHS[0])
        assert torch.equal(pickle.loads(pickle.dumps(transform))(data).new, transform(data).new)


@pytest.mark.parametrize("weight", [-1, float("nan"), float("inf")])
def test_a_bad_weight_is_named(weight):
    data = Data(
        edge_index=torch.tensor([[0], [1]]), edge_weight=torch.tensor([weight]), num_nodes=2
    )
    with pytest.raises(sme.InputError, match=r"edge \(0, 1\).*leave out edge_weight"):
        encode(data)


def test_the_text_that_pyg_keys_its_cache_on_shows_what_changes_the_result():
    texts = [AddRandomWalkPE(4), AddRandomWalkPE(5), AddRandomWalkPE(4, seed=1)]
    texts += [AddRandomWalkPE(4, None), AddSubgraphCentrality(), AddSubgraphCentrality(2)]
    assert len(set(map(repr, texts))) == len(texts)
    assert (
        repr(AddRandomWalkPE(16)) == "AddRandomWalkPE(walk_length=16, attr_name='random_walk_pe')"
    )


def test_an_edge_index_of_pygs_own_class():
    data = as_data(GRAPHS[0])
    expected = encode(data)
    data.edge_index = EdgeIndex(data.edge_index.int())
    assert_allclose(encode(data), expected)


def test_the_manuals_examples_run():
    page = (Path(__file__).parents[2] / "docs" / "features.md").read_text("utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names := {})
    assert (names["x"].shape, names["data"].subgraph_centrality.shape) == ((34, 22), (34, 2))


WORKERS = """
import networkx as nx, torch
from torch_geometric.loader import DataLoader
from torch_geometric.transforms import Compose
from torch_geometric.utils import from_networkx
from sme.gnn.transforms import AddCommunicability, AddRandomWalkPE, AddSubgraphCentrality

graphs = [from_networkx(nx.barabasi_albert_graph(n, 2, seed=0)) for n in (20, 400, 600, 700)]
transform = Compose([AddRandomWalkPE(8, None), AddSubgraphCentrality(attr_name=None)])

class Graphs(list):
    def __getitem__(self, index):
        return transform(graphs[index])

own = [transform(graph).x for graph in graphs]
loader = DataLoader(Graphs(graphs), num_workers=2, multiprocessing_context="fork", timeout=50)
for batch, x in zip(loader, own, strict=True):
    torch.testing.assert_close(batch.x, x, rtol=1e-4, atol=1e-7)
"""


@pytest.mark.parametrize("driver", [True, False])
def test_forked_workers_give_their_parents_values(driver, tmp_path, monkeypatch):
    if not driver:
        monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path))
        monkeypatch.delenv("OCL_ICD_FILENAMES", raising=False)
    command = sys.executable, "-c", WORKERS
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    assert ("after a fork" if driver else "Install a driver") in done.stderr


def test_appended_columns_match_each_graphs_own_x():
    ends, append = torch.tensor([[0, 1, 1, 2], [1, 0, 2, 1]]), AddSubgraphCentrality(attr_name=None)
    graphs = [Data(torch.full((3, 2), scale), ends) for scale in (0.0, 0.1, 50.0)]
    alone = [append(graph).x for graph in graphs]
    torch.testing.assert_close(append(Batch.from_data_list(graphs)).x, torch.cat(alone))
    assert append(Data(graphs[2].x.numpy(), ends)).x.equal(alone[2])


def test_a_split_that_keeps_the_reverse_of_held_out_links_is_named():
    data = as_data(nx.karate_club_graph())
    torch.manual_seed(0)
    for split in pyg.RandomLinkSplit()(data):
        with pytest.raises(sme.InputError, match="give RandomLinkSplit is_undirected=True"):
            AddCommunicability()(split)
    for split in map(AddCommunicability(), pyg.RandomLinkSplit(is_undirected=True)(data)):
        assert len(split.link_communicability) == len(split.edge_label)

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch._dynamo.testing import CompileCounter
from torch_geometric.data import Data
from torch_geometric.nn import GAT, GCN, GraphSAGE
from torch_geometric.transforms import AddSelfLoops

import sme
from sme.gnn import ClusterData, ClusterLoader, FixedSizeOptions, NeighborLoader

MODELS = [kind(3, 4, 2).eval() for kind in (GCN, GAT, GraphSAGE)]


def random_graph(size, num_edges, seed):
    random = torch.Generator().manual_seed(seed)
    ends = torch.randint(size, (2, num_edges), generator=random)
    return Data(x=torch.randn(size, 3, generator=random), edge_index=ends, edge_attr=ends.T)


def pair(graph, size, **options):
    """The same batch without and with a fixed size, and the second one's report."""
    loaders = [
        NeighborLoader(graph, [3, 3], batch_size=3, seed=0, fixed_size=fixed_size, **options)
        for fixed_size in (None, size)
    ]
    return *(next(iter(loader)) for loader in loaders), loaders[1].padding


def shapes(batch):
    return tuple((key, value.shape) for key, value in batch.items() if torch.is_tensor(value))


graphs = st.builds(random_graph, st.integers(3, 30), st.integers(0, 90), st.integers(0, 999))


@settings(max_examples=40)
@given(graphs, st.integers(1, 4), st.integers(0, 9), st.booleans())
def test_padding_changes_no_real_nodes_output(graph, spare_nodes, spare_edges, disjoint):
    real, *_ = pair(graph, None, disjoint=disjoint)
    nodes, edges = real.num_nodes + spare_nodes, real.num_edges + spare_edges
    size = FixedSizeOptions(nodes, edges, node_pad_value=7)
    _, padded, report = pair(graph, size, disjoint=disjoint)
    assert padded.validate()
    assert (padded.x.shape, padded.edge_attr.shape) == ((nodes, 3), (edges, 2))
    assert (report.padding_nodes, report.padding_edges) == (spare_nodes, spare_edges)
    assert (padded.x[~padded.nodes_mask] == 7).all()
    assert padded.n_id[padded.seeds_mask].tolist() == [0, 1, 2]
    for model in MODELS:
        expected = model(real.x, real.edge_index)
        torch.testing.assert_close(model(padded.x, padded.edge_index)[padded.nodes_mask], expected)
    counts = padded.num_sampled_nodes, padded.num_sampled_edges
    trimmed = model(padded.x, padded.edge_index, None, None, None, None, *counts)
    torch.testing.assert_close(trimmed[:3], expected[:3])


@given(graphs, st.integers(4, 20), st.integers(0, 25))
def test_trimming_keeps_the_seeds_and_cuts_the_outer_hop_first(graph, nodes, edges):
    whole, cut, report = pair(graph, FixedSizeOptions(nodes, edges, oversize="trim"))
    n_id, e_id = cut.n_id[cut.nodes_mask], cut.e_id[cut.edges_mask]
    assert (len(cut.x), cut.num_edges) == (nodes, edges)
    assert n_id[:3].tolist() == [0, 1, 2]
    assert n_id[cut.edge_index[:, cut.edges_mask]].equal(graph.edge_index[:, e_id])
    assert cut.x[cut.nodes_mask].equal(graph.x[n_id])
    assert report.cut_nodes == whole.num_nodes - len(n_id)
    assert report.cut_edges == whole.num_edges - len(e_id)
    assert set(range(3, len(n_id))) <= set(cut.edge_index[0].tolist())
    inner_nodes, inner_edges = sum(whole.num_sampled_nodes[:2]), whole.num_sampled_edges[0]
    if inner_nodes < nodes and inner_edges <= edges:
        assert e_id[:inner_edges].equal(whole.e_id[:inner_edges])
        assert cut.num_sampled_nodes[:2] == whole.num_sampled_nodes[:2]


def test_oversize_batches_raise_or_are_skipped(data):
    options = {"num_neighbors": [-1], "batch_size": 10}
    with pytest.raises(sme.InputError, match=r"holds 59 nodes.* oversize="):
        list(NeighborLoader(data, fixed_size=FixedSizeOptions(60, 500), **options))
    loader = NeighborLoader(data, fixed_size=FixedSizeOptions(60, 500, oversize="skip"), **options)
    small = [batch for batch in NeighborLoader(data, **options) if batch.num_nodes < 60]
    assert len(list(loader)) == len(small) == 20 - loader.padding.skipped < 20
    waste = 1 - sum(batch.num_nodes for batch in small) / (60 * len(small))
    assert loader.padding.node_waste == pytest.approx(waste)
    assert f"{waste:.0%} of the nodes" in str(loader.padding)


def test_a_transform_comes_before_the_padding(data):
    del data.edge_attr
    _, batch, _ = pair(data, FixedSizeOptions(50, 99), transform=AddSelfLoops())
    sources, targets = batch.edge_index[:, batch.edges_mask]
    assert batch.num_edges == 99
    assert (sources == targets).sum() == batch.nodes_mask.sum()


def test_labels_of_edges_are_padded_with_their_edges(data):
    data.edge_label = torch.arange(data.num_edges)
    _, batch, _ = pair(data, FixedSizeOptions(50, 99))
    assert batch.edge_label.equal(batch.e_id)


def test_trimmed_cluster_batches_stay_subgraphs(data):
    size = FixedSizeOptions(41, 60, oversize="trim")
    loader = ClusterLoader(ClusterData(data, 8), batch_size=2, fixed_size=size)
    for batch in loader:
        assert (batch.nodes_mask.sum(), batch.num_edges) == (40, 60)
        assert (
            batch.y[batch.edge_index]
            .T[batch.edges_mask]
            .equal(batch.edge_attr[batch.edges_mask].long())
        )
    assert loader.padding.cut_nodes == 200 - 4 * 40


@pytest.mark.parametrize("kind", ["neighbours", "clusters"])
def test_measured_sizes_hold_and_a_step_compiles_once(data, kind):
    def make(**options):
        if kind == "clusters":
            return ClusterLoader(ClusterData(data, 20), batch_size=6, shuffle=True, **options)
        return NeighborLoader(data, [3, 3], data.train_mask, batch_size=16, shuffle=True, **options)

    loader = make(seed=1, fixed_size=FixedSizeOptions.from_loader(make(seed=0)))
    batches = [batch for _ in range(30) for batch in loader]
    assert len(set(map(shapes, batches))) == 1
    assert loader.padding.node_waste < 0.5

    model, counter = GraphSAGE(5, 4, 2), CompileCounter()

    def step(batch):
        return (model(batch.x, batch.edge_index).sum(dim=1) * batch.nodes_mask).sum()

    torch.compiler.reset()
    compiled = torch.compile(step, backend=counter, dynamic=False)
    for batch in batches[:8]:
        torch.testing.assert_close(compiled(batch), step(batch))
    assert counter.frame_count == 1


def test_measuring_a_loader_leaves_its_batches_the_same(data, plain):
    measured, fresh = (NeighborLoader(data, [2], batch_size=50, seed=0) for _ in range(2))
    FixedSizeOptions.from_loader(measured, 9)
    assert plain(measured) == plain(fresh)

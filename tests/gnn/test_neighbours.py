import copy
import multiprocessing
import os

import networkx as nx
import numpy as np
import pytest
import torch
from torch_geometric.data import Data, HeteroData
from torch_geometric.nn import GraphSAGE, SimpleConv

import sme
from sme.gnn import ClusterData, ClusterLoader, FixedSizeOptions, NeighborLoader

pytestmark = pytest.mark.filterwarnings("ignore:This DataLoader will create")


def first(loader):
    return next(iter(loader))


def test_a_batch_has_pygs_attributes(plain):
    ends = torch.tensor([(3, 1), (1, 0), (2, 0), (0, 4), (2, 1), (4, 3), (3, 2)]).T
    loader = NeighborLoader(Data(edge_index=ends, num_nodes=5), [-1, -1], torch.tensor([0]))
    expected = {
        "num_nodes": 4,
        "n_id": [0, 1, 2, 3],
        "edge_index": [[1, 2, 3, 2, 3], [0, 0, 1, 1, 2]],
        "e_id": [1, 2, 0, 4, 6],
        "num_sampled_nodes": [1, 2, 1],
        "num_sampled_edges": [2, 3],
        "input_id": [0],
        "batch_size": 1,
    }
    assert plain(loader) == plain([loader([0])]) == [expected]


def test_attributes_follow_their_nodes_and_edges(data):
    data.names, data.array, data.title = [str(i) for i in range(200)], np.arange(200), "toy"
    data.wide = torch.arange(200.0).bfloat16()[:, None].expand(200, 40_000)
    loader = NeighborLoader(data, [3, 2], data.train_mask, batch_size=16, shuffle=True)
    batches = list(loader)
    assert (len(loader), len(loader.dataset), loader.batch_size) == (len(batches), 50, 16)
    for batch in batches:
        assert batch.x.equal(data.x[batch.n_id])
        assert batch.wide.equal(data.wide[batch.n_id])
        assert batch.edge_attr.T.equal(batch.y[batch.edge_index].float())
        assert batch.array.tolist() == list(map(int, batch.names)) == batch.n_id.tolist()
        assert batch.input_id.equal(batch.n_id[: batch.batch_size])
        assert batch.title == "toy"
    assert sorted(torch.cat([batch.input_id for batch in batches])) == list(range(1, 200, 4))


def test_an_index_gives_positions_and_keeps_repeats(data):
    batch = first(NeighborLoader(data, [2], [7, 7, 3], batch_size=3))
    assert (batch.input_id.tolist(), batch.n_id[:3].tolist()) == ([0, 1, 2], [7, 7, 3])


@pytest.mark.parametrize("subgraph_type", ["directional", "bidirectional", "induced"])
def test_a_repeated_seed_is_counted_once_by_its_neighbours(subgraph_type):
    pair = Data(x=torch.tensor([[1.0], [10.0]]), edge_index=torch.tensor([[0, 1], [1, 0]]))
    loader = NeighborLoader(pair, [-1, -1], [0, 0], subgraph_type=subgraph_type, batch_size=2)
    batch, add = first(loader), SimpleConv("sum")
    assert add(add(batch.x, batch.edge_index), batch.edge_index)[:2].tolist() == [[1], [1]]


def test_seeds_by_name_and_batches_on_a_device(data):
    loader = NeighborLoader(data, [2], "train_mask", batch_size=2, device="meta")
    assert first(NeighborLoader(data, [2], "train_mask", batch_size=2)).input_id.tolist() == [1, 5]
    assert first(loader).x.is_meta
    assert loader([0]).edge_index.is_meta
    assert first(ClusterLoader(ClusterData(data, 4), device="meta")).x.is_meta


def test_full_fan_out_gives_the_whole_graphs_output_and_gradient(data):
    model, data.x.requires_grad = GraphSAGE(5, 8, 2), True
    batch = first(NeighborLoader(data, [-1, -1], batch_size=9))
    outputs = [model(graph.x, graph.edge_index)[:9] for graph in (data, batch)]
    torch.testing.assert_close(*outputs)
    torch.testing.assert_close(*(torch.autograd.grad(out.sum(), data.x) for out in outputs))


def test_a_script_may_change_the_loaders_data(data):
    loader = NeighborLoader(copy.copy(data), [-1], batch_size=4)
    del loader.data.x, loader.data.y
    loader.data.num_nodes, loader.data.n_id = 200, torch.arange(200) + 1000
    batch = first(loader)
    assert "x" not in batch
    assert batch.n_id[:4].tolist() == [1000, 1001, 1002, 1003]


def test_as_many_nodes_as_edges():
    ends = torch.tensor([[1, 2, 3, 0], [3, 0, 1, 2]])
    ring = Data(y=torch.arange(4), edge_index=ends, edge_attr=ends.T, w=ends[1] + 1.0, num_nodes=4)
    batch = first(NeighborLoader(ring, [1], [0], weight_attr="w"))
    assert (batch.y.tolist(), batch.edge_attr.tolist(), batch.w.tolist()) == ([0, 2], [[2, 0]], [1])
    with pytest.raises(sme.InputError, match="node_w or edge_w"):
        NeighborLoader(ring, [1])


@pytest.mark.parametrize(
    "workers",
    [
        {"num_workers": 2, "multiprocessing_context": "fork"},
        {"num_workers": 3, "persistent_workers": True, "filter_per_worker": False},
    ],
)
@pytest.mark.parametrize("seed", [None, 5])
def test_workers_change_nothing_and_epochs_differ(data, plain, workers, seed):
    def epochs(**options):
        torch.manual_seed(0)
        size = FixedSizeOptions(40, 50, oversize="trim")
        options |= {"batch_size": 20, "shuffle": True, "seed": seed, "fixed_size": size}
        loader = NeighborLoader(data, [2, 2], data.train_mask, **options)
        return plain(loader), plain(loader), loader.padding

    alone = epochs()
    assert alone[0] != alone[1]
    assert epochs(**workers) == alone


def test_a_spawned_worker_gives_the_same_batches(data, plain):
    options = {"batch_size": 100, "shuffle": True, "seed": 0}
    spawned = NeighborLoader(data, [2], num_workers=1, multiprocessing_context="spawn", **options)
    assert plain(spawned) == plain(NeighborLoader(data, [2], **options))


def test_a_dropped_loader_ends_its_workers_at_once(data):
    before = set(multiprocessing.active_children())
    loader = NeighborLoader(data, [2], batch_size=100, num_workers=1, persistent_workers=True)
    assert len(list(loader)) == 2
    del loader
    assert set(multiprocessing.active_children()) <= before


def test_workers_can_be_pinned_to_cores(data):
    loader = NeighborLoader(data, [2], batch_size=100, num_workers=1)
    with loader.enable_cpu_affinity([min(os.sched_getaffinity(0))]):
        assert len(list(loader)) == 2


def test_seeds_decide_the_batches(data, plain):
    def loader(seed=None):
        return NeighborLoader(data, [2], [0, 0], seed=seed)

    assert plain(loader()) != plain(loader())
    assert plain(loader(1)) == plain(loader(1)) != plain(loader(2))
    running, resumed = loader(1), loader(1)
    one, two = running
    assert not one.e_id.equal(two.e_id)
    resumed.epoch = running.epoch
    assert plain(resumed) == plain(running)


def test_cluster_batches_do_not_depend_on_workers(data, plain):
    parts, options = ClusterData(data, 8), {"batch_size": 3, "shuffle": True, "seed": 0}
    alone, forked = ClusterLoader(parts, **options), ClusterLoader(parts, num_workers=2, **options)
    assert plain(alone) == plain(forked) != plain(alone)


def test_weights_of_nodes_and_centrality(data):
    data.is_even = torch.arange(200) % 2 == 0
    batch = first(NeighborLoader(data, [3], batch_size=200, weight_attr="is_even"))
    assert batch.is_even[batch.edge_index[0]].all()

    def mean_degree(**options):
        batch = first(NeighborLoader(data, [1], batch_size=200, seed=0, **options))
        return data.edge_index[0].bincount()[batch.n_id[batch.edge_index[0]]].float().mean()

    assert mean_degree(weight_attr="centrality") > 1.3 * mean_degree()


def test_any_graph_will_do():
    assert first(NeighborLoader(nx.path_graph(4), [-1], [1])).n_id.tolist() == [1, 0, 2]
    assert first(NeighborLoader(nx.path_graph(4, nx.DiGraph), [-1], [1])).n_id.tolist() == [1, 0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"input_nodes": torch.tensor([200])}, "input_nodes: 200 is out of range"),
        ({"time_attr": "time"}, "time_attr is not supported"),
        ({"input_time": torch.zeros(200)}, "input_time is not supported"),
        ({"data": HeteroData()}, "one of the node types"),
        ({"num_neighbors": {("a", "to", "a"): [1]}}, "needs HeteroData"),
        ({"weight_attr": "absent"}, "weight_attr='absent'"),
        ({"weight_attr": "x"}, "one number for each node"),
        ({"seed": -1}, "seed=-1"),
        ({"batch_size": 8, "fixed_size": FixedSizeOptions(8, 99)}, "too small for 8 seeds"),
    ],
)
def test_bad_arguments_are_named(data, options, message):
    with pytest.raises(sme.InputError, match=message):
        NeighborLoader(**{"data": data, "num_neighbors": [2]} | options)


@pytest.mark.parametrize("key", ["x", "y", "train_mask", "edge_attr"])
def test_a_table_of_the_wrong_length_is_named(data, key):
    data.num_nodes, data[key] = 200, data[key][:150]
    with pytest.raises(sme.InputError, match=f"{key} has 150 rows"):
        NeighborLoader(data, [2])


def test_seeds_as_pygs_pair_and_input_without_an_answer(data):
    batch = next(iter(NeighborLoader(data, [2], (None, data.train_mask), batch_size=2)))
    assert batch.n_id[:2].tolist() == [1, 5]
    with pytest.raises(sme.InputError, match="input_nodes"):
        NeighborLoader(data, [2], torch.zeros(200, dtype=torch.bool), shuffle=True)

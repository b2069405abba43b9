import numpy as np
import pytest
import torch
from torch_geometric.data import Data
from torch_geometric.nn import GCN, global_mean_pool

import sme
from sme.gnn import FixedSizeDataLoader, FixedSizeOptions

STRATEGIES = ["pad_batch", "pad_graph", "stream_pack"]


@pytest.fixture
def graphs():
    """The first has one node, one edge and one label, so no length tells its attributes apart."""
    torch.manual_seed(0)
    sizes = [(1, 1), (3, 0), *torch.randint(2, 20, (35, 2)).tolist()]
    return [
        Data(
            x=torch.randn(nodes, 3),
            edge_index=torch.randint(nodes, (2, edges)),
            strength=torch.rand(edges),
            y=torch.tensor([number]),
            name=f"graph {number}",
            mass=1.5,
        )
        for number, (nodes, edges) in enumerate(sizes)
    ]


def shapes(batch):
    return {key: value.shape for key, value in batch.items() if torch.is_tensor(value)}


def delivered(batches):
    return sorted(torch.cat([batch.y[batch.graphs_mask] for batch in batches]).tolist())


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_each_graph_comes_once_with_its_own_output(graphs, strategy):
    model = GCN(3, 4, 2)
    loader = FixedSizeDataLoader(graphs, 5, shuffle=True, strategy=strategy, seed=0)
    batches = list(loader)
    assert delivered(batches) == list(range(37))
    assert len(batches) == len(loader) == loader.padding.batches
    assert loader.padding.real_nodes == sum(graph.num_nodes for graph in graphs)
    assert loader.padding.padding_edges == sum((~batch.edges_mask).sum() for batch in batches)
    for batch in batches:
        assert shapes(batch) == shapes(batches[0])
        pooled = global_mean_pool(model(batch.x, batch.edge_index, batch.strength), batch.batch)
        assert len(pooled) == batch.num_graphs == 6
        for row, number in enumerate(batch.y[batch.graphs_mask]):
            graph = graphs[number]
            alone = model(graph.x, graph.edge_index, graph.strength).mean(dim=0)
            torch.testing.assert_close(pooled[row], alone)
            assert batch.name[row] == graph.name
            assert batch[row].x[: graph.num_nodes].equal(graph.x)


def test_packing_wastes_least(graphs):
    def waste(strategy):
        loader = FixedSizeDataLoader(graphs, 8, strategy=strategy)
        return list(loader) and loader.padding.node_waste

    assert waste("stream_pack") < waste("pad_batch") < waste("pad_graph")


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_oversize_graphs_raise_are_skipped_or_are_trimmed(graphs, strategy):
    def make(oversize):
        size = FixedSizeOptions(16, 17, num_graphs=3, oversize=oversize)
        return FixedSizeDataLoader(graphs, fixed_size=size, strategy=strategy)

    with pytest.raises(sme.InputError, match=r"Graph \d+ has"):
        make("raise")
    small = [int(graph.y) for graph in graphs if graph.num_nodes < 16 and graph.num_edges <= 17]
    skipping, trimming = make("skip"), make("trim")
    kept = delivered(skipping)
    assert set(kept) < set(small) if strategy == "pad_batch" else kept == small
    assert skipping.padding.skipped > 0

    batches = list(trimming)
    assert delivered(batches) == list(range(37))
    for batch in batches:
        assert shapes(batch) == shapes(batches[0])
        assert len(batch.batch[batch.nodes_mask].unique()) == batch.graphs_mask.sum()
        assert batch.nodes_mask[batch.edge_index].eq(batch.edges_mask).all()
    report = trimming.padding
    assert report.real_edges + report.cut_edges == sum(graph.num_edges for graph in graphs)


def test_workers_change_nothing(graphs, plain):
    options = {"batch_size": 6, "shuffle": True, "strategy": "stream_pack", "seed": 3}
    alone = FixedSizeDataLoader(graphs, **options)
    assert plain(alone) == plain(FixedSizeDataLoader(graphs, num_workers=2, **options))


def test_sizes_from_a_data_set_hold_its_largest_graphs(graphs):
    size = FixedSizeOptions.from_dataset(graphs, batch_size=3)
    assert size.num_nodes == sum(sorted(graph.num_nodes for graph in graphs)[-3:]) + 1
    assert (size.num_graphs, FixedSizeDataLoader(graphs, fixed_size=size).batch_size) == (4, 3)


def test_an_attribute_of_varying_shape_is_named(graphs):
    for number, graph in enumerate(graphs):
        graph.notes = torch.zeros(50 + number)
    with pytest.raises(sme.InputError, match=r"notes .* exclude_keys"):
        list(FixedSizeDataLoader(graphs, 4))
    del graphs[0].notes
    with pytest.raises(sme.InputError, match="Only some graphs have notes"):
        FixedSizeDataLoader(graphs, 4)
    assert "notes" not in next(iter(FixedSizeDataLoader(graphs, 4, exclude_keys=["notes"])))


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_node_indices_follow_their_nodes(graphs, strategy):
    for graph in graphs:
        graph.root_index, graph.own_index = graph.num_nodes - 1, torch.zeros(len(graph.x)).long()
    size = FixedSizeOptions(12, 17, 4, graph_pad_value=99, node_pad_value=99, oversize="trim")
    for batch in FixedSizeDataLoader(graphs, fixed_size=size, strategy=strategy):
        roots = torch.stack([graphs[number].x[-1] for number in batch.y[batch.graphs_mask]])
        assert batch.x[batch.root_index[batch.graphs_mask]].equal(roots)
        assert batch.nodes_mask[batch.root_index].equal(batch.graphs_mask)
        assert batch.nodes_mask[batch.own_index].equal(batch.nodes_mask)
    mesh = Data(edge_index=torch.tensor([[0], [1]]), face=torch.arange(15).view(3, 5), num_nodes=15)
    with pytest.raises(sme.InputError, match="face names"):
        list(FixedSizeDataLoader([mesh], fixed_size=size, strategy=strategy))


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_padding_belongs_to_no_real_graph_and_copies_no_label(graphs, strategy):
    for graph in graphs:
        graph.array, graph.scalar, graph.tags = np.ones(30), np.float32(1), [1] * 30
    size = FixedSizeOptions.from_dataset(graphs, 3, strategy, graph_pad_value=-1)
    options = {"follow_batch": ["x", "strength"], "fixed_size": size, "strategy": strategy}
    batch = next(iter(FixedSizeDataLoader(graphs, **options)))
    assert batch.x_batch.equal(batch.batch)
    assert batch.strength_batch.equal(batch.batch[batch.edge_index[0]])
    assert [*batch.array[-1], batch.scalar[-1], *batch.tags[-1]] == [-1] * 61


def test_packing_needs_no_batch_size_and_can_drop_the_last(graphs):
    options = {"fixed_size": FixedSizeOptions(200, 900), "strategy": "stream_pack"}
    counts = [int(batch.graphs_mask.sum()) for batch in FixedSizeDataLoader(graphs, **options)]
    assert counts[0] == (np.cumsum([graph.num_nodes for graph in graphs]) < 200).sum()
    dropping = FixedSizeDataLoader(graphs, drop_last=True, **options)
    assert len(dropping) == len(counts) - 1
    assert delivered(dropping) == list(range(37 - counts[-1]))


def test_bad_input_is_named(graphs):
    huge = FixedSizeOptions(99, 99, graph_pad_value=1e30)
    for message, call in {
        "strategy='pack'": lambda: FixedSizeOptions.from_dataset(graphs, 4, "pack"),
        "no graph": lambda: FixedSizeOptions.from_dataset([], 4),
        "batch_size=0": lambda: FixedSizeOptions.from_dataset(graphs, 0),
        "one graph": lambda: FixedSizeDataLoader(graphs[2], 4),
        "does not fit .*int64": lambda: FixedSizeDataLoader(graphs, fixed_size=huge),
        "add_pad_masks.*Names in": lambda: FixedSizeDataLoader(graphs, add_pad_masks=True),
    }.items():
        with pytest.raises(sme.InputError, match=message):
            call()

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

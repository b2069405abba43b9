import pytest
import torch
from torch_geometric.data import HeteroData
from torch_geometric.nn import GraphSAGE, to_hetero

import sme
from sme.gnn import FeatureStore, FixedSizeOptions, NeighborLoader

FOLLOWS = "user", "follows", "user"


def films(model, graph):
    return model(graph.x_dict, graph.edge_index_dict)["film"]


@pytest.fixture
def model(typed):
    typed["film", "rev_has", "genre"].edge_index = typed["has"].edge_index.flip(0)
    return to_hetero(GraphSAGE(5, 8, 2), typed.metadata())


def test_attributes_follow_their_types(typed):
    typed["film"].titles, typed.name = [str(i) for i in range(40)], "toy"
    fan_outs = {name: [3, 2] for name in typed.edge_types} | {FOLLOWS: [0, 0]}
    for batch in NeighborLoader(typed, fan_outs, ("film", typed["film"].y % 2 == 1), batch_size=8):
        assert (batch.name, batch.input_type, batch[FOLLOWS].num_edges) == ("toy", "film", 0)
        assert batch["film"].input_id.equal(batch["film"].y[: batch["film"].batch_size])
        assert list(map(int, batch["film"].titles)) == batch["film"].n_id.tolist()
        for (source, _, target), store in batch.edge_items():
            sources, targets = store.edge_index
            named = torch.stack([batch[source].y[sources], batch[target].y[targets]])
            assert named.T.float().equal(store.edge_attr)


@pytest.mark.parametrize("options", [{}, {"disjoint": True}, {"subgraph_type": "induced"}])
def test_full_fan_out_gives_the_whole_graphs_output(typed, model, options):
    [batch] = NeighborLoader(typed, [-1, -1], ("film", [3, 9, 3]), batch_size=3, **options)
    torch.testing.assert_close(films(model, batch)[:3], films(model, typed)[[3, 9, 3]])


def test_a_bidirectional_batch_pairs_each_type_with_its_reverse(typed):
    loader = NeighborLoader(typed, [2, 2], "film", batch_size=8, subgraph_type="bidirectional")
    with pytest.warns(UserWarning, match="'has'.* has no reverse type"):
        batch = next(iter(loader))
    assert batch["rev_rates"].edge_index.equal(batch["rates"].edge_index.flip(0))
    assert set(map(tuple, batch[FOLLOWS].edge_index.T.tolist())) == set(
        map(tuple, batch[FOLLOWS].edge_index.flip(0).T.tolist())
    )
    assert ("edge_attr" in batch["rates"], "edge_attr" in batch["has"]) == (False, True)


def test_padding_changes_no_real_output(typed, model):
    def make(**more):
        return NeighborLoader(typed, [2, 2], "film", batch_size=6, seed=0, **more)

    size = FixedSizeOptions.from_loader(make(), 20, node_pad_value=7)
    assert size.num_nodes["genre"] < size.num_nodes["user"]
    for real, padded in zip(make(), make(fixed_size=size), strict=True):
        assert padded.validate()
        assert {name: len(x) for name, x in padded.x_dict.items()} == size.num_nodes
        assert {name: store.num_edges for name, store in padded.edge_items()} == size.num_edges
        assert padded["film"].seeds_mask.sum() == real["film"].batch_size
        found = films(model, padded)[padded["film"].nodes_mask]
        torch.testing.assert_close(found, films(model, real))


def test_trimming_keeps_the_seeds_and_true_edges(typed):
    size = FixedSizeOptions(10, 8, oversize="trim")
    for batch in NeighborLoader(typed, [4, 4], "film", batch_size=5, fixed_size=size):
        assert batch["film"].y[:5].equal(batch["film"].input_id)
        for (source, _, target), store in batch.edge_items():
            sources, targets = store.edge_index[:, store.edges_mask]
            named = torch.stack([batch[source].y[sources], batch[target].y[targets]])
            assert named.T.float().equal(store.edge_attr[store.edges_mask])
            assert sum(store.num_sampled_edges) == 8


def test_weights_and_stores_by_type(typed):
    typed["user"].w, typed["has"].w = typed["user"].y % 2, torch.zeros(50)
    store = FeatureStore(x := typed["user"].pop("x"))
    typed["user"].num_nodes = 60
    options = {"batch_size": 40, "feature_store": {"user": store}}
    [batch] = NeighborLoader(typed, [3], "film", weight_attr="w", **options)
    assert (batch["user"].w.min(), batch["has"].num_edges) == (1, 0)
    assert batch["user"].x.equal(x[batch["user"].n_id])
    [batch] = NeighborLoader(typed, [1], "film", weight_attr="centrality", **options)
    assert batch["rates"].num_edges == 40


def test_bad_arguments_are_named(typed):
    stray = HeteroData(a={"num_nodes": 2}, a__to__b={"edge_index": torch.tensor([[0], [0]])})
    for message, options in {
        "one of the node types": {"input_nodes": "actor"},
        "Missing number of neighbors": {"num_neighbors": {FOLLOWS: [1]}},
        "40 is out of range": {"input_nodes": ("film", [40])},
        "no size for 'film'": {"fixed_size": FixedSizeOptions({"user": 9}, 9)},
        "edges of the type": {"fixed_size": FixedSizeOptions(99, 0)},
        "a dict of stores": {"feature_store": FeatureStore(typed["user"].x)},
        "'b' is none of the node types": {"data": stray, "input_nodes": "a"},
    }.items():
        given = {"data": typed, "num_neighbors": [2], "input_nodes": "film"} | options
        with pytest.raises(sme.InputError, match=message):
            next(iter(NeighborLoader(**given)))


def test_seeds_by_the_name_of_a_types_mask(typed):
    typed["film"].train_mask = torch.arange(40) % 13 == 1
    [batch] = NeighborLoader(typed, [], ("film", "train_mask"), batch_size=8)
    assert batch["film"].n_id.tolist() == [1, 14, 27]
    with pytest.raises(sme.InputError, match="'train_mask' is not an attribute"):
        NeighborLoader(typed, [], ("user", "train_mask"))

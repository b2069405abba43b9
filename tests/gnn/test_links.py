import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare
from torch_geometric.data import Data
from torch_geometric.nn import GraphSAGE

import sme
from sme.gnn import FeatureStore, FixedSizeOptions, LinkNeighborLoader

RATES = "user", "rates", "film"
SIGNIFICANCE = 1e-3


@settings(max_examples=60)
@given(st.integers(0, 999), st.sampled_from([None, 0.5, 2]), st.booleans(), st.integers(-1, 3))
def test_links_and_edges_are_those_that_their_ids_name(seed, ratio, disjoint, fan_out):
    random = torch.Generator().manual_seed(seed)
    ends, links = (torch.randint(12, (2, count), generator=random) for count in (30, 7))
    options = {"neg_sampling_ratio": ratio, "disjoint": disjoint, "batch_size": 4, "shuffle": True}
    data, labels = Data(edge_index=ends, num_nodes=12), torch.arange(1, 8)
    batches = list(LinkNeighborLoader(data, [fan_out, 2], links, labels, seed=seed, **options))
    assert sorted(torch.cat([batch.input_id for batch in batches])) == list(range(7))
    for batch in batches:
        count, found = len(batch.input_id), batch.n_id[batch.edge_label_index]
        assert batch.n_id[batch.edge_index].equal(ends[:, batch.e_id])
        assert found[:, :count].equal(links[:, batch.input_id])
        negatives = [0] * int(np.ceil(count * (ratio or 0)))
        assert batch.edge_label.tolist() == [*labels[batch.input_id], *negatives]
        for seed_place in batch.edge_label_index.unique():
            degree = (ends[1] == batch.n_id[seed_place]).sum()
            assert (batch.edge_index[1] == seed_place).sum() == min(degree, fan_out % 1000)


def test_full_fan_out_gives_the_whole_graphs_scores(data):
    model, links = GraphSAGE(5, 8, 2), torch.tensor([[3, 3, 150], [7, 199, 3]])
    [batch] = LinkNeighborLoader(data, [-1, -1], links, batch_size=3)
    whole, part = model(data.x, data.edge_index), model(batch.x, batch.edge_index)
    torch.testing.assert_close(part[batch.edge_label_index], whole[links])


def test_neighbours_of_links_and_negatives_are_uniform():
    star = Data(edge_index=torch.tensor([[1, 2, 3, 4, 5], [0] * 5]), num_nodes=6)
    options = {"neg_sampling": "binary", "disjoint": True, "batch_size": 9000, "seed": 0}
    [batch] = LinkNeighborLoader(star, [1], torch.zeros(2, 9000, dtype=torch.long), **options)
    sources, targets = batch.n_id[batch.edge_label_index[:, 9000:]]
    assert chisquare((6 * sources + targets).bincount(minlength=36)).pvalue > SIGNIFICANCE
    assert chisquare(batch.e_id.bincount()).pvalue > SIGNIFICANCE


def test_triplets_between_two_types_follow_their_weights(typed):
    weights = torch.arange(40.0) % 4
    negatives = {"mode": "triplet", "amount": 30, "dst_weight": weights}
    [batch] = LinkNeighborLoader(typed, [2], RATES, neg_sampling=negatives, batch_size=300, seed=0)
    users, films = batch["user"], batch["film"]
    found = torch.stack([users.y[users.src_index], films.y[films.dst_pos_index]])
    assert found.equal(typed[RATES].edge_index)
    counts = (films.y[films.dst_neg_index].ravel() % 4).bincount()
    assert counts[0] == 0
    assert chisquare(counts[1:], [1500, 3000, 4500]).pvalue > SIGNIFICANCE


@pytest.mark.filterwarnings("ignore:This DataLoader will create")
def test_the_seed_decides_the_negatives_in_any_worker(typed, plain):
    def epoch(seed=1, **more):
        options = {"neg_sampling": "binary", "batch_size": 100, "seed": seed}
        return plain(LinkNeighborLoader(typed, [2], RATES, **options, **more))

    assert epoch() == epoch(num_workers=2) != epoch(2)


@pytest.mark.parametrize("negatives", [None, ("binary", 0.5), ("triplet", 2)])
@pytest.mark.parametrize("has_types", [False, True])
def test_fixed_sizes_pad_the_links(data, typed, has_types, negatives):
    graph, links = (typed, RATES) if has_types else (data, data.edge_index[:, :300])
    negatives = negatives and dict(zip(("mode", "amount"), negatives, strict=True))

    def make(**more):
        options = {"neg_sampling": negatives, "batch_size": 70, "seed": 0}
        return LinkNeighborLoader(graph, [2], links, **options, **more)

    shapes = set()
    size = FixedSizeOptions.from_loader(make(), 20)
    for real, padded in zip(make(), make(fixed_size=size), strict=True):
        shapes.add(tuple(v.shape for s in padded.stores for v in s.values() if torch.is_tensor(v)))
        mask = (padded[RATES] if has_types else padded).links_mask
        for one, other in zip(real.stores, padded.stores, strict=True):
            if "edge_label_index" in one:
                assert other.edge_label_index[:, mask].equal(one.edge_label_index)
            for key in {"edge_label", "src_index", "dst_pos_index", "dst_neg_index"} & {
                *one.keys()
            }:
                assert other[key][mask].equal(one[key])
                assert key == "edge_label" or not other.nodes_mask[other[key][~mask]].any()
    assert len(shapes) == 1


def test_attributes_of_links_follow_them(data):
    data.edge_label_index = data.edge_index[:, :200].flip(0)
    data.link_ends, size = data.edge_label_index.T, FixedSizeOptions(201, 999)
    options = {"edge_label_index": data.edge_label_index, "batch_size": 64, "shuffle": True}
    for batch in LinkNeighborLoader(data, [2], fixed_size=size, **options):
        assert batch.link_ends.equal(batch.y[batch.edge_label_index].T)
    assert "link_ends" not in LinkNeighborLoader(data, [2], neg_sampling="binary", **options)([0])
    assert "link_ends" not in LinkNeighborLoader(data, [2], data.edge_label_index.flip(1))([0])


def test_a_splits_own_labels_do_not_stay_among_triplets(data):
    data.edge_label_index, data.edge_label = data.edge_index, torch.ones(data.num_edges)
    assert "edge_label" not in LinkNeighborLoader(data, [2], neg_sampling="triplet")([0])


def test_trimming_keeps_every_end_or_says_so(data):
    def first(num_nodes):
        size = FixedSizeOptions(num_nodes, 20, oversize="trim")
        return next(iter(LinkNeighborLoader(data, [5], batch_size=10, fixed_size=size)))

    batch = first(25)
    assert batch.y[batch.edge_label_index].equal(data.edge_index[:, :10])
    with pytest.raises(sme.InputError, match="too small for"):
        first(5)


def test_a_graph_without_edges_and_a_feature_store(data):
    store = FeatureStore(data.x, 0.01)
    [batch] = LinkNeighborLoader(Data(num_nodes=200), [], [[9], [4]], feature_store=store)
    assert batch.x[batch.edge_label_index[:, 0]].equal(data.x[[9, 4]])
    assert store.hit_rate == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"edge_label_index": torch.tensor([[0], [200]])}, "edge_label_index names the node 200"),
        ({"edge_label_index": torch.zeros(3, 2, dtype=torch.long)}, "two rows"),
        ({"edge_label_index": RATES}, "for HeteroData, and for it alone"),
        ({"edge_label": torch.ones(3)}, "edge_label needs an entry for each"),
        ({"edge_label_time": torch.ones(3)}, "edge_label_time is not supported"),
        ({"time_attr": "time"}, "time_attr is not supported"),
        ({"neg_sampling": {"mode": "binary", "src_weight": torch.ones(3)}}, "src_weight needs"),
    ],
)
def test_bad_arguments_are_named(data, options, message):
    with pytest.raises(sme.InputError, match=message):
        next(iter(LinkNeighborLoader(data, [2], **options)))


def test_an_edge_type_by_its_relation_alone(typed):
    for links in "rates", ("rates", typed[RATES].edge_index):
        assert LinkNeighborLoader(typed, [1], links)([0]).input_type == RATES
    with pytest.raises(sme.InputError, match="names no single edge type"):
        LinkNeighborLoader(typed, [1], ("rats", typed[RATES].edge_index))

import pickle

import numpy as np
import pytest
import torch

import sme
from sme.gnn import FeatureStore, NeighborLoader


@pytest.mark.parametrize("split_ratio", [0, 0.2, 1])
@pytest.mark.parametrize("place", ["tensor", "file"])
def test_rows_are_right_and_hits_are_counted(data, tmp_path, place, split_ratio):
    np.save(tmp_path / "x.npy", data.x)
    source = data.x if place == "tensor" else tmp_path / "x.npy"
    store = FeatureStore(source, split_ratio, order=-np.arange(200))
    ids = torch.tensor([199, 0, 39, 40, 0])
    assert store[ids].equal(data.x[ids])
    assert store.hit_rate == {0: 0, 0.2: 0.6, 1: 1}[split_ratio]
    assert store[3].equal(data.x[3])
    assert store[5:9].equal(data.x[5:9])
    assert store[[]].shape == (0, 5)


def test_a_mapped_file_does_not_travel_to_a_worker(tmp_path):
    np.save(tmp_path / "x.npy", np.ones((100, 1000)))
    sent = pickle.dumps(FeatureStore(tmp_path / "x.npy", 0.01))
    assert len(sent) < 20_000
    assert pickle.loads(sent)[[99]].sum() == 1000


def test_rows_arrive_on_the_device(data):
    assert FeatureStore(data.x, device="meta")[[0, 199]].is_meta


def test_a_loader_ranks_the_rows_and_probability_does_best(data):
    x, rates = data.pop("x"), {}
    data.num_nodes = 200
    for order in "probability", "degree", "centrality":
        store = FeatureStore(x, 0.1, order)
        options = {"feature_store": store, "batch_size": 4, "seed": 0}
        options["num_workers"] = int(order == "degree")
        loader = NeighborLoader(data, [2, 2], list(range(190, 194)) * 20, **options)
        NeighborLoader(data, [-1], feature_store=store)  # a later loader leaves the rows in place
        assert all(batch.x.equal(x[batch.n_id]) for batch in loader)
        rates[order] = store.hit_rate
    assert rates["probability"] > 1.4 * rates["degree"]
    assert min(rates.values()) > 0.2


def test_a_graph_ranks_the_rows_without_a_loader(data):
    store = FeatureStore(data.x, 1 / 200, "degree", graph=data)
    assert store.hot_nodes.tolist() == [data.edge_index[0].bincount().argmax()]


def test_bad_input_is_named(data, tmp_path):
    (tmp_path / "x.csv").write_text("1,2\n")
    for message, call in {
        "150 rows": lambda: NeighborLoader(data, [1], feature_store=FeatureStore(data.x[:150])),
        "Pass FeatureStore": lambda: NeighborLoader(data, [1], feature_store=data.x),
        "device='cuda:99'": lambda: FeatureStore(data.x, device="cuda:99"),
        "rows first": lambda: FeatureStore(data.x)[[0, 1], [1, 2]],
        "split_ratio=2": lambda: FeatureStore(data.x, 2),
        "order='best'": lambda: FeatureStore(data.x, order="best"),
        "one score for each": lambda: FeatureStore(data.x, order=[1]),
        "npy file": lambda: FeatureStore(tmp_path / "x.csv"),
        "200 is out of range": lambda: FeatureStore(data.x)[[200]],
    }.items():
        with pytest.raises(sme.InputError, match=message):
            call()


def test_a_store_is_indexed_as_a_tensor_is(data):
    store = FeatureStore(data.x, np.float32(0.2))
    assert (store.size(), store.size(0), store.size(-1)) == (data.x.size(), 200, 5)
    assert torch.stack(list(store)).equal(data.x)
    for index in np.s_[0, 1], np.s_[3:9, 1], np.s_[[7, 2], 1:3]:
        assert store[index].equal(data.x[index])

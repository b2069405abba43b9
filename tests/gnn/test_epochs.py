import copy
import threading
from itertools import islice

import lightning
import pytest
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from lightning.pytorch.utilities.data import _update_dataloader
from torch.utils.data import DistributedSampler
from torch_geometric.data import Data
from torch_geometric.data.lightning import LightningLinkData, LightningNodeData
from torch_geometric.loader import ImbalancedSampler, ZipLoader

from sme.gnn import (
    ClusterData,
    ClusterLoader,
    FixedSizeDataLoader,
    LinkNeighborLoader,
    NeighborLoader,
    NeighborSampler,
)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

LOADERS = {
    "nodes": lambda data, **more: NeighborLoader(data, [2], batch_size=50, **more),
    "links": lambda data, **more: LinkNeighborLoader(
        data, [2], neg_sampling="binary", batch_size=300, **more
    ),
    "clusters": lambda data, **more: ClusterLoader(ClusterData(data, 8), batch_size=2, **more),
    "sets": lambda data, **more: FixedSizeDataLoader(
        list(ClusterData(data, 8)), 2, strategy="stream_pack", **more
    ),
}


@pytest.mark.parametrize("kind", LOADERS)
@pytest.mark.parametrize("done", [0, 1, None])
def test_a_loaded_state_goes_on_where_it_was_saved(data, plain, kind, done):
    running, resumed = (LOADERS[kind](data, shuffle=True, seed=3) for _ in range(2))
    list(running)
    batches = iter(running)
    list(islice(batches, len(running) if done is None else done))
    resumed.load_state_dict(state := running.state_dict())
    assert resumed.state_dict() == state
    if done is not None:
        assert plain(resumed) == plain(batches)
    assert plain(resumed) == plain(running)


class Recorder(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.weight, self.seen = torch.nn.Parameter(torch.ones(1)), []

    def training_step(self, batch):
        self.seen.append(batch.n_id.tolist())
        return self.weight * batch.x.sum()

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.1)


def train(source, epochs, resume=None, **options):
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    trainer = lightning.Trainer(
        max_epochs=epochs, enable_checkpointing=bool(options), **quiet | options
    )
    trainer.fit(model := Recorder(), source, ckpt_path=resume)
    return trainer, model.seen


@pytest.mark.parametrize("seed", [5, None])
@pytest.mark.parametrize("moment", ["during", "after"])
def test_lightning_resumes_with_the_next_epoch(data, tmp_path, seed, moment):
    def run(epochs, resume=None, **options):
        torch.manual_seed(0)
        return train(LOADERS["nodes"](data, shuffle=True, seed=seed), epochs, resume, **options)

    trainer, before = run(2, callbacks=ModelCheckpoint(tmp_path, "during"))
    trainer.save_checkpoint(tmp_path / "after.ckpt")
    _, after = run(4, tmp_path / f"{moment}.ckpt")
    assert len(after) == 8
    assert not any(batch in before for batch in after)
    assert seed is None or before + after == run(4)[1]


def test_pygs_lightning_modules_take_the_sampler(data):
    sampler, options = NeighborSampler(data, [2]), {"batch_size": 25}
    more = {"input_val_nodes": [0], "eval_loader_kwargs": {"num_neighbors": [-1]}}
    nodes = LightningNodeData(data, node_sampler=sampler, **options, **more)
    _, seen = train(nodes, 1)
    assert sorted(seen[0][:25] + seen[1][:25]) == list(range(1, 200, 4))
    assert next(iter(nodes.val_dataloader())).num_edges == (data.edge_index[1] == 0).sum()
    links = LightningLinkData(data, data.edge_index, link_sampler=sampler, **options)
    batch = next(iter(links.train_dataloader()))
    assert batch.y[batch.edge_label_index].equal(data.edge_index[:, batch.input_id])


@pytest.mark.parametrize("kind", LOADERS)
def test_lightning_can_rebuild_a_loader_for_one_rank(data, plain, kind):
    options = {"seed": 1} | ({"replace": True} if kind in ("nodes", "links") else {})
    loader = LOADERS[kind](data, **options)
    shard = DistributedSampler(loader.dataset, 2, 1)
    wanted = LOADERS[kind](data, sampler=shard, **options)
    assert plain(_update_dataloader(loader, shard)) == plain(wanted)


def test_ranks_draw_apart_and_still_share_out_the_seeds(data, plain, monkeypatch):
    def epoch(rank, **options):
        monkeypatch.setattr(torch.distributed, "is_initialized", lambda: True)
        monkeypatch.setattr(torch.distributed, "get_rank", lambda: rank)
        monkeypatch.setattr(torch.distributed, "get_world_size", lambda: 2)
        torch.manual_seed(0)
        return plain(NeighborLoader(data, [2], batch_size=200, **options))[0]

    for seed in None, 1:
        assert epoch(0, seed=seed)["e_id"] != epoch(1, seed=seed)["e_id"]
        assert len({str(epoch(rank, seed=seed, shuffle=True)["input_id"]) for rank in (0, 1)}) == 2
    shards = [epoch(rank, sampler=DistributedSampler(range(200), 2, rank)) for rank in (0, 1)]
    assert sorted(shards[0]["input_id"] + shards[1]["input_id"]) == list(range(200))


def test_the_seed_also_decides_a_sampler_of_torchs(data, plain):
    def make():
        return LOADERS["nodes"](data, sampler=ImbalancedSampler(data.train_mask.long()), seed=1)

    loader, state = make(), torch.get_rng_state()
    assert plain(loader) == plain(make()) != plain(loader)
    assert torch.get_rng_state().equal(state)


@pytest.mark.parametrize("filter_per_worker", [False, True])
def test_pygs_zip_loader_takes_ours(data, filter_per_worker):
    loaders = [LOADERS[kind](data) for kind in ("nodes", "links")]
    nodes, links = next(iter(ZipLoader(loaders, filter_per_worker, batch_size=3)))
    assert nodes.y[:3].tolist() == [0, 1, 2]
    assert links.y[links.edge_label_index[:, :3]].equal(data.edge_index[:, :3])


def test_a_call_leaves_the_epochs_as_they_are(data, plain):
    called, fresh = (LOADERS["nodes"](data, shuffle=True, seed=1) for _ in range(2))
    assert not called([0, 1]).e_id.equal(called([0, 1]).e_id)
    assert plain(called) == plain(fresh)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_a_copy_is_a_loader_of_its_own(data, duplicate):
    loader = LOADERS["nodes"](data, num_workers=1, persistent_workers=True)
    list(loader)
    other = duplicate(loader)
    other.transform = lambda batch: batch.update({"marked": True})
    assert ("marked" in next(iter(other)), "marked" in next(iter(loader))) == (True, False)


def test_threads_change_no_batch_and_see_the_latest_features():
    ends = torch.randint(5000, (2, 100_000), generator=torch.Generator().manual_seed(0))
    threads = torch.get_num_threads()

    def epoch(count):
        torch.set_num_threads(count)
        graph, found = Data(x=torch.zeros(5000), edge_index=ends), []
        for step, batch in enumerate(NeighborLoader(graph, [10, 10], batch_size=1000, seed=0)):
            assert (batch.x == step).all()
            graph.x += 1
            found.append((batch.e_id.tolist(), threading.active_count()))
        return zip(*found, strict=True)

    try:
        (alone, few), (together, many) = epoch(1), epoch(3)
    finally:
        torch.set_num_threads(threads)
    assert alone == together
    assert max(many) > max(few)

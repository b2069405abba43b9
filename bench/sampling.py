"""Race the loaders against pyg-lib and DGL, and compare full fan-out with pyg-lib's.

    python -m bench.sampling [race] [links] [match] [scale] [remote] [cache] [padding]

The peers need an environment of their own: docs/benchmarks.md gives its commands.
"""

import os
import resource
import sys
import tempfile
import time
from functools import partial
from itertools import count, islice, pairwise, product
from pathlib import Path

import numpy as np
import torch
from torch_geometric import loader as pyg
from torch_geometric.data import Data, HeteroData

from bench.common import header, row, timed
from bench.families import power_law
from sme.gnn import (
    FeatureStore,
    FixedSizeDataLoader,
    LinkNeighborLoader,
    NeighborLoader,
    RemoteNeighborLoader,
)
from tests.processes import serving
from tests.truth import SHARED

FAN_OUT, BATCH_SIZE, NUM_FEATURES = [15, 10, 5], 1024, 100
ROUNDS, ROUND_SECONDS = 3, 0.6
WARM_UP = 6  # batches: more than any loader has drawn ahead while the others ran


def generated(size=500_000):
    arcs = power_law(size, int(15.13 * size)).tocoo()  # repeats merge, which leaves 30 a node
    return Data(edge_index=torch.from_numpy(np.array(arcs.coords, np.int64)), num_nodes=size)


def with_types(data):
    """Deal the nodes out to three types, which gives nine types of edge."""
    typed, names, ends = HeteroData(), "abc", data.edge_index
    for place, name in enumerate(names):
        typed[name].num_nodes = len(range(place, data.num_nodes, 3))
        if data.x is not None:
            typed[name].x = data.x[place::3].contiguous()
    for source, target in product(range(3), repeat=2):
        chosen = (ends[0] % 3 == source) & (ends[1] % 3 == target)
        typed[names[source], names[target]].edge_index = ends[:, chosen] // 3
    return typed


def pyg_style(kind, data, fan_out=FAN_OUT, batch_size=BATCH_SIZE, **options):
    loader = kind(data, fan_out, batch_size=batch_size, shuffle=True, **options)
    return (batch.num_edges for _ in count() for batch in loader)


def dgl_style(data):
    """DGL's fused sampler, called directly. It lists the seeds' fan-out last."""
    os.environ["DGLBACKEND"] = "pytorch"
    import dgl

    graph = dgl.graph(tuple(data.edge_index), num_nodes=data.num_nodes).formats("csc")
    sampler = dgl.dataloading.NeighborSampler(FAN_OUT[::-1], fused=True)

    def edges(seeds):
        dgl.utils.set_num_threads(torch.get_num_threads())
        nodes, _, blocks = sampler.sample_blocks(graph, seeds)
        if data.x is not None:
            data.x.index_select(0, nodes)
        return sum(block.num_edges() for block in blocks)

    return map(edges, torch.randperm(data.num_nodes).split(BATCH_SIZE))


def rates(streams):
    """Each stream's median of millions of edges a second, over rounds that take turns."""
    found = {name: [] for name in streams}
    for _ in range(ROUNDS):
        for name, stream in streams.items():
            sum(islice(stream, WARM_UP))
            start, edges = time.perf_counter(), 0
            while (seconds := time.perf_counter() - start) < ROUND_SECONDS:
                edges += next(stream)
            found[name].append(edges / seconds / 1e6)
    return {name: float(np.median(values)) for name, values in found.items()}


def race():
    data = generated()
    print(f"{data.num_nodes:,} nodes, {data.num_edges:,} nonzeros. Millions of edges a second:")
    header("features", "threads", "sme", "pyg-lib", "DGL", "sme over the faster")
    for width in 0, NUM_FEATURES:
        data.x = torch.rand(data.num_nodes, width) if width else None
        streams = {
            "sme": pyg_style(NeighborLoader, data),
            "pyg-lib": pyg_style(pyg.NeighborLoader, data),
        }
        streams["DGL"] = dgl_style(data)
        for threads in 1, 2:
            torch.set_num_threads(threads)
            ours, *peers = rates(streams).values()
            row(width, threads, ours, *peers, ours / max(peers))


def links():
    """Links with one negative each, and the same graph with types, at a third of the fan-out."""
    data = generated()
    typed, negatives = with_types(data), {"neg_sampling": "binary", "batch_size": BATCH_SIZE // 4}
    cases = {
        "links": (data, {"edge_label_index": data.edge_index[:, ::15], **negatives}),
        "typed nodes": (typed, {"fan_out": [5, 3, 2], "input_nodes": "a"}),
        "typed links": (typed, {"fan_out": [5, 3, 2], "edge_label_index": ("a", "b"), **negatives}),
    }
    header("batches", "threads", "sme", "pyg-lib", "sme over pyg-lib")
    for name, (graph, options) in cases.items():
        streams = {kind: pyg_style(kind, graph, **options) for kind in rivals(options)}
        for threads in 1, 2:
            torch.set_num_threads(threads)
            ours, theirs = rates(streams).values()
            row(name, threads, ours, theirs, ours / theirs)


def rivals(options):
    if "edge_label_index" in options:
        return LinkNeighborLoader, pyg.LinkNeighborLoader
    return NeighborLoader, pyg.NeighborLoader


def match():
    """Every attribute that pyg-lib's batches have, on a shuffled multigraph with one-way edges.

    On a much smaller graph PyG sorts the edges unstably, and only their order differs.
    """
    torch.manual_seed(0)
    size, num_edges = 150_000, 450_000
    data = Data(torch.rand(size, 4), torch.randint(size, (2, num_edges)), torch.rand(num_edges, 2))
    typed, ends = with_types(data), torch.randperm(size // 3)[:640].view(2, -1)
    labels = {"edge_label": torch.rand(320)}
    cases = {
        "nodes": (data, {"input_nodes": torch.rand(size) < 0.002}),
        "links": (data, {"edge_label_index": ends, **labels}),
        "typed nodes": (typed, {"input_nodes": ("b", ends[0])}),
        "typed links": (typed, {"edge_label_index": (("a", "c"), ends), **labels}),
        "links within a type": (typed, {"edge_label_index": (("c", "c"), ends)}),
    }
    variants = {}, {"replace": True}, {"disjoint": True}, {"subgraph_type": "bidirectional"}
    header("batches", "equal to pyg-lib's", "of")
    for name, (graph, inputs) in cases.items():
        same = []
        for options in variants:
            loaders = (
                k(graph, [-1] * 3, batch_size=16, **inputs, **options) for k in rivals(inputs)
            )
            # Of parallel edges, a bidirectional subgraph keeps any one.
            open_ = {"e_id", "edge_attr"} if "subgraph_type" in options else set()
            same += [is_equal(*pair, open_) for pair in zip(*loaders, strict=True)]
        row(name, sum(same), len(same))


def is_equal(ours, theirs, open_):
    return all(
        np.array_equal(own[key], other[key])
        for own, other in zip(ours.stores, theirs.stores, strict=True)
        for key in set(other.keys()) - open_
    )


def scale():
    torch.set_num_threads(1)
    header("nodes", "nonzeros", "set-up, s", "millions of edges a second", "peak of the run, GB")
    next(pyg_style(NeighborLoader, generated(2000)))
    for size in 50_000, 500_000, 5_000_000:
        ends = torch.from_numpy(np.random.default_rng(0).integers(size, size=(2, 30 * size)))
        start = time.perf_counter()
        stream = pyg_style(NeighborLoader, Data(edge_index=ends, num_nodes=size))
        set_up, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF)
        row(f"{size:,}", f"{30 * size:,}", set_up, rates({"": stream})[""], peak.ru_maxrss / 1e6)


def remote():
    """The race's graph through a server on this machine, whose cores the two share."""
    data = generated()
    header("features", "upload and set-up, s", "millions of edges a second")
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder)) as server:
        for width in 0, NUM_FEATURES:
            data.x = torch.rand(data.num_nodes, width) if width else None
            kind = partial(RemoteNeighborLoader, server.url)
            set_up, stream = timed(pyg_style, kind, data, features=())
            row(width, set_up, rates({"": stream})[""])


def cache():
    """Hit rates on PubMed, with a tenth of the rows hot and fan-out [10, 10]."""
    arrays = np.load(SHARED / "gnn" / "pubmed.npz")
    data = Data(edge_index=torch.from_numpy(arrays["edge_index"]), num_nodes=len(arrays["y"]))
    orders = "probability", "degree", "centrality"
    header("seeds", *orders)
    for seeds, size in (np.flatnonzero(arrays["train_mask"]), 20), (np.arange(data.num_nodes), 256):
        stores = [FeatureStore(arrays["y"], 0.1, order) for order in orders]
        for store in stores:
            options = {"batch_size": size, "shuffle": True, "seed": 0, "feature_store": store}
            loader = NeighborLoader(data, [10, 10], seeds, **options)
            for _ in range(10):
                list(loader)
        row(f"{len(seeds):,}", *(f"{store.hit_rate:.0%}" for store in stores))


def padding():
    """The share of the nodes that are padding, at the default sizes for 32 graphs a batch."""
    strategies = "pad_graph", "pad_batch", "stream_pack"
    header("set", *strategies)
    for name in "MUTAG", "PROTEINS", "IMDB-BINARY":
        arrays = np.load(SHARED / "gnn" / f"{name}.npz")
        owners, ends = arrays["graph_indicator"], torch.from_numpy(arrays["edge_index"])
        graphs = [
            Data(edge_index=ends[:, (ends[0] >= a) & (ends[0] < b)] - a, num_nodes=b - a)
            for a, b in pairwise(np.searchsorted(owners, np.arange(owners.max() + 2)).tolist())
        ]
        loaders = [FixedSizeDataLoader(graphs, 32, True, strategy=s, seed=0) for s in strategies]
        for loader in loaders:
            list(loader)
        row(name, *(f"{loader.padding.node_waste:.0%}" for loader in loaders))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (race, links, match, scale, remote, cache, padding)}
    for name in sys.argv[1:] or parts:
        parts[name]()

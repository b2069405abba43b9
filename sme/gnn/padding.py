"""Bring a `Data` to a fixed size."""

import copy
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import Data

from sme.arrays import BoolArray, IntArray
from sme.gnn.attributes import allocate, classify, select, to_numpy
from sme.sampling.sizes import FixedSizeOptions, PaddingReport
from sme.sampling.tables import Kinds

IDS: Kinds = {"n_id": "node", "e_id": "edge"}  # padded with 0, to keep a look-up by id in range


def fit(
    data: Data, known: Kinds, size: FixedSizeOptions, seed: int, hops: IntArray | None = None
) -> tuple[Data | None, PaddingReport]:
    """Trim, pad and mask one graph, or skip it. `hops` is each node's distance from the seeds."""
    if not size.admits(data.num_nodes, data.num_edges):
        return None, PaddingReport(skipped=1)
    kinds, before = classify([data], {**IDS, **known}), (data.num_nodes, data.num_edges)
    if not size.holds(*before):
        data = keep(data, kinds, *size.trim(to_numpy(data.edge_index), before[0], seed, hops))
    nodes, edges = data.num_nodes, data.num_edges
    data = pad(data, kinds, size.num_nodes, size.num_edges, size)
    add_masks(data, nodes, edges)
    return data, size.report(before, (nodes, edges))


def keep(data: Data, kinds: Kinds, nodes: BoolArray, edges: BoolArray) -> Data:
    """The part that two masks choose."""
    edge_index = (np.cumsum(nodes) - 1).take(to_numpy(data.edge_index)[:, edges])
    indices = np.flatnonzero(nodes), np.flatnonzero(edges), edge_index
    return select(data, kinds, *map(torch.from_numpy, indices))


def pad(data: Data, kinds: Kinds, num_nodes: int, num_edges: int, size: FixedSizeOptions) -> Data:
    """Add nodes, and edges among the added nodes."""
    padded = copy.copy(data)
    goals = {"node": (num_nodes, size.node_pad_value), "edge": (num_edges, size.edge_pad_value)}
    for key, kind in kinds.items():
        if kind != "graph":
            length, fill = goals[kind]
            dim = data.__cat_dim__(key, data[key])
            padded[key] = extend(data[key], length, 0 if key in IDS else fill, dim)
    # A ring, not loops: layers that drop loops would be left with a varying number of edges.
    spare, missing = num_nodes - data.num_nodes, num_edges - data.num_edges
    targets = torch.arange(missing) * spare // max(missing, 1)
    ring = torch.stack([(targets + 1) % max(spare, 1), targets]) + data.num_nodes
    padded.edge_index = torch.cat([data.edge_index, ring.to(data.edge_index)], dim=1)
    padded.num_nodes = num_nodes
    return padded


def extend(value: Any, length: int, fill: float, dim: int = 0) -> Any:
    """Lengthen a tensor with `fill`, a mask with False, and a list with None."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "biufc":
        value = torch.tensor(value)
    if not isinstance(value, Tensor):
        return [*value, *[None] * (length - len(value))]
    longer, real = allocate(value, length, dim), value.shape[dim]
    longer.narrow(dim, 0, real).copy_(value)
    longer.narrow(dim, real, length - real).fill_(fill_for(value, fill))
    return longer


def fill_for(value: Tensor, fill: float) -> float:
    return 0 if value.dtype == torch.bool else fill


def leading(count: int, length: int, data: Data) -> Tensor:
    """A mask of the first `count` places, on the graph's device."""
    return torch.arange(length, device=data.edge_index.device) < count


def add_masks(data: Data, real_nodes: int, real_edges: int) -> None:
    data.nodes_mask = leading(real_nodes, data.num_nodes, data)
    data.edges_mask = leading(real_edges, data.num_edges, data)

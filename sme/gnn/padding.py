"""Bring a `Data` to a fixed size."""

import copy
from collections.abc import Collection
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import Data

from sme.core.arrays import BoolArray, IntArray
from sme.errors import InputError
from sme.gnn.attributes import allocate, classify, select, to_numpy
from sme.sampling.sizes import FixedSizeOptions, PaddingReport
from sme.sampling.tables import Kinds

IDS: Kinds = {"n_id": "node", "e_id": "edge"}  # padded with 0, to keep a look-up by id in range


def fit(
    data: Data,
    known: Kinds,
    size: FixedSizeOptions,
    seed: int,
    hops: IntArray | None = None,
    pointers: Collection[str] = (),
) -> tuple[Data | None, PaddingReport]:
    """Trim, pad and mask one graph, or skip it.

    `hops` is each node's distance from the seeds. `pointers` are attributes that hold node indices.
    """
    if not size.admits(data.num_nodes, data.num_edges):
        return None, PaddingReport(skipped=1)
    kinds, before = classify([data], {**IDS, **known}), (data.num_nodes, data.num_edges)
    if not size.holds(*before):
        masks = size.trim(to_numpy(data.edge_index), before[0], seed, hops, named(data, pointers))
        data = keep(data, kinds, *masks, pointers)
    nodes, edges = data.num_nodes, data.num_edges
    data = pad(data, kinds, size.num_nodes, size.num_edges, size, pointers)
    add_masks(data, nodes, edges)
    return data, size.report(before, (nodes, edges))


def points_at_nodes(data: Data, key: str) -> bool:
    """Whether an attribute holds node indices, which PyG shifts when it joins graphs."""
    value = data[key]
    if key == "edge_index" or "batch" in key or not isinstance(value, Tensor | np.ndarray | int):
        return False
    if not np.array_equal(data.__inc__(key, value), data.num_nodes):
        return False
    nodes = np.asarray(to_numpy(value))
    return nodes.dtype.kind in "iu" and bool(((nodes >= 0) & (nodes < data.num_nodes)).all())


def named(data: Data, pointers: Collection[str]) -> IntArray:
    """The nodes that these attributes point at."""
    return np.concatenate([np.zeros(0, int), *(to_numpy(data[key]).ravel() for key in pointers)])


def keep(
    data: Data, kinds: Kinds, nodes: BoolArray, edges: BoolArray, pointers: Collection[str] = ()
) -> Data:
    """The part that two masks choose."""
    places = np.where(nodes, np.cumsum(nodes) - 1, -1)
    edge_index = places.take(to_numpy(data.edge_index)[:, edges])
    indices = np.flatnonzero(nodes), np.flatnonzero(edges), edge_index
    part = select(data, kinds, *map(torch.from_numpy, indices))
    for key in pointers:
        part[key] = torch.as_tensor(places.take(to_numpy(part[key]))).to(part[key])
        if (part[key] < 0).any():
            raise InputError(
                f"Trimming would cut a node that {key} names. Raise num_nodes, set "
                'oversize="skip", or name it in exclude_keys.'
            )
    return part


def pad(
    data: Data,
    kinds: Kinds,
    num_nodes: int,
    num_edges: int,
    size: FixedSizeOptions,
    pointers: Collection[str] = (),
) -> Data:
    """Add nodes, and edges among the added nodes."""
    padded = copy.copy(data)
    goals = {"node": (num_nodes, size.node_pad_value), "edge": (num_edges, size.edge_pad_value)}
    for key, kind in kinds.items():
        if kind != "graph":
            length, fill = goals[kind]
            fill = data.num_nodes if key in pointers else fill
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
    if value.dtype == torch.bool:
        return 0
    if value.is_floating_point() or value.is_complex():
        fits = not np.isfinite(fill) or abs(fill) <= torch.finfo(value.dtype).max
    else:
        limits = torch.iinfo(value.dtype)
        fits = limits.min <= fill <= limits.max and fill == int(fill)
    if not fits:
        raise InputError(
            f"The pad value {fill:g} does not fit an attribute of {value.dtype}. "
            "Choose another, or convert the attribute."
        )
    return fill


def filled(value: Any, fill: float) -> Any:
    """A value of the same form, with `fill` for each number, and nothing else of its content."""
    if isinstance(value, Tensor):
        return torch.full_like(value, fill_for(value, fill))
    if isinstance(value, np.ndarray | np.generic):
        is_number = value.dtype.kind in "iufc"
        blank = (
            filled(torch.tensor(np.array(value)), fill).numpy()
            if is_number
            else np.zeros_like(value)
        )
        return blank if isinstance(value, np.ndarray) else blank[()]
    if isinstance(value, dict):
        return {key: filled(part, fill) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [filled(part, fill) for part in value]
    if isinstance(value, bool | str | bytes):
        return type(value)()
    return filled(np.asarray(value), fill).item() if isinstance(value, int | float) else None


def leading(count: int, length: int, data: Data) -> Tensor:
    """A mask of the first `count` places, on the graph's device."""
    return torch.arange(length, device=data.edge_index.device) < count


def add_masks(data: Data, real_nodes: int, real_edges: int) -> None:
    data.nodes_mask = leading(real_nodes, data.num_nodes, data)
    data.edges_mask = leading(real_edges, data.num_edges, data)

"""Bring a PyG graph to a fixed size."""

import copy
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import Data

from sme.core.arrays import BoolArray, IntArray
from sme.errors import InputError
from sme.gnn.attributes import Layout, edge_indices, row_dim, select, store_of, tables
from sme.gnn.tensors import allocate, to_numpy
from sme.sampling.sizes import FixedSizeOptions, PaddingReport
from sme.sampling.tables import Kinds
from sme.sampling.types import NODE, Counts, NodeType, Type, counts_of

HOPS = "sme_hops"  # each node's distance from the seeds, while a batch is being fitted
IDS: Kinds = {"n_id": "node", "e_id": "edge"}  # padded with 0, to keep a look-up by id in range


def fit(
    data: Any,
    layout: Layout,
    size: FixedSizeOptions,
    seed: int,
    hops: Mapping[NodeType, IntArray] | None = None,
    pointers: Collection[str] = (),
) -> tuple[Any, PaddingReport]:
    """Trim, pad and mask one graph, or skip it and return None.

    `hops` is each node's distance from the seeds. `pointers` are attributes that hold node indices.
    """
    before = counts_of(data)
    if not size.admits(before):
        return None, PaddingReport(skipped=1)
    if not size.holds(before):
        ends = {name: to_numpy(edge_index) for name, edge_index in edge_indices(data).items()}
        hops = hops or {NODE: np.zeros(before[NODE], int)}
        data = keep(data, layout, size.trim(ends, hops, seed, named(data, pointers)), pointers)
    real = counts_of(data)
    data = pad(data, layout, {name: size.of(name) for name in real}, size, pointers)
    add_masks(data, real)
    return data, size.report(before, real)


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
    data: Any, layout: Layout, masks: Mapping[Type, BoolArray], pointers: Collection[str] = ()
) -> Any:
    """The part that a mask for each type chooses."""
    places = {name: np.where(mask, np.cumsum(mask) - 1, -1) for name, mask in masks.items()}
    ends = {}
    for name, edge_index in edge_indices(data).items():
        sources, targets = to_numpy(edge_index)[:, masks[name]]
        ends[name] = torch.from_numpy(
            np.stack([places[name[0]][sources], places[name[-1]][targets]])
        )
    rows = {name: torch.from_numpy(np.flatnonzero(mask)) for name, mask in masks.items()}
    part = select(data, layout, rows, ends)
    for key in pointers:
        part[key] = torch.as_tensor(places[NODE].take(to_numpy(part[key]))).to(part[key])
        if (part[key] < 0).any():
            raise InputError(
                f"Trimming would cut a node that {key} names. Raise num_nodes, set "
                'oversize="skip", or name it in exclude_keys.'
            )
    return part


def pad(
    data: Any, layout: Layout, goals: Counts, size: FixedSizeOptions, pointers: Collection[str] = ()
) -> Any:
    """Add nodes, and edges among the added nodes."""
    padded, real = copy.copy(data), counts_of(data)
    for name, key in tables(layout):
        fill = size.node_pad_value if isinstance(name, str) else size.edge_pad_value
        fill = 0 if key in (*IDS, HOPS) else real[NODE] if key in pointers else fill
        value = store_of(data, name)[key]
        store_of(padded, name)[key] = extend(value, goals[name], fill, row_dim(data, name, key))
    # A ring, not loops: layers that drop loops would be left with a varying number of edges.
    for name, edge_index in edge_indices(data).items():
        source, target, missing = name[0], name[-1], goals[name] - real[name]
        steps = torch.arange(missing) * (goals[target] - real[target]) // max(missing, 1)
        sources = (steps + 1) % max(goals[source] - real[source], 1)
        ring = torch.stack([real[source] + sources, real[target] + steps])
        store_of(padded, name).edge_index = torch.cat([edge_index, ring.to(edge_index)], dim=1)
    for node_type in (name for name in goals if isinstance(name, str)):
        store_of(padded, node_type).num_nodes = goals[node_type]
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


def leading(count: int, length: int, data: Any) -> Tensor:
    """A mask of the first `count` places, on the device of the graph's edges."""
    device = next((edge_index.device for edge_index in edge_indices(data).values()), None)
    return torch.arange(length, device=device) < count


def add_masks(data: Any, real: Counts) -> None:
    for name, length in counts_of(data).items():
        key = "nodes_mask" if isinstance(name, str) else "edges_mask"
        store_of(data, name)[key] = leading(real[name], length, data)

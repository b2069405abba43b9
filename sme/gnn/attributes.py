"""Which attributes of a PyG `Data` belong to nodes or to edges, and how to take a part of them."""

import copy
from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import get_worker_info
from torch_geometric.data import Data, HeteroData
from torch_geometric.loader.utils import index_select

from sme.errors import InputError
from sme.sampling.edges import InEdges
from sme.sampling.tables import Kind, Kinds, choose_kind, fitting_kinds

HUGE_PAGE_BYTES = 2**22  # from this size on, NumPy asks the kernel for huge pages


def as_data(graph: Any) -> Data:
    """A homogeneous `Data` as it is, or any other graph that sme reads as one."""
    if isinstance(graph, HeteroData | tuple):
        name = "A (FeatureStore, GraphStore) pair" if isinstance(graph, tuple) else "HeteroData"
        raise InputError(f"{name} is not supported. Pass a Data, as to_homogeneous() gives.")
    if not isinstance(graph, Data):
        from sme.graphs import GraphOptions, as_graph

        graph = as_graph(graph, GraphOptions())
        if graph.is_directed:
            raise InputError("The graph is directed. Pass a PyG Data, which keeps directions.")
        matrix = graph.adjacency
        targets, sources = matrix.tocoo().coords
        edge_index = torch.from_numpy(np.array([sources, targets], np.int64))
        return Data(edge_index=edge_index, num_nodes=matrix.shape[0])
    if graph.edge_index is None or "adj_t" in graph:
        raise InputError(
            "The Data needs an edge_index. adj_t is not supported: convert the batches."
        )
    return graph


def in_edges(data: Data, reverse: bool = False) -> InEdges:
    ends = to_numpy(data.edge_index)
    return InEdges.from_edge_index(ends[::-1] if reverse else ends, int(data.num_nodes))


def as_device(device: Any) -> torch.device:
    try:
        return torch.empty(0, device=device).device
    except (AssertionError, ImportError, RuntimeError, TypeError) as error:
        raise InputError(f'device={device!r} cannot be used. Pass another, or "cpu".') from error


def to_numpy(values: Any) -> Any:
    return values.detach().cpu().numpy() if isinstance(values, Tensor) else values


def classify(graphs: Iterable[Data], known: Kinds | None = None) -> dict[str, Kind]:
    """The kind of each attribute, from its length in all of the graphs."""
    known = known or {}
    fitting: dict[str, set[Kind]] = {}
    for graph in graphs:
        counts: dict[Kind, int] = {"node": graph.num_nodes, "edge": graph.num_edges}
        for key, value in graph.items():
            if key in ("edge_index", "num_nodes"):
                continue
            fits = fitting_kinds(key, _length(graph, key, value), counts, known.get(key))
            fitting[key] = fitting.get(key, fits) & fits
    return {key: known.get(key) or choose_kind(key, fits) for key, fits in fitting.items()}


def classify_whole(data: Data, known: Kinds | None = None) -> dict[str, Kind]:
    """As `classify`, for a graph that is cut into batches: its labels and masks must be cut too."""
    kinds = classify([data], known)
    for key, kind in kinds.items():
        is_label = key == "y" or key.endswith("_mask")
        if is_label and kind == "graph" and (_length(data, key, data[key]) or 0) > 1:
            classify([data], {key: "node"})  # which names the fault
    return kinds


def weight_kinds(data: Data, name: str | None) -> Kinds:
    """As in PyG, weights belong to the edges where their number leaves that open."""
    is_open = data.num_nodes == data.num_edges and name != "centrality"
    return {name: "edge"} if name and is_open else {}


def as_weights(value: Any) -> Any:
    return to_numpy(torch.as_tensor(value).double())


def _length(graph: Data, key: str, value: Any) -> int | None:
    if isinstance(value, Tensor) and value.layout != torch.strided:
        raise InputError(f"{key} is a sparse tensor, which is not supported. Call to_dense().")
    if isinstance(value, Tensor | np.ndarray):
        return int(value.shape[graph.__cat_dim__(key, value)]) if value.ndim else None
    return len(value) if isinstance(value, list | tuple) else None


def select(data: Data, kinds: Kinds, nodes: Tensor, edges: Tensor, edge_index: Tensor) -> Data:
    """A `Data` of the same class with these nodes and edges, which `edge_index` joins."""
    part = copy.copy(data)
    for key, kind in kinds.items():
        if kind != "graph":
            value = data[key]
            part[key] = gather(
                value, nodes if kind == "node" else edges, data.__cat_dim__(key, value)
            )
    part.edge_index = edge_index.to(data.edge_index.device)
    if "num_nodes" in data:
        part.num_nodes = len(nodes)
    return part


def gather(value: Any, index: Tensor, dim: int = 0) -> Any:
    """Take rows of a tensor, an array or a list. An array of numbers gives a tensor."""
    if isinstance(value, np.ndarray):
        rows = value.take(index.numpy(), axis=dim)
        return torch.from_numpy(np.asarray(rows)) if rows.dtype.kind in "biufc" else rows
    if not isinstance(value, Tensor):
        return [value[row] for row in index.tolist()]
    if value.requires_grad or not value.is_cpu:
        return value.index_select(dim, index.to(value.device))
    if get_worker_info():
        return index_select(value, index, dim)  # it writes straight into shared memory
    return torch.index_select(value, dim, index, out=allocate(value, len(index), dim))


def allocate(like: Tensor, length: int, dim: int = 0) -> Tensor:
    """An empty tensor of another length. In torch's small pages, faults cost more than a copy."""
    shape = list(like.shape)
    shape[dim] = length
    size = torch.Size(shape).numel() * like.element_size()
    if size < HUGE_PAGE_BYTES or not like.is_cpu:
        return like.new_empty(shape)
    return torch.from_numpy(np.empty(size, np.uint8)).view(like.dtype).view(shape)

"""Run a trained model on a whole graph, one layer at a time, in batches."""

import copy
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import Module, ModuleList
from torch_geometric.nn import GCNConv
from torch_geometric.nn.conv.gcn_conv import gcn_norm
from torch_geometric.nn.models.basic_gnn import BasicGNN

from sme.arrays import IntArray
from sme.errors import InputError
from sme.gnn.attributes import allocate, as_data, gather, in_edges, to_numpy
from sme.gnn.store import FeatureStore
from sme.sampling.edges import InEdges
from sme.sampling.neighbours import NeighborOptions, NeighborSampler

Step = Callable[[Tensor], Tensor]

MAX_REACH = 4  # so many hops hold most of a real graph, and batches no longer save memory
NUM_PROBES = 8  # nodes on which a layer's reach is tried
SAME = 1e-4  # relative to the largest output: above float32's rounding, below a missing hop


@torch.no_grad()
def layerwise_inference(
    model: Any,
    data: Any,
    batch_size: int = 4096,
    *,
    activation: Step | None = None,
    edge_attr: str | None = None,
    feature_store: FeatureStore | None = None,
    device: torch.device | str | None = None,
) -> Tensor:
    """Return, in host memory, what the model gives on the whole graph in evaluation mode.

    Args:
        model: PyG's `GraphSAGE`, `GCN`, `GAT` or the like, or a list of layers that are called as
            `layer(x, edge_index)`.
        activation: Applied between the layers of a list.
        edge_attr: The name of an edge attribute to pass to each layer as its third argument.
        feature_store: Take `x` from there.
        device: Where the batches go. By default, to the model's parameters.
    """
    data = as_data(data)
    x, edges = data.x if feature_store is None else feature_store, in_edges(data)
    if x is None or len(x) != edges.num_nodes or not len(x):
        raise InputError(
            f"Inference needs x, with a row for each of the {edges.num_nodes:,} nodes."
        )
    if edge_attr is not None and edge_attr not in data:
        raise InputError(f"edge_attr={edge_attr!r} is not an attribute of the data. Name one.")
    if batch_size < 1:
        raise InputError(f"batch_size={batch_size} is not allowed: it is at least 1.")
    layers = _layers(model, activation)
    parts = [model] if isinstance(model, Module) else [layer for layer, _ in layers]
    modules = ModuleList(part for part in parts if isinstance(part, Module))
    device = device or next((weights.device for weights in modules.parameters()), "cpu")
    values, sampler = data[edge_attr] if edge_attr else None, NeighborSampler(edges)
    with _evaluating(modules):
        for layer, after in layers:
            run = _Run(layer, after, x, sampler, values, device)
            if isinstance(layer, GCNConv) and layer.normalize:
                run.normalize(data.edge_index)
            x = run.on_all(batch_size)
    return torch.as_tensor(x)


def _layers(model: Any, activation: Step | None) -> list[tuple[Any, Step | None]]:
    """Each layer that passes messages, and what follows it node by node."""
    if isinstance(model, BasicGNN):
        if model.jk_mode is not None:
            raise InputError("A model with jk is not supported. Pass a list of its layers.")
        steps = [partial(_between, model, norm) for norm in model.norms[:-1]]
        return list(zip(model.convs, [*steps, None], strict=True))
    if not isinstance(model, Iterable) or not (layers := list(model)):
        raise InputError(
            f"The layers of this {type(model).__name__} are not known. Pass a list of them, as in "
            "layerwise_inference(model.convs, data, activation=torch.relu)."
        )
    return list(zip(layers, [*[activation] * (len(layers) - 1), None], strict=True))


def _between(model: Any, norm: Module, x: Tensor) -> Tensor:
    act = model.act or torch.nn.Identity()
    return torch.as_tensor(norm(act(x)) if model.act_first else act(norm(x)))


@contextmanager
def _evaluating(root: Module) -> Iterator[None]:
    modes = [(module, module.training) for module in root.modules()]
    root.eval()
    try:
        yield
    finally:
        for module, mode in modes:
            module.training = mode


@dataclass
class _Run:
    """One layer on one graph."""

    layer: Any
    after: Step | None
    x: Any
    sampler: NeighborSampler
    values: Tensor | None
    device: torch.device | str

    def normalize(self, edge_index: Tensor) -> None:
        """Weight a GCN's edges by the degrees of the whole graph, which no batch shows."""
        layer, size, dtype = self.layer, len(self.x), self.layer.lin.weight.dtype
        edge_index, self.values = gcn_norm(
            edge_index, self.values, size, layer.improved, layer.add_self_loops, layer.flow, dtype
        )
        self.sampler = NeighborSampler(InEdges.from_edge_index(to_numpy(edge_index), size))
        self.layer = copy.copy(layer)
        self.layer.normalize = False

    def on(self, nodes: IntArray, hops: int) -> Tensor:
        sample = self.sampler.sample(nodes, NeighborOptions([-1] * hops), seed=0)
        n_id, e_id = torch.from_numpy(sample.n_id), torch.from_numpy(sample.e_id)
        inputs = [self.x[n_id] if isinstance(self.x, FeatureStore) else gather(self.x, n_id)]
        inputs += [torch.from_numpy(sample.edge_index)]
        inputs += [] if self.values is None else [gather(self.values, e_id)]
        out: Tensor = self.layer(*(tensor.to(self.device) for tensor in inputs))[: len(nodes)]
        return (self.after(out) if self.after else out).cpu()

    def on_all(self, batch_size: int) -> Tensor:
        size, (hops, like) = len(self.x), self.reach()
        result = allocate(like, size)
        for first in range(0, size, batch_size):
            nodes = np.arange(first, min(first + batch_size, size))
            result[first : first + batch_size] = self.on(nodes, hops)
        return result

    def reach(self) -> tuple[int, Tensor]:
        """The hops after which one more changes nothing, and an output. Some layers look far."""
        probes = _probes(self.sampler.edges)
        near = self.on(probes, 1)
        for hops in range(1, MAX_REACH + 1):
            far = self.on(probes, hops + 1)
            slack = SAME * float(far.nan_to_num().abs().max())
            if torch.allclose(near, far, rtol=0, atol=slack, equal_nan=True):
                return hops, near
            near = far
        raise InputError(
            f"{self.layer} reads more than {MAX_REACH} hops, or is random. Run it unbatched."
        )


def _probes(edges: InEdges) -> IntArray:
    """A few nodes that have a second hop. They are drawn evenly: a hub's may be the whole graph."""
    targets, has_input = edges.targets(), np.diff(edges.starts) > 0
    deep = np.flatnonzero(
        np.bincount(targets[has_input[edges.sources] & (edges.sources != targets)])
    )
    return (
        np.random.default_rng(0).permutation(deep)[:NUM_PROBES] if len(deep) else np.zeros(1, int)
    )

"""`NeighborSampler`: sme's sampler as a PyG `BaseSampler`."""

from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch_geometric.data import HeteroData
from torch_geometric.sampler import (
    BaseSampler,
    HeteroSamplerOutput,
    NegativeSampling,
    NumNeighbors,
    SamplerOutput,
)
from torch_geometric.sampler.neighbor_sampler import edge_sample, node_sample

from sme.errors import InputError
from sme.gnn.attributes import (
    as_pyg,
    count_nodes,
    edge_indices,
    store_of,
    weight_layout,
    whole_layout,
)
from sme.gnn.epochs import for_rank, random_seed
from sme.gnn.tensors import as_weights, to_numpy, to_torch
from sme.sampling.edges import InEdges
from sme.sampling.importance import centrality
from sme.sampling.neighbours import NeighborOptions, Sampler
from sme.sampling.relations import Relation
from sme.sampling.samples import Sample
from sme.sampling.types import EDGE, NODE, EdgeType


class NeighborSampler(BaseSampler):  # type: ignore[misc]
    """In place of PyG's `NeighborSampler`, in its `NodeLoader`, `LinkLoader` and Lightning data.

    The arguments are PyG's, and `weight_attr` is as for `NeighborLoader`. Draws follow
    `torch.manual_seed`, unless a call has a `seed`.

    >>> from torch_geometric.data import Data
    >>> from torch_geometric.loader import NodeLoader
    >>> data = Data(edge_index=torch.tensor([[1, 2, 3], [0, 0, 1]]), num_nodes=4)
    >>> NodeLoader(data, NeighborSampler(data, [-1]))([0]).n_id
    tensor([0, 1, 2])
    """

    def __init__(
        self,
        data: Any,
        num_neighbors: Any,
        subgraph_type: Any = "directional",
        replace: bool = False,
        disjoint: bool = False,
        temporal_strategy: str = "uniform",
        time_attr: None = None,
        weight_attr: str | None = None,
        is_sorted: bool = False,
        share_memory: bool = False,
        directed: bool = True,
    ) -> None:
        refuse(time_attr=time_attr, temporal_strategy=temporal_strategy)
        data = as_pyg(data)
        self.edge_types = data.edge_types if isinstance(data, HeteroData) else None
        self.subgraph_type = subgraph_type if directed else "induced"
        self.num_neighbors, self.replace, self.disjoint = num_neighbors, replace, disjoint
        if self.options.num_neighbors and not edge_indices(data):
            raise InputError("The graph has no edge_index. Give it one, or pass num_neighbors=[].")
        self.weight_attr, self.core = weight_attr, _sampler_of(data, weight_attr)

    @property
    def num_neighbors(self) -> NumNeighbors:
        return self._num_neighbors

    @num_neighbors.setter
    def num_neighbors(self, given: Any) -> None:
        self._fan_outs, self._by_type = fan_outs(given, self.edge_types)
        self._num_neighbors = NumNeighbors(self._by_type or self._fan_outs)

    @property
    def options(self) -> NeighborOptions:
        """Made anew, since Lightning sets other attributes on a copy for validation."""
        kind: Any = getattr(self.subgraph_type, "value", self.subgraph_type)
        return NeighborOptions(self._fan_outs, self.replace, kind, self.disjoint, self._by_type)

    def sample_from_nodes(self, index: Any, seed: int | None = None) -> Any:
        return node_sample(index, partial(self._sample, _or_random(seed)))

    def sample_from_edges(
        self, index: Any, neg_sampling: NegativeSampling | None = None, seed: int | None = None
    ) -> Any:
        seed, counts = _or_random(seed), self.core.num_nodes
        negatives = neg_sampling and _Negatives(neg_sampling, seed)
        grow = partial(self._sample, seed)
        return edge_sample(index, grow, counts.get(NODE, counts), self.disjoint, None, negatives)

    def _sample(self, seed: int, nodes: Any, time: Any) -> Any:
        refuse(input_time=time)
        by_type = nodes if isinstance(nodes, dict) else {NODE: nodes}
        seeds = {name: to_numpy(own) for name, own in by_type.items()}
        return as_output(self.core.sample(seeds, self.options, seed))


class _Negatives(NegativeSampling):  # type: ignore[misc]
    """PyG's negatives, from a generator of their own."""

    def __init__(self, like: NegativeSampling, seed: int) -> None:
        super().__init__(like.mode, like.amount, like.src_weight, like.dst_weight)
        self._generator = torch.Generator().manual_seed(seed)

    def sample(self, num_samples: int, endpoint: str, num_nodes: int) -> Tensor:
        if (weight := getattr(self, f"{endpoint}_weight")) is None:
            return torch.randint(num_nodes, (num_samples,), generator=self._generator)
        if weight.shape != (num_nodes,):
            raise InputError(f"{endpoint}_weight needs a number for each of {num_nodes:,} nodes.")
        return torch.multinomial(
            weight.cpu().double(), num_samples, True, generator=self._generator
        )


def refuse(**arguments: Any) -> None:
    """PyG's arguments that are allowed at their defaults only."""
    for name, value in arguments.items():
        if value is not None and (name != "temporal_strategy" or value != "uniform"):
            raise InputError(f"{name} is not supported. Leave it out, or use PyG's own loader.")


def fan_outs(
    given: Any, edge_types: list[EdgeType] | None = None
) -> tuple[list[int], dict[EdgeType, list[int]] | None]:
    """Check PyG's `num_neighbors`. Return one list, and each edge type's own if they have any."""
    values, default = (
        (given.values, given.default) if type(given) is NumNeighbors else (given, None)
    )
    if not isinstance(values, dict):
        return NeighborOptions(values).num_neighbors, None
    if edge_types is None:
        raise InputError("num_neighbors for each edge type needs HeteroData. Pass one list.")
    try:
        lists = NumNeighbors(values, default).get_values(edge_types)
    except ValueError as error:
        raise InputError(f"num_neighbors: {error}. The edge types are {edge_types}.") from None
    by_type = {name: NeighborOptions(own).num_neighbors for name, own in lists.items()}
    return next(iter(by_type.values()), []), by_type


def as_output(sample: Sample) -> SamplerOutput | HeteroSamplerOutput:
    nodes, edges = sample.nodes.items(), sample.edges.items()
    ends = {name: torch.from_numpy(own.edge_index) for name, own in edges}
    fields: dict[str, dict[Any, Any]] = {
        "node": {name: torch.from_numpy(own.n_id) for name, own in nodes},
        "batch": {name: to_torch(own.batch) for name, own in nodes if own.batch is not None},
        "num_sampled_nodes": {name: own.num_sampled_nodes for name, own in nodes},
        "row": {name: own[0] for name, own in ends.items()},
        "col": {name: own[1] for name, own in ends.items()},
        "edge": {name: to_torch(own.e_id) for name, own in edges},
        "num_sampled_edges": {name: own.num_sampled_edges for name, own in edges},
    }
    if NODE not in sample.nodes:
        return HeteroSamplerOutput(**fields)
    return SamplerOutput(**{key: own.get(NODE, own.get(EDGE)) for key, own in fields.items()})


def _or_random(seed: int | None) -> int:
    return for_rank(random_seed()) if seed is None else seed


def _sampler_of(data: Any, weight_attr: str | None) -> Sampler:
    layout = whole_layout(data, weight_layout(data, weight_attr))
    num_nodes = {name: count_nodes(data, name) for name in layout if isinstance(name, str)}
    ends = edge_indices(data) or ({EDGE: torch.empty(2, 0)} if NODE in num_nodes else {})
    edges = {
        name: InEdges.from_edge_index(
            to_numpy(own), count_nodes(data, name[-1]), count_nodes(data, name[0])
        )
        for name, own in ends.items()
    }
    plain = Sampler(num_nodes, {name: Relation(own) for name, own in edges.items()})
    if weight_attr is None:
        return plain

    weights = {}
    for name in edges:
        for holder in name[0], name:  # the edges' own weights come before their sources'
            if (kind := layout.get(holder, {}).get(weight_attr)) in ("node", "edge"):
                weights[name] = as_weights(store_of(data, holder)[weight_attr]), kind
    if not weights:
        if weight_attr != "centrality":
            raise InputError(
                f"weight_attr={weight_attr!r} is not an attribute with a number for each edge "
                'or each node. Name one, or pass "centrality".'
            )
        walks = centrality(plain)
        weights = {name: (walks[name[0]], "node") for name in edges}
    weighted = {
        name: Relation(edges[name], values, kind, num_nodes[name[0]])
        for name, (values, kind) in weights.items()
    }
    return Sampler(num_nodes, {**plain.relations, **weighted})

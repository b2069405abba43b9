"""`NeighborLoader`, in place of PyG's."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch_geometric.data import Data
from torch_geometric.loader import AffinityMixin

from sme.errors import InputError
from sme.gnn.attributes import as_data, as_weights, classify_whole, in_edges, weight_kinds
from sme.gnn.loader import Draw, Made
from sme.gnn.seeds import SeedLoader, as_tensors, neighbor_options, refuse
from sme.gnn.store import FeatureStore
from sme.sampling.importance import centrality
from sme.sampling.neighbours import NeighborSampler
from sme.sampling.sizes import FixedSizeOptions


class NeighborLoader(SeedLoader, AffinityMixin):  # type: ignore[misc]
    """PyG's `NeighborLoader` for a homogeneous graph, without pyg-lib.

    Args:
        weight_attr: An edge attribute to draw in proportion to, or a node attribute that weights
            each edge by its source. "centrality" is computed if the data has no such attribute.
        seed: With it, the batches depend on the epoch alone. Without, on `torch.manual_seed`.
        fixed_size: Pad each batch to this size.
        feature_store: Take `x` from there.

    The others are PyG's and torch's. Temporal sampling and a custom sampler are refused.

    >>> data = Data(edge_index=torch.tensor([[1, 2, 3], [0, 0, 1]]), num_nodes=4)
    >>> next(iter(NeighborLoader(data, [-1, -1], input_nodes=[0]))).n_id
    tensor([0, 1, 2, 3])
    """

    def __init__(
        self,
        data: Any,
        num_neighbors: list[int],
        input_nodes: Any = None,
        input_time: None = None,
        replace: bool = False,
        subgraph_type: str = "directional",
        disjoint: bool = False,
        temporal_strategy: str = "uniform",
        time_attr: None = None,
        weight_attr: str | None = None,
        transform: Callable[[Data], Data] | None = None,
        transform_sampler_output: None = None,
        is_sorted: bool = False,
        filter_per_worker: bool | None = None,
        neighbor_sampler: None = None,
        directed: bool = True,
        *,
        seed: int | None = None,
        fixed_size: FixedSizeOptions | None = None,
        feature_store: FeatureStore | None = None,
        **kwargs: Any,
    ) -> None:
        refuse(
            input_time=input_time,
            time_attr=time_attr,
            temporal_strategy=temporal_strategy,
            transform_sampler_output=transform_sampler_output,
            neighbor_sampler=neighbor_sampler,
        )
        if not isinstance(feature_store, FeatureStore | None):
            raise InputError("feature_store must be sme's FeatureStore. Pass FeatureStore(x).")
        self.data, self.feature_store = as_data(data), feature_store
        self.options = neighbor_options(num_neighbors, replace, subgraph_type, disjoint, directed)
        edges = in_edges(self.data)
        super().__init__(input_nodes, edges.num_nodes, transform, seed, fixed_size, **kwargs)

        self._known = weight_kinds(self.data, weight_attr)
        kind = classify_whole(self.data, self._known).get(weight_attr or "")
        if weight_attr is None:
            self._sampler = NeighborSampler(edges)
        elif kind in ("node", "edge"):
            self._sampler = NeighborSampler(edges, as_weights(self.data[weight_attr]), kind)
        elif weight_attr == "centrality":
            self._sampler = NeighborSampler(edges, centrality(edges), "node")
        else:
            raise InputError(
                f"weight_attr={weight_attr!r} is not an attribute with a number for each edge "
                'or each node. Name one, or pass "centrality".'
            )

        if feature_store is not None:
            feature_store.rank_for(self._sampler, self._seeds, self.options, self._most_seeds)
        # A worker can neither reach a GPU's memory nor count the store's hits, nor keep gradients.
        tensors = (value for _, value in self.data.items() if isinstance(value, Tensor))
        is_plain = all(tensor.is_cpu and not tensor.requires_grad for tensor in tensors)
        self.filter_per_worker = (
            is_plain and feature_store is None and filter_per_worker is not False
        )

    def __call__(self, index: Any) -> Data | None:
        """The batch that grows from these positions of `input_nodes`."""
        draw = Draw(torch.as_tensor(index).tolist(), self._next_seed())
        return self._finish(self._make(draw))[0]

    def _make(self, draw: Draw) -> Any:
        sample = self._sampler.sample(self._seeds[draw.items], self.options, draw.seed)
        fields = as_tensors(sample.fields())
        return self._fill(fields, draw) if self.filter_per_worker else (fields, draw)

    def _finish(self, made: Any) -> Made:
        return super()._finish(made) if self.filter_per_worker else self._fill(*made)

    def _fill(self, fields: dict[str, Any], draw: Draw) -> Made:
        kinds = classify_whole(self.data, self._known)  # anew: scripts change `loader.data`
        if self.feature_store is not None:
            kinds.pop("x", None)
            fields["x"] = self.feature_store[fields["n_id"]]
        return self._assemble(self.data, kinds, fields, draw)

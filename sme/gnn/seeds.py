"""What the loaders share whose batches grow from seeds: from a sample to a finished batch."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch_geometric.sampler import SamplerOutput

from sme.errors import InputError
from sme.gnn.attributes import Layout, edge_indices, layout_of, select, store_of
from sme.gnn.loader import Loader, Made
from sme.gnn.padding import HOPS, IDS, extend, fit, leading
from sme.gnn.tensors import stacked, to_numpy
from sme.sampling.edges import check_nodes
from sme.sampling.sizes import FixedSizeOptions, PaddingReport
from sme.sampling.tables import Kind, Kinds
from sme.sampling.types import EDGE, NODE, NodeType, Type

_UNCUT = "input_id", "num_sampled_nodes", "num_sampled_edges"
OWN_KINDS: Kinds = {**IDS, "batch": "node", **dict.fromkeys(_UNCUT, "graph")}


def seed_nodes(given: Any, num_nodes: int, input_id: Any) -> tuple[Tensor, Tensor]:
    """The seeds, and what a batch's `input_id` calls each."""
    chosen = np.arange(num_nodes) if given is None else np.asarray(to_numpy(given))
    nodes = check_nodes("input_nodes", chosen, num_nodes)
    if input_id is None:
        input_id = nodes if chosen.dtype == bool else np.arange(len(nodes))
    if len(input_id) != len(nodes):
        raise InputError(f"input_id needs an entry for each of the {len(nodes):,} seeds.")
    return torch.from_numpy(nodes), torch.as_tensor(input_id)


def assemble(data: Any, layout: Layout, out: Any) -> Any:
    """Join a sampler's output with its part of the data."""

    def by_type(field: str, name: Any) -> dict[Any, Any]:
        value = getattr(out, field)
        return {name: value} if isinstance(out, SamplerOutput) else value or {}

    nodes, edges, targets = by_type("node", NODE), by_type("edge", EDGE), by_type("col", EDGE)
    ends = {name: stacked(row, targets[name]) for name, row in by_type("row", EDGE).items()}
    batch = select(data, layout, nodes | edges, ends)
    for key, ids in ("n_id", nodes), ("e_id", edges):
        for name, own in ids.items():
            if key not in store_of(batch, name):  # the user's own stay
                setattr(store_of(batch, name), key, own)
    for key, plain in ("batch", NODE), ("num_sampled_nodes", NODE), ("num_sampled_edges", EDGE):
        for name, value in by_type(key, plain).items():
            setattr(store_of(batch, name), key, value)
    return batch


class SeedLoader(Loader):
    """Batches that grow from seeds. As it stands, those are nodes of the type `_seed_type`."""

    transform: Callable[[Any], Any] | None
    _seed_type: Any = NODE
    _labels: Sequence[str] = ()  # further attributes that `_pad_labels` sees to

    def __init__(self, source: Mapping[str, Any], num_inputs: int, **kwargs: Any) -> None:
        if kwargs.get("shuffle") and not num_inputs:
            raise InputError(
                "There is nothing to shuffle. Choose at least one of the input_nodes or links."
            )
        super().__init__(source, **kwargs)
        wanted = self.batch_size or getattr(self.batch_sampler, "batch_size", None)
        if self.fixed_size and not wanted:
            raise InputError("With fixed_size, a batch_sampler needs the attribute batch_size.")
        self._most_inputs = min(wanted or 1, num_inputs)
        self._added_kinds: dict[Type, dict[str, Kind]] = {}
        if self.fixed_size and isinstance(self._seed_type, str):
            self.fixed_size.require_room(self._most_inputs, "seeds", self._seed_type)

    def _label(self, batch: Any, metadata: Any) -> None:
        """Say in the batch what it grew from."""
        seeds = store_of(batch, self._seed_type)
        seeds.input_id, seeds.batch_size = metadata[0], len(metadata[0])

    def _pad_labels(self, batch: Any) -> None:
        seeds = store_of(batch, self._seed_type)
        seeds.seeds_mask = leading(seeds.batch_size, seeds.num_nodes, batch)

    def _complete(self, batch: Any, layout: Layout, metadata: Any, seed: int) -> Made:
        """Label an assembled batch, transform it and fix its size."""
        self._label(batch, metadata)
        if self._seed_type not in (NODE, EDGE):
            batch.input_type = self._seed_type
        node_types = [name for name in layout if isinstance(name, str)] if self.fixed_size else []
        counts = {name: store_of(batch, name).num_sampled_nodes for name in node_types}
        if self.transform:
            batch = self.transform(batch)
        if not self.fixed_size:
            return batch, PaddingReport()
        return self._fit(batch, layout, counts, self.fixed_size, seed)

    def _fit(
        self,
        batch: Any,
        layout: Layout,
        counts: dict[NodeType, list[int]],
        size: FixedSizeOptions,
        seed: int,
    ) -> Made:
        if not edge_indices(batch) or any(
            store_of(batch, name).num_nodes != sum(own) for name, own in counts.items()
        ):
            raise InputError("With fixed_size, a transform must keep edge_index and the nodes.")
        for store in (store_of(batch, name) for name in edge_indices(batch)):
            if len(store.get("e_id", ())) != store.num_edges:  # a transform's own edges have no id
                del store["e_id"]
        if size.oversize == "trim":
            for name, own in counts.items():
                size.require_room(own[0], "seeds", name)
        # Kept from batch to batch, for one may have as many nodes as edges by chance.
        known = {name: {**self._added_kinds.get(name, {}), **layout[name]} for name in layout}
        own_kinds: Kinds = {**OWN_KINDS, **dict.fromkeys(self._labels, "graph")}
        self._added_kinds = layout_of(batch, {name: {**known[name], **own_kinds} for name in known})
        hops = {name: np.repeat(np.arange(len(own)), own) for name, own in counts.items()}
        for name in hops:  # as an attribute, they follow the nodes that stay
            store_of(batch, name)[HOPS], self._added_kinds[name][HOPS] = hops[name], "node"
        fitted, report = fit(batch, self._added_kinds, size, seed, hops)
        if fitted is not None:
            self._recount(fitted, counts)
            self._pad_labels(fitted)
            inputs = store_of(fitted, self._seed_type)
            inputs.input_id = extend(inputs.input_id, self._most_inputs, 0)
        return fitted, report

    def _recount(self, batch: Any, counts: Mapping[NodeType, list[int]]) -> None:
        """The padding counts as part of the last hop, so `trim_to_layer` cuts it off first."""
        hops = {}
        for name, own in counts.items():
            store = store_of(batch, name)
            hops[name] = to_numpy(store.pop(HOPS))[to_numpy(store.nodes_mask)]
            store.num_sampled_nodes = _counts(hops[name], len(own), store.num_nodes)
            if "batch" in store:
                store.batch[~store.nodes_mask] = self._most_inputs
        for edge_type, edge_index in edge_indices(batch).items():
            if per_hop := (store := store_of(batch, edge_type)).get("num_sampled_edges"):
                reached = hops[edge_type[-1]][to_numpy(edge_index[1, store.edges_mask])]
                store.num_sampled_edges = _counts(reached, len(per_hop), store.num_edges)


def _counts(hops: Any, num_hops: int, total: int) -> list[int]:
    inner: list[int] = np.bincount(hops, minlength=num_hops)[: num_hops - 1].tolist()
    return [*inner, total - sum(inner)]

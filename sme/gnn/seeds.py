"""What the local and the remote neighbour loader share: from seeds to a finished batch."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch_geometric.data import Data
from torch_geometric.sampler import NumNeighbors

from sme.errors import InputError
from sme.gnn.attributes import classify, select, to_numpy
from sme.gnn.loader import Draw, Loader, Made
from sme.gnn.padding import IDS, extend, fit, leading
from sme.sampling.neighbours import NeighborOptions, check_nodes
from sme.sampling.sizes import FixedSizeOptions, PaddingReport
from sme.sampling.tables import Kinds

OWN_KINDS: Kinds = {
    "batch": "node",
    "input_id": "graph",
    "num_sampled_nodes": "graph",
    "num_sampled_edges": "graph",
}
UNSUPPORTED = (
    "input_time",
    "time_attr",
    "temporal_strategy",
    "transform_sampler_output",
    "neighbor_sampler",
)


def neighbor_options(
    num_neighbors: Any, replace: bool, kind: Any, disjoint: bool, directed: bool
) -> NeighborOptions:
    """Check PyG's arguments, which may be its own enum and its own wrapper of a list."""
    if isinstance(num_neighbors, dict):
        raise InputError("num_neighbors for each edge type is not supported. Pass one list.")
    fan_outs = num_neighbors.values if isinstance(num_neighbors, NumNeighbors) else num_neighbors
    kind = getattr(kind, "value", kind) if directed else "induced"
    return NeighborOptions(fan_outs, replace, kind, disjoint)


def refuse(**arguments: Any) -> None:
    """PyG's arguments that are allowed at their defaults only."""
    for name, value in arguments.items():
        if value is not None and (name != "temporal_strategy" or value != "uniform"):
            raise InputError(f"{name} is not supported. Leave it out, or use PyG's own loader.")


def as_tensors(fields: dict[str, Any]) -> dict[str, Any]:
    return {k: torch.from_numpy(v) if isinstance(v, np.ndarray) else v for k, v in fields.items()}


class SeedLoader(Loader):
    """Batches that grow from seed nodes."""

    def __init__(
        self,
        input_nodes: Any,
        num_nodes: int,
        transform: Callable[[Data], Data] | None,
        seed: int | None,
        fixed_size: FixedSizeOptions | None,
        input_id: Any = None,
        **kwargs: Any,
    ) -> None:
        if isinstance(input_nodes, tuple) and len(input_nodes) == 2:
            if isinstance(input_nodes[0], str):
                raise InputError("input_nodes with a node type is not supported. Pass the nodes.")
            if input_nodes[0] is None:  # PyG's form for a graph without types
                input_nodes = input_nodes[1]
        given = np.arange(num_nodes) if input_nodes is None else np.asarray(to_numpy(input_nodes))
        self.input_nodes, self.transform, self._kinds = input_nodes, transform, OWN_KINDS
        self._seeds = check_nodes("input_nodes", given, num_nodes)
        if input_id is None:
            input_id = self._seeds if given.dtype == bool else np.arange(len(given))
        self._input_ids = torch.as_tensor(input_id)
        if len(self._input_ids) != len(self._seeds):
            raise InputError(f"input_id needs an entry for each of the {len(self._seeds):,} seeds.")
        super().__init__(range(len(self._seeds)), seed, fixed_size, **kwargs)
        wanted = self.batch_size or getattr(self.batch_sampler, "batch_size", None)
        if fixed_size and not wanted:
            raise InputError("With fixed_size, a batch_sampler needs the attribute batch_size.")
        self._most_seeds = min(wanted or 1, len(self._seeds))
        if fixed_size:
            fixed_size.require_room(self._most_seeds, "seeds")

    def _assemble(self, data: Data, kinds: Kinds, fields: dict[str, Any], draw: Draw) -> Made:
        """Join a sample's fields with their part of the data, transform that and fix its size."""
        batch = select(data, kinds, fields["n_id"], fields["e_id"], fields.pop("edge_index"))
        batch.batch = None
        for key, value in fields.items():
            if key not in IDS or key not in kinds:  # the user's own n_id and e_id stay
                batch[key] = value
        batch.input_id, batch.batch_size = self._input_ids[draw.items], len(draw.items)
        counts = batch.num_sampled_nodes
        if self.transform:
            batch = self.transform(batch)
        if not self.fixed_size:
            return batch, PaddingReport()
        return self._fit(batch, kinds, counts, self.fixed_size, draw)

    def _fit(
        self, batch: Data, kinds: Kinds, counts: list[int], size: FixedSizeOptions, draw: Draw
    ) -> Made:
        if batch.edge_index is None or batch.num_nodes != sum(counts):
            raise InputError("With fixed_size, a transform must keep edge_index and the nodes.")
        if len(batch.get("e_id", ())) != batch.num_edges:  # a transform's own edges have no id
            del batch.e_id
        # Kept from batch to batch, for one may have as many nodes as edges by chance.
        self._kinds = classify([batch], {**self._kinds, **kinds})
        hops = np.repeat(np.arange(len(counts)), counts)
        fitted, report = fit(batch, self._kinds, size, draw.seed, hops)
        if fitted is None:
            return None, report
        # The padding counts as part of the last hop, so that `trim_to_layer` cuts it off first.
        hops = hops[: report.real_nodes]
        fitted.num_sampled_nodes = _counts(hops, len(counts), fitted.num_nodes)
        if fitted.get("num_sampled_edges"):
            targets = to_numpy(fitted.edge_index[1, : report.real_edges])
            fitted.num_sampled_edges = _counts(hops[targets], len(counts) - 1, fitted.num_edges)
        if "batch" in fitted:
            fitted.batch[report.real_nodes :] = self._most_seeds
        fitted.input_id = extend(fitted.input_id, self._most_seeds, 0)
        fitted.seeds_mask = leading(len(draw.items), fitted.num_nodes, fitted)
        return fitted, report


def _counts(hops: Any, num_hops: int, total: int) -> list[int]:
    inner: list[int] = np.bincount(hops, minlength=num_hops)[: num_hops - 1].tolist()
    return [*inner, total - sum(inner)]

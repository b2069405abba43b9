"""`ClusterData` and `ClusterLoader`, in place of PyG's.

Reference: Chiang, Liu, Si, Li, Bengio and Hsieh, "Cluster-GCN", 2019.
"""

import sys
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset
from torch_geometric.data import Data

from sme.errors import InputError
from sme.gnn.attributes import as_data, in_edges, select, whole_layout
from sme.gnn.epochs import Draw
from sme.gnn.loader import Loader, Made
from sme.gnn.padding import IDS, fit
from sme.sampling.clusters import ClusterOptions, SavedPartition, partition
from sme.sampling.sizes import FixedSizeOptions, PaddingReport
from sme.sampling.types import EDGE, NODE


class Partition(NamedTuple):
    """Part i has the nodes `node_perm[partptr[i]:partptr[i + 1]]`."""

    partptr: Tensor
    node_perm: Tensor


class ClusterData(Dataset[Data]):
    """PyG's `ClusterData` on pymetis. One-way edges count both ways for the cut, and stay as given.

    A partition in `save_dir` is found again only by the same graph, options and `seed`.
    """

    def __init__(
        self,
        data: Any,
        num_parts: int,
        recursive: bool = False,
        save_dir: str | PathLike[str] | None = None,
        filename: str | None = None,
        log: bool = True,
        keep_inter_cluster_edges: bool = False,
        sparse_format: str = "csr",
        *,
        seed: int = 0,
    ) -> None:
        if sparse_format not in ("csr", "csc"):
            raise InputError(
                f'sparse_format={sparse_format!r} is not allowed: pass "csr" or "csc".'
            )
        options = ClusterOptions(num_parts, recursive, seed)
        self.graph, self.num_parts = as_data(data), options.num_parts
        self.keep_inter_cluster_edges, self.sparse_format = keep_inter_cluster_edges, sparse_format
        whole_layout(self.graph)  # a faulty attribute is refused before the long work
        # Edges come sorted by target. For "csr", those of the reversed graph are reversed again.
        self._edges = in_edges(self.graph, reverse=sparse_format == "csr")

        stem = Path(filename or "metis").stem
        saved = save_dir and SavedPartition(Path(save_dir), stem, self._edges, options)
        parts = saved.load() if saved else None
        if parts is None:
            if log:
                print(f"Cutting the graph into {num_parts:,} parts with METIS.", file=sys.stderr)
            parts = partition(self._edges, options)
            if saved:
                saved.save(parts)
        order = np.argsort(parts, kind="stable")
        starts = np.searchsorted(parts[order], np.arange(self.num_parts + 1))
        # METIS may leave a part empty. It then takes a node from the parts beside it.
        steps = np.arange(self.num_parts + 1)
        starts = np.maximum.accumulate(starts - steps).clip(max=len(parts) - self.num_parts) + steps
        self.partition = Partition(torch.from_numpy(starts), torch.from_numpy(order))

    def __len__(self) -> int:
        return self.num_parts

    def __getitem__(self, index: int) -> Data:
        if isinstance(index, slice) or np.ndim(index):
            raise InputError("ClusterData takes one index. For several parts, call join([1, 2]).")
        if self.keep_inter_cluster_edges:
            raise InputError(
                "keep_inter_cluster_edges=True is not supported for a single part. "
                "ClusterLoader keeps the edges between the parts of a batch."
            )
        return self.join([range(self.num_parts)[index]])

    @cached_property
    def data(self) -> Data:
        """The whole graph, with its nodes in the order of the parts."""
        return self.join(list(range(self.num_parts)))

    def join(self, parts: list[int]) -> Data:
        """These parts with all edges among them. `n_id` and `e_id` name the graph's own."""
        starts, order = (tensor.numpy() for tensor in self.partition)
        nodes = np.concatenate([order[starts[part] : starts[part + 1]] for part in parts])
        n_id, edge_index, e_id = map(torch.from_numpy, (nodes, *self._edges.induced(nodes, nodes)))
        if self.sparse_format == "csr":
            edge_index = edge_index.flip(0)
        layout = whole_layout(self.graph)
        batch = select(self.graph, layout, {NODE: n_id, EDGE: e_id}, {EDGE: edge_index})
        return batch.update({"n_id": batch.get("n_id", n_id), "e_id": batch.get("e_id", e_id)})

    def __repr__(self) -> str:
        return f"ClusterData({self.num_parts})"


class ClusterLoader(Loader):
    """PyG's `ClusterLoader`: a batch is `batch_size` parts, with the edges between them.

    `seed`, `fixed_size` and `device` are as for `NeighborLoader`, and the others are torch's.
    """

    def __init__(
        self,
        cluster_data: ClusterData,
        *,
        seed: int | None = None,
        fixed_size: FixedSizeOptions | None = None,
        **kwargs: Any,
    ) -> None:
        if not isinstance(cluster_data, ClusterData):
            raise InputError("ClusterLoader needs a ClusterData. Import both from sme.gnn.")
        self.cluster_data = cluster_data
        parts = range(len(cluster_data))
        super().__init__({"dataset": parts}, seed=seed, fixed_size=fixed_size, **kwargs)

    def _make(self, draw: Draw) -> Made:
        batch = self.cluster_data.join(draw.items)
        if not self.fixed_size:
            return batch, PaddingReport()
        kinds = {**IDS, **whole_layout(self.cluster_data.graph)[NODE]}
        return fit(batch, {NODE: kinds}, self.fixed_size, draw.seed)

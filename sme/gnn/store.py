"""Node features in two tiers: the most wanted rows on the device, and the rest further away."""

from collections.abc import Callable, Iterator
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sme.errors import InputError
from sme.gnn.attributes import as_data, in_edges
from sme.gnn.tensors import as_device, gather, to_numpy
from sme.sampling.edges import check_nodes
from sme.sampling.importance import demand
from sme.sampling.neighbours import NeighborOptions, Sampler
from sme.sampling.types import NODE

ORDERS = "probability", "degree", "centrality"
USUAL_FAN_OUT = 15, 10, 5  # GraphLearn's; it stands in until a loader tells the real one
USUAL_BATCH_SIZE = 1024


class FeatureStore:
    """Rows of features by node id, with the hottest `split_ratio` of them on `device`.

    Args:
        x: A tensor or an array, or the path of an .npy file, which is mapped and not read.
        split_ratio: The share of the rows that is copied to the device.
        order: What makes a row hot: its "probability" to be in a batch, its node's "degree" or
            "centrality", or a score of your own for each node.
        graph: Rank by this graph now. The first `NeighborLoader` that is given the store ranks by
            its own graph, seeds and fan-out. Until then, the first rows are hot.

    >>> store = FeatureStore(torch.arange(5.0), split_ratio=0.4, order=[0, 0, 0, 1, 1])
    >>> store[[4, 0]], store.hit_rate
    (tensor([4., 0.]), 0.5)
    """

    def __init__(
        self,
        x: Any,
        split_ratio: float = 0.2,
        order: Any = "probability",
        device: torch.device | str | int = "cpu",
        graph: Any = None,
    ) -> None:
        if not (isinstance(split_ratio, int | float | np.number) and 0 <= split_ratio <= 1):
            raise InputError(f"split_ratio={split_ratio!r} is not allowed: it is from 0 to 1.")
        if isinstance(order, str) and order not in ORDERS:
            raise InputError(f"order={order!r} is not allowed: pass scores or one of {ORDERS}.")
        self._source = Path(x) if isinstance(x, str | PathLike) else x
        self.split_ratio, self.order, self.device = float(split_ratio), order, as_device(device)
        self.hits = self.lookups = 0
        self._has_loader = False
        if not isinstance(order, str):
            self._place(order)
        elif graph is None:
            self._place(np.zeros(len(self)))
        else:
            sampler = Sampler.of(in_edges(as_data(graph)))
            self._check_length(sampler.num_nodes[NODE])
            everyone, share = {NODE: np.arange(len(self))}, USUAL_BATCH_SIZE / max(len(self), 1)
            options = NeighborOptions(list(USUAL_FAN_OUT))
            self._place(demand(order, sampler, everyone, share, options)[NODE])

    @cached_property
    def _cold(self) -> Any:
        if isinstance(self._source, Tensor):
            return self._source.detach().cpu()
        try:
            is_file = isinstance(self._source, Path)
            table = np.lib.format.open_memmap(self._source, "r") if is_file else self._source
            table = np.asarray(table, order="C")
        except (OSError, ValueError) as error:
            raise InputError(f"The features cannot be read: {error}. Pass an .npy file.") from None
        if not table.ndim or table.dtype.kind not in "biuf":
            raise InputError("The features must be numbers, with a row for each node.")
        return table

    def __getstate__(self) -> dict[str, Any]:
        """A spawned worker maps the file again, and is not sent its content."""
        return {key: value for key, value in vars(self).items() if key != "_cold"}

    def __len__(self) -> int:
        return len(self._cold)

    def __iter__(self) -> Iterator[Tensor]:
        return (self[node] for node in range(len(self)))

    @property
    def shape(self) -> torch.Size:
        return torch.Size(self._cold.shape)

    def size(self, dim: int | None = None) -> Any:
        """As a tensor's `size`."""
        return self.shape if dim is None else self.shape[dim]

    @property
    def hit_rate(self) -> float:
        """The share of the rows asked for that were on the device."""
        return self.hits / (self.lookups or 1)

    def rank_for(self, num_nodes: int, scores: Callable[[str], Any]) -> None:
        """Suit the first loader. Later ones, which validate and test, leave the rows in place."""
        self._check_length(num_nodes)
        if isinstance(self.order, str) and not self._has_loader:
            self._place(scores(self.order))
        self._has_loader = True

    def _check_length(self, num_nodes: int) -> None:
        if len(self) != num_nodes:
            raise InputError(
                f"The feature store has {len(self):,} rows, but there are {num_nodes:,} nodes. "
                "Give it one for each node."
            )

    def _place(self, scores: Any) -> None:
        scores = np.asarray(to_numpy(scores), float)
        if scores.shape != (len(self),):
            raise InputError(f"order needs one score for each of the {len(self):,} rows.")
        hot = np.sort(np.argsort(-scores, kind="stable")[: round(self.split_ratio * len(self))])
        self.hot_nodes = torch.from_numpy(hot)
        self._hot: Tensor = gather(self._cold, self.hot_nodes).to(self.device)
        self._slots = np.full(len(self), -1, np.int32)
        self._slots[hot] = np.arange(len(hot))

    def __getitem__(self, ids: Any) -> Tensor:
        """The rows of these nodes, on the device."""
        if isinstance(ids, tuple):
            if not ids or not all(isinstance(part, int | np.integer | slice) for part in ids[1:]):
                raise InputError("Take the rows first, as in store[ids][:, columns].")
            picked = self[ids[0]]
            return picked[(slice(None), *ids[1:]) if picked.ndim == len(self.shape) else ids[1:]]
        if np.ndim(ids := to_numpy(ids)) == 0:
            return self[np.arange(len(self))[ids]] if isinstance(ids, slice) else self[[ids]][0]
        nodes = check_nodes("The ids", ids, len(self))
        slots = self._slots.take(nodes)
        missed = np.flatnonzero(slots < 0)
        self.lookups += len(nodes)
        self.hits += len(nodes) - len(missed)
        # Only the missed rows travel. They overwrite copies of the first hot row.
        cold: Tensor = gather(self._cold, torch.from_numpy(nodes[missed])).to(self.device)
        if len(missed) == len(nodes):
            return cold
        rows: Tensor = gather(self._hot, torch.from_numpy(slots.clip(0).astype(np.int64)))
        return rows.index_copy_(0, torch.from_numpy(missed).to(self.device), cold)

    def __repr__(self) -> str:
        return (
            f"<FeatureStore: {len(self.hot_nodes):,} of {len(self):,} rows on {self.device}, "
            f"hit rate {self.hit_rate:.0%}>"
        )

"""Batches of one size: what the size is, what to cut from a larger batch, and what that cost."""

from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass
from itertools import islice
from typing import Annotated, Any, Literal, get_args

import numpy as np
from pydantic import Field

from sme.core.arrays import BoolArray, IntArray
from sme.core.options import Options
from sme.errors import InputError
from sme.sampling.edges import MAX_COUNT

Strategy = Literal["pad_batch", "pad_graph", "stream_pack"]

MEASURED_BATCHES = 200  # their largest lies about 2.7 standard deviations above the mean
HEADROOM = 2  # times the gap from the upper quartile to the largest: about 7 deviations in all


def check_set(num_graphs: int, batch_size: int, strategy: Strategy) -> None:
    if strategy not in (strategies := get_args(Strategy)):
        raise InputError(f"strategy={strategy!r} is not allowed: it is one of {strategies}.")
    if not num_graphs:
        raise InputError("The data set has no graph. Pass at least one.")
    if not (isinstance(batch_size, int | np.integer) and batch_size >= 1):
        raise InputError(f"batch_size={batch_size!r} is not allowed: it is an integer from 1 up.")


@dataclass(frozen=True)
class FixedSizeOptions(Options):
    """The shape of every batch.

    One node is kept free, so that padding edges never touch a real node. In a batch of graphs,
    the last graph holds the padding.
    """

    num_nodes: Annotated[int, Field(ge=2, le=MAX_COUNT, description="With one for the padding.")]
    num_edges: Annotated[int, Field(ge=0, le=MAX_COUNT)]
    num_graphs: Annotated[int | None, Field(ge=2, description="With one for the padding.")] = None
    node_pad_value: Annotated[float, Field(description="Fills the node attributes.")] = 0.0
    edge_pad_value: Annotated[float, Field(description="Fills the edge attributes.")] = 0.0
    graph_pad_value: Annotated[float, Field(description="Fills the graph attributes.")] = 0.0
    oversize: Annotated[
        Literal["raise", "skip", "trim"], Field(description="What becomes of a larger batch.")
    ] = "raise"

    @classmethod
    def from_loader(
        cls, loader: Iterable[Any], sample_limit: int | None = None, **options: Any
    ) -> "FixedSizeOptions":
        """Measure a loader without fixed sizes, and add room for the batches that were not seen.

        It reads whole epochs until it has seen 200 batches, or else `sample_limit` batches.
        The loader's `epoch` stays as it was.
        """
        sizes: list[tuple[int, int, int]] = []
        state = getattr(loader, "__dict__", {})
        before = {key: state[key] for key in state.keys() & {"epoch"}}
        while len(sizes) < (wanted := sample_limit or MEASURED_BATCHES):
            epoch = islice(loader, sample_limit and wanted - len(sizes))
            seen = [(b.num_nodes, b.num_edges, getattr(b, "num_graphs", 0)) for b in epoch]
            if not seen:
                break
            sizes += seen
        state.update(before)
        if not sizes:
            raise InputError("The loader has no batch to measure. Give the sizes yourself.")
        largest = np.max(sizes, axis=0)
        nodes, edges, _ = np.ceil(largest + HEADROOM * (largest - np.quantile(sizes, 0.75, axis=0)))
        graphs = int(largest[2]) + 1 if largest[2] else None
        return cls(max(int(nodes), 1) + 1, int(edges), graphs, **options)

    @classmethod
    def from_dataset(
        cls,
        dataset: Iterable[Any],
        batch_size: int,
        strategy: Strategy = "pad_batch",
        **options: Any,
    ) -> "FixedSizeOptions":
        """Sizes that a `FixedSizeDataLoader` with this strategy never exceeds.

        They hold the `batch_size` largest graphs, or for "pad_graph" the largest one, or for
        "stream_pack" the largest one or `batch_size` of the mean size.
        """
        sizes = np.array([(graph.num_nodes, graph.num_edges) for graph in dataset]).reshape(-1, 2)
        return cls.for_sizes(sizes, batch_size, strategy, **options)

    @classmethod
    def for_sizes(
        cls, sizes: IntArray, batch_size: int, strategy: Strategy, **options: Any
    ) -> "FixedSizeOptions":
        """As `from_dataset`, from each graph's numbers of nodes and edges."""
        check_set(len(sizes), batch_size, strategy)
        largest = np.sort(sizes, axis=0)[::-1]
        nodes, edges = largest[: batch_size if strategy == "pad_batch" else 1].sum(axis=0)
        if strategy == "stream_pack":
            usual = sizes.mean(axis=0) * min(batch_size, len(sizes))
            nodes, edges = np.maximum((nodes, edges), np.ceil(usual))
        return cls(max(int(nodes), 1) + 1, int(edges), batch_size + 1, **options)

    def holds(self, num_nodes: int, num_edges: int) -> bool:
        return num_nodes < self.num_nodes and num_edges <= self.num_edges

    def admits(self, num_nodes: int, num_edges: int, what: str = "A batch") -> bool:
        """Whether something of this size is used, whole or trimmed."""
        if self.holds(num_nodes, num_edges):
            return True
        if self.oversize == "raise":
            raise InputError(
                f"{what} has {num_nodes:,} nodes and {num_edges:,} edges, but the fixed size holds "
                f"{self.num_nodes - 1:,} nodes (one more is padding) and {self.num_edges:,} edges. "
                'Raise num_nodes and num_edges, or set oversize="trim" or "skip".'
            )
        return self.oversize == "trim"

    def require_room(self, count: int, what: str) -> None:
        if count >= self.num_nodes:
            raise InputError(
                f"num_nodes={self.num_nodes} is too small for {count:,} {what} and a padding node. "
                f"Raise it to at least {count + 1}, or lower batch_size."
            )

    def trim(
        self,
        edge_index: IntArray,
        num_nodes: int,
        seed: int,
        hops: IntArray | None = None,
        spared: IntArray | None = None,
    ) -> tuple[BoolArray, BoolArray]:
        """Choose the nodes and edges that stay: the `spared` nodes, then by hop, then by chance.

        `hops` is each node's distance from the seeds. An edge is as far out as its target.
        """
        rng = np.random.default_rng(seed)
        hops = np.zeros(num_nodes, int) if hops is None else hops
        rank = hops + rng.random(num_nodes)
        if spared is not None:
            rank[spared] = -1
        nodes = _lowest(rank, self.num_nodes - 1)
        inside = nodes[edge_index[0]] & nodes[edge_index[1]]
        rank = np.where(inside, hops[edge_index[1]] + rng.random(len(inside)), np.inf)
        edges = inside & _lowest(rank, self.num_edges)
        is_linked = np.bincount(edge_index[:, edges].ravel(), minlength=len(hops)) > 0
        return nodes & (is_linked | (hops == 0)), edges

    def report(self, before: tuple[int, int], after: tuple[int, int]) -> "PaddingReport":
        """The cost of one batch, from its nodes and edges before and after trimming."""
        padding = self.num_nodes - after[0], self.num_edges - after[1]
        cut = before[0] - after[0], before[1] - after[1]
        return PaddingReport(1, *after, *padding, *cut, trimmed=int(before != after))

    def most_graphs(self, sizes: IntArray) -> int:
        """No batch that fits has more of these graphs."""
        return sum(self.holds(*total) for total in np.sort(sizes, axis=0).cumsum(axis=0).tolist())

    def pack(self, order: Iterable[int], sizes: IntArray, most: int) -> Iterator[list[int]]:
        """Fill each batch with the next graphs of the order, while they fit, up to `most`."""
        batch: list[int] = []
        nodes = edges = 0
        for graph in order:
            more_nodes, more_edges = sizes[graph].tolist()
            nodes, edges = nodes + more_nodes, edges + more_edges
            if batch and (len(batch) == most or not self.holds(nodes, edges)):
                yield batch
                batch, nodes, edges = [], more_nodes, more_edges
            batch.append(graph)
        if batch:
            yield batch


def _lowest(values: Any, count: int) -> BoolArray:
    if count >= len(values):
        return np.ones(len(values), bool)
    chosen = np.zeros(len(values), bool)
    chosen[np.argpartition(values, count)[:count]] = True
    return chosen


@dataclass(frozen=True)
class PaddingReport:
    """What fixed sizes have cost so far. `skipped` counts batches, or graphs padded one by one."""

    batches: int = 0
    real_nodes: int = 0
    real_edges: int = 0
    padding_nodes: int = 0
    padding_edges: int = 0
    cut_nodes: int = 0
    cut_edges: int = 0
    trimmed: int = 0
    skipped: int = 0

    @property
    def node_waste(self) -> float:
        """The share of all delivered nodes that were padding."""
        return self.padding_nodes / (self.real_nodes + self.padding_nodes or 1)

    @property
    def edge_waste(self) -> float:
        return self.padding_edges / (self.real_edges + self.padding_edges or 1)

    def __add__(self, other: "PaddingReport") -> "PaddingReport":
        return PaddingReport(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    def __str__(self) -> str:
        return (
            f"{self.batches:,} batches; padding is {self.node_waste:.0%} of the nodes and "
            f"{self.edge_waste:.0%} of the edges; {self.skipped:,} skipped; {self.trimmed:,} "
            f"trimmed, by {self.cut_nodes:,} nodes and {self.cut_edges:,} edges"
        )

"""Batches of one size: what the size is, what to cut from a larger batch, and what that cost."""

import copy
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import astuple, dataclass
from itertools import islice
from typing import Annotated, Any, Literal, get_args

import numpy as np
from pydantic import Field

from sme.core.arrays import BoolArray, IntArray
from sme.core.options import Options
from sme.errors import InputError
from sme.sampling.edges import MAX_COUNT
from sme.sampling.types import EDGE, NODE, Counts, EdgeType, NodeType, Type, counts_of, totals

Strategy = Literal["pad_batch", "pad_graph", "stream_pack"]
_Nodes = Annotated[int, Field(ge=2, le=MAX_COUNT)]
_Edges = Annotated[int, Field(ge=0, le=MAX_COUNT)]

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
    the last graph holds the padding. For `HeteroData`, a number holds for each type, and a dict
    gives each its own.
    """

    num_nodes: Annotated[
        _Nodes | dict[NodeType, _Nodes], Field(description="With one for the padding.")
    ]
    num_edges: Annotated[_Edges | dict[EdgeType, _Edges], Field(description="The most edges.")]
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
        loader = copy.copy(loader) if hasattr(loader, "epoch") else loader
        sizes: list[tuple[Counts, int]] = []
        while len(sizes) < (wanted := sample_limit or MEASURED_BATCHES):
            epoch = islice(loader, sample_limit and wanted - len(sizes))
            if not (seen := [(counts_of(b), getattr(b, "num_graphs", 0)) for b in epoch]):
                break
            sizes += seen
        if not sizes:
            raise InputError("The loader has no batch to measure. Give the sizes yourself.")
        room = {name: _with_headroom([counts[name] for counts, _ in sizes]) for name in sizes[0][0]}
        nodes = {name: max(count, 1) + 1 for name, count in room.items() if isinstance(name, str)}
        edges = {name: count for name, count in room.items() if not isinstance(name, str)}
        graphs = max(count for _, count in sizes)
        slots = graphs + 1 if graphs else None
        return cls(nodes.get(NODE, nodes), edges.get(EDGE, edges), slots, **options)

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

    def of(self, name: Type) -> int:
        """The number of nodes or edges of this type in every batch."""
        word = "num_nodes" if isinstance(name, str) else "num_edges"
        sizes = getattr(self, word)
        if isinstance(sizes, int):
            return sizes
        if name not in sizes:
            what = "a graph without types" if name in (NODE, EDGE) else repr(name)
            raise InputError(f"{word} has no size for {what}. Add one, or pass one number.")
        return int(sizes[name])

    def room(self, name: Type) -> int:
        """How many of them may be real."""
        return self.of(name) - isinstance(name, str)

    def holds(self, counts: Counts) -> bool:
        return all(count <= self.room(name) for name, count in counts.items())

    def admits(self, counts: Counts, what: str = "A batch") -> bool:
        """Whether something of this size is used, whole or trimmed."""
        if self.holds(counts):
            return True
        if self.oversize == "raise":
            over = {name: count for name, count in counts.items() if count > self.room(name)}
            room = {name: self.room(name) for name in over}
            raise InputError(
                f"{what} has {_in_words(over)}, but the fixed size holds {_in_words(room)} beside "
                'the padding node. Raise num_nodes and num_edges, or set oversize="trim" or "skip".'
            )
        return self.oversize == "trim"

    def require_room(self, count: int, what: str, name: NodeType = NODE) -> None:
        if count > self.room(name):
            raise InputError(
                f"num_nodes={self.num_nodes} is too small for {count:,} {what} and a padding node. "
                f"Raise it to at least {count + 1}, or lower batch_size."
            )

    def trim(
        self,
        ends: Mapping[EdgeType, IntArray],
        hops: Mapping[NodeType, IntArray],
        seed: int,
        spared: IntArray | None = None,
    ) -> dict[Type, BoolArray]:
        """Choose the nodes and edges that stay: the `spared` nodes, then by hop, then by chance.

        `hops` is each node's distance from the seeds. An edge is as far out as its target.
        """
        rng = np.random.default_rng(seed)
        kept: dict[Type, BoolArray] = {}
        for node_type, own in hops.items():
            rank = own + rng.random(len(own))
            if spared is not None and node_type == NODE:
                rank[spared] = -1
            kept[node_type] = _lowest(rank, self.room(node_type))
        is_needed = {node_type: own == 0 for node_type, own in hops.items()}
        for name, (sources, targets) in ends.items():
            inside = kept[name[0]][sources] & kept[name[-1]][targets]
            rank = np.where(inside, hops[name[-1]][targets] + rng.random(len(inside)), np.inf)
            kept[name] = edges = inside & _lowest(rank, self.room(name))
            is_needed[name[0]][sources[edges]] = is_needed[name[-1]][targets[edges]] = True
        for node_type, needed in is_needed.items():
            kept[node_type] &= needed
        return kept

    def report(self, before: Counts, after: Counts) -> "PaddingReport":
        """The cost of one batch, from its nodes and edges before and after trimming."""
        padding = totals({name: self.of(name) - count for name, count in after.items()})
        cut = totals({name: before[name] - count for name, count in after.items()})
        return PaddingReport(1, *totals(after), *padding, *cut, trimmed=int(any(cut)))

    def most_graphs(self, sizes: IntArray) -> int:
        """No batch that fits has more of these graphs."""
        running = np.sort(sizes, axis=0).cumsum(axis=0)
        return int((running <= (self.room(NODE), self.room(EDGE))).all(axis=1).sum())

    def pack(self, order: Iterable[int], sizes: IntArray, most: int) -> Iterator[list[int]]:
        """Fill each batch with the next graphs of the order, while they fit, up to `most`."""
        batch: list[int] = []
        nodes = edges = 0
        for graph in order:
            more_nodes, more_edges = sizes[graph].tolist()
            nodes, edges = nodes + more_nodes, edges + more_edges
            if batch and (len(batch) == most or not self.holds({NODE: nodes, EDGE: edges})):
                yield batch
                batch, nodes, edges = [], more_nodes, more_edges
            batch.append(graph)
        if batch:
            yield batch


def _with_headroom(counts: list[int]) -> int:
    return int(np.ceil(max(counts) + HEADROOM * (max(counts) - np.quantile(counts, 0.75))))


def _in_words(counts: Counts) -> str:
    return " and ".join(
        f"{count:,} {'nodes' if isinstance(name, str) else 'edges'}"
        + ("" if name in (NODE, EDGE) else f" of the type {name!r}")
        for name, count in counts.items()
    )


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

"""The two views of a graph's links, as arcs and as edges. Each is merged when first asked for."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from sme.graphs.edges import Edges
from sme.graphs.labels import Labels
from sme.graphs.merging import Merged, merge_arcs, merge_edges


class Views(Protocol):
    @property
    def arcs(self) -> Merged | None:
        """None if the directions are lost."""

    @property
    def edges(self) -> Merged: ...


@dataclass(frozen=True)
class Ready:
    """Views that were merged before."""

    arcs: Merged | None
    edges: Merged


@dataclass(frozen=True)
class OfList:
    listed: Edges

    @cached_property
    def arcs(self) -> Merged:
        directed = self.listed.directed
        return merge_arcs(self.listed) if directed is None or np.any(directed) else self.edges

    @cached_property
    def edges(self) -> Merged:
        directed = self.listed.directed
        are_arcs = directed is not None and np.any(directed) and np.all(directed)
        return (are_arcs and self.arcs.as_symmetric) or merge_edges(self.listed)


@dataclass(frozen=True)
class OfMatrix:
    origin: str
    nodes: Labels
    arcs: Merged

    @cached_property
    def edges(self) -> Merged:
        if self.arcs.as_symmetric:
            return self.arcs.as_symmetric
        entries = self.arcs.largest.tocoo(copy=False)
        ends = np.column_stack(entries.coords)
        return merge_edges(Edges(self.origin, self.nodes, ends, entries.data))

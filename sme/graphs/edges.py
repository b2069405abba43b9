"""Edges as an input lists them."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from sme.graphs.labels import Indices, Labels
from sme.graphs.weights import Unusable, Weights


@dataclass(frozen=True)
class Edges:
    """Edges with their repeats. `ends` has a row for each, of two positions in `nodes`.

    `directed` tells which edges are arcs, or that all or none are. None: the input does not say.
    """

    origin: str
    nodes: Labels
    ends: Indices
    weights: Weights
    directed: bool | NDArray[np.bool_] | None = None

    def select(self, chosen: NDArray[np.bool_] | Indices) -> "Edges":
        """Some of the edges, without their direction."""
        weights = self.weights if isinstance(self.weights, Unusable) else self.weights[chosen]
        return replace(self, ends=self.ends[chosen], weights=weights, directed=None)


def name_edge(origin: str, nodes: Labels, ends: Indices) -> str:
    return f"{origin}, edge {tuple(nodes[ends].tolist())}"

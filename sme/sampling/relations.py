"""The edges of one type, ready for one hop to draw from."""

from typing import Any, NamedTuple

import numpy as np

from sme.core.arrays import FloatArray, IntArray
from sme.errors import InputError
from sme.sampling import draws, memory
from sme.sampling.edges import MAX_COUNT, InEdges, check_room
from sme.sampling.tables import Kind


class Drawn(NamedTuple):
    """The edges into a frontier, node by node: `counts[i]` of them enter its node i."""

    sources: IntArray
    ids: IntArray
    counts: IntArray


class Relation:
    """Edges with their weights. An edge of weight 0 is never drawn.

    `weights` has a number for each edge in the user's order or, if their `kind` is "node", for
    each of the `num_sources` nodes that an edge may leave.
    """

    def __init__(
        self,
        edges: InEdges,
        weights: Any = None,
        kind: Kind = "edge",
        num_sources: int | None = None,
    ) -> None:
        self.edges = self.drawable = edges
        self.weights: FloatArray | None = None
        if weights is None:
            return
        if kind == "edge":
            given = _check_weights(weights, len(edges.pairs), kind)[edges.ids]
        else:
            count = edges.num_nodes if num_sources is None else num_sources
            given = _check_weights(weights, count, kind)[edges.sources]
        self.drawable = edges if given.all() else edges.where(given > 0)
        self.weights = given[given > 0]
        self._sums = draws.running_sums(self.drawable.starts, self.weights)

    def draw(self, frontier: IntArray, fan_out: int, replace: bool, key: Any, room: int) -> Drawn:
        firsts, degrees = draws.locate(self.drawable.starts, frontier)
        replace = replace and fan_out >= 0
        most = np.uint32(fan_out if fan_out >= 0 else MAX_COUNT)
        counts = (degrees > 0) * most if replace else np.minimum(degrees, most)
        sources, rows = memory.empty((2, check_room(counts, room)), np.uint32)
        if len(rows):
            wanted = firsts, degrees, counts, replace, key, rows
            if self.weights is None:
                draws.draw_uniform(*wanted)
            else:
                draws.draw_weighted(*wanted, self.weights, self._sums)
            draws.fetch(self.drawable.pairs, rows, sources)
        return Drawn(sources, rows, counts)


def _check_weights(given: Any, count: int, kind: Kind) -> FloatArray:
    """Return the weights divided by the largest, so that their sums cannot overflow."""
    weights = np.asarray(given, np.float64)
    if weights.shape not in ((count,), (count, 1)):
        raise InputError(
            f"The sampling weights have the shape {weights.shape}. Give one number for each {kind}."
        )
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError("A sampling weight is negative, infinite or NaN. Fix it, or set it to 0.")
    return np.asarray(weights.ravel() / (weights.max(initial=0) or 1))

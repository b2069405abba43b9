"""Sample the neighbourhood of some seeds, hop by hop, with PyG's meaning.

Reference: Hamilton, Ying and Leskovec, "Inductive representation learning on large graphs", 2017.
"""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from sme.core.arrays import FloatArray, IntArray
from sme.core.options import Options
from sme.errors import InputError
from sme.sampling import draws
from sme.sampling.edges import MAX_COUNT, InEdges, check_room
from sme.sampling.tables import Kind

MAX_HOPS = 1_000  # the deepest networks that are trained on samples have about a hundred layers


@dataclass(frozen=True)
class NeighborOptions(Options):
    num_neighbors: Annotated[
        list[Annotated[int, Field(ge=-1, le=MAX_COUNT)]],
        Field(max_length=MAX_HOPS, description="Edges drawn for a node in each hop; -1 takes all."),
    ]
    replace: Annotated[bool, Field(description="Draw with replacement.")] = False
    subgraph_type: Annotated[
        Literal["directional", "bidirectional", "induced"],
        Field(description="Keep the drawn edges, add their reverses, or keep all among the nodes."),
    ] = "directional"
    disjoint: Annotated[bool, Field(description="Give each seed a subgraph of its own.")] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.disjoint and self.subgraph_type == "induced":
            raise InputError('disjoint=True does not go with subgraph_type="induced". Drop one.')


@dataclass(frozen=True)
class Sample:
    """A sampled subgraph, under the names of PyG's batch attributes.

    Attributes:
        n_id: The nodes: the seeds, and then each hop's new ones.
        edge_index: Sources and targets, as positions in `n_id`.
        e_id: Each edge's column in the graph's own `edge_index`.
        num_sampled_nodes: The number of seeds, and of each hop's new nodes.
        num_sampled_edges: Each hop's edges, if the subgraph is directional.
        batch: The seed that owns each node, if the subgraph is disjoint.
    """

    n_id: IntArray
    edge_index: IntArray
    e_id: IntArray
    num_sampled_nodes: list[int]
    num_sampled_edges: list[int] | None
    batch: IntArray | None

    def fields(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}


class NeighborSampler:
    """Draws samples of one graph. It is safe across threads and forks.

    `weights` has a number for each edge in the user's order or, if their `kind` is "node", for each
    source. An edge of weight 0 is never drawn.

    >>> edges = InEdges.from_edge_index([[1, 2, 3], [0, 0, 1]], num_nodes=4)
    >>> NeighborSampler(edges).sample([0], NeighborOptions([-1, -1]), seed=0).n_id
    array([0, 1, 2, 3])
    """

    def __init__(self, edges: InEdges, weights: Any = None, kind: Kind = "edge") -> None:
        self.edges = self.drawable = edges
        self.weights: FloatArray | None = None
        if weights is not None:
            count = len(edges.pairs) if kind == "edge" else edges.num_nodes
            given = _check_weights(weights, count, kind)[
                edges.ids if kind == "edge" else edges.sources
            ]
            self.drawable = edges if given.all() else edges.where(given > 0)
            self.weights = given[given > 0]
            self._sums = draws.running_sums(self.drawable.starts, self.weights)

    def sample(
        self, seeds: Any, options: NeighborOptions, seed: int, max_edges: int = MAX_COUNT
    ) -> Sample:
        """The result depends on the graph, the seeds, the options and `seed` alone."""
        frontier: IntArray = check_nodes("The seeds", seeds, self.edges.num_nodes).astype(np.uint32)
        found = [frontier]
        tables: list[IntArray] = [np.empty((3, 0), np.uint32)]
        owners: IntArray = np.arange(len(frontier), dtype=np.uint32)
        keys = np.random.SeedSequence(seed).generate_state(len(options.num_neighbors), np.uint64)
        known, room = len(frontier), max_edges
        with self.edges.positions() as positions:
            positions[frontier[::-1]] = owners[::-1]  # a repeated seed stands at its first place
            for fan_out, key in zip(options.num_neighbors, keys, strict=True):
                table = self._hop(frontier, known, fan_out, options.replace, key, room)
                if options.disjoint:
                    frontier, new_owners = draws.number_apart(table, np.concatenate(found), owners)
                    owners = np.concatenate([owners, new_owners])
                else:
                    frontier = draws.number(table[0], positions, known)
                found.append(frontier)
                tables.append(table)
                known += len(frontier)
                room -= table.shape[1]
            n_id = np.concatenate(found, dtype=np.int64)
            positions[n_id] = -1

        whole = np.concatenate(tables, axis=1, dtype=np.int64)
        sample = Sample(
            n_id=n_id,
            edge_index=whole[:2],
            e_id=whole[2],
            num_sampled_nodes=[len(nodes) for nodes in found],
            num_sampled_edges=[table.shape[1] for table in tables[1:]],
            batch=owners.astype(np.int64) if options.disjoint else None,
        )
        if options.subgraph_type == "directional":
            return sample
        is_induced = options.subgraph_type == "induced"
        edge_index, e_id = (
            self.edges.induced(n_id, max(max_edges, len(self.edges.pairs)))
            if is_induced
            else _both_ways(sample)
        )
        return replace(sample, edge_index=edge_index, e_id=e_id, num_sampled_edges=None)

    def _hop(
        self, frontier: IntArray, known: int, fan_out: int, replace: bool, key: Any, room: int
    ) -> IntArray:
        """Draw edges into the frontier, which is the last of the `known` nodes."""
        firsts, degrees = draws.locate(self.drawable.starts, frontier)
        replace = replace and fan_out >= 0
        most = np.uint32(fan_out if fan_out >= 0 else MAX_COUNT)
        counts = (degrees > 0) * most if replace else np.minimum(degrees, most)
        total = check_room(counts, room)
        table = np.empty((3, total), np.uint32)
        if not total:
            return table
        wanted = firsts, degrees, counts, replace, key, table[2]
        if self.weights is None:
            draws.draw_uniform(*wanted)
        else:
            draws.draw_weighted(*wanted, self.weights, self._sums)
        draws.fetch(self.drawable.pairs, counts, known - len(frontier), table)
        return table


def check_nodes(what: str, given: Any, num_nodes: int) -> IntArray:
    """Return node ids, or the nodes of a mask, as an array of ids."""
    nodes = np.asarray(given)
    if nodes.dtype == bool:
        if nodes.shape != (num_nodes,):
            raise InputError(
                f"{what}: the mask has the shape {nodes.shape}, but there are {num_nodes:,} "
                "nodes. Give it one entry for each node."
            )
        return np.flatnonzero(nodes)
    if nodes.ndim != 1 or (nodes.size and nodes.dtype.kind not in "iu"):
        raise InputError(
            f"{what} must be a row of integers or a mask, not {nodes.dtype} of shape {nodes.shape}."
        )
    if (outside := (nodes < 0) | (nodes >= num_nodes)).any():
        raise InputError(
            f"{what}: {nodes[outside][0]} is out of range. The graph has {num_nodes:,} nodes, "
            "counted from 0."
        )
    return nodes.astype(np.int64)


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


def _both_ways(sample: Sample) -> tuple[IntArray, IntArray]:
    """Each edge and its reverse once, sorted by target. An added reverse has its edge's id."""
    ends = np.concatenate([sample.edge_index, sample.edge_index[::-1]], axis=1)
    _, firsts = np.unique(ends[1] * len(sample.n_id) + ends[0], return_index=True)
    return ends.take(firsts, axis=1), np.tile(sample.e_id, 2)[firsts]

"""Sample the neighbourhood of some seeds, hop by hop, with PyG's meaning.

Reference: Hamilton, Ying and Leskovec, "Inductive representation learning on large graphs", 2017.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from sme.core.arrays import IntArray
from sme.core.options import Options
from sme.errors import InputError
from sme.sampling import draws, memory
from sme.sampling.edges import MAX_COUNT, InEdges, check_nodes, lent_positions
from sme.sampling.relations import Drawn, Relation
from sme.sampling.samples import Edges, Nodes, Sample
from sme.sampling.tables import Kind
from sme.sampling.types import EDGE, NODE, EdgeType, NodeType

MAX_HOPS = 1_000  # the deepest networks that are trained on samples have about a hundred layers
SPARSE = 16  # clearing one scattered position takes as long as clearing this many in a row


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
    by_type: Mapping[EdgeType, list[int]] | None = None  # in place of num_neighbors

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.disjoint and self.subgraph_type == "induced":
            raise InputError('disjoint=True does not go with subgraph_type="induced". Drop one.')

    def fan_out(self, edge_type: EdgeType, hop: int) -> int:
        return (self.by_type or {}).get(edge_type, self.num_neighbors)[hop]


@dataclass(frozen=True)
class Sampler:
    """Draws samples of one graph. It is safe across threads and forks, and holds no lock.

    >>> sampler = Sampler.of(InEdges.from_edge_index([[1, 2, 3], [0, 0, 1]], num_nodes=4))
    >>> sampler.sample({NODE: [0]}, NeighborOptions([-1, -1]), seed=0).nodes[NODE].n_id
    array([0, 1, 2, 3])
    """

    num_nodes: Mapping[NodeType, int]
    relations: Mapping[EdgeType, Relation]

    @classmethod
    def of(cls, edges: InEdges, weights: Any = None, kind: Kind = "edge") -> "Sampler":
        """The sampler of a graph without types."""
        return cls({NODE: edges.num_nodes}, {EDGE: Relation(edges, weights, kind)})

    @property
    def offsets(self) -> dict[NodeType, int]:
        """Where each type begins, if all nodes are numbered through."""
        starts = accumulate(self.num_nodes.values(), initial=0)
        return dict(zip(self.num_nodes, starts, strict=False))

    def sample(
        self,
        seeds: Mapping[NodeType, Any],
        options: NeighborOptions,
        seed: int,
        max_edges: int = MAX_COUNT,
    ) -> Sample:
        """The result depends on the graph, the seeds, the options and `seed` alone."""
        with lent_positions(sum(self.num_nodes.values())) as positions:
            found = {
                name: _Found(positions[first : first + self.num_nodes[name]])
                for name, first in self.offsets.items()
            }
            num_seeds = 0
            for name, given in seeds.items():
                nodes = check_nodes("The seeds", given, self.num_nodes[name])
                found[name].plant(nodes.astype(np.uint32), num_seeds)
                num_seeds += len(nodes)
            hops = self._grow(found, options, seed, max_edges)
            nodes_by_type = {name: each.finish(options.disjoint) for name, each in found.items()}

        if options.subgraph_type == "induced":
            return self._induced(nodes_by_type, max_edges)
        sample = Sample(nodes_by_type, {name: _joined(drawn) for name, drawn in hops.items()})
        return sample.both_ways() if options.subgraph_type == "bidirectional" else sample

    def _grow(
        self, found: dict[NodeType, "_Found"], options: NeighborOptions, seed: int, room: int
    ) -> dict[EdgeType, list[Drawn]]:
        """Each hop's edges, with positions in the batch for their sources."""
        num_hops = len(options.num_neighbors)
        keys = np.random.SeedSequence(seed).generate_state(num_hops * len(self.relations), "u8")
        hops: dict[EdgeType, list[Drawn]] = {name: [] for name in self.relations}
        for hop, own_keys in enumerate(keys.reshape(num_hops, len(self.relations))):
            frontiers = {name: each.next_hop() for name, each in found.items()}
            for (name, relation), key in zip(self.relations.items(), own_keys, strict=True):
                frontier, owners = frontiers[name[-1]]
                fan_out = options.fan_out(name, hop)
                drawn = relation.draw(frontier, fan_out, options.replace, key, room)
                claims = owners.repeat(drawn.counts) if options.disjoint else None
                found[name[0]].number(drawn.sources, claims)
                hops[name].append(drawn)
                room -= len(drawn.ids)
        return hops

    def _induced(self, nodes: dict[NodeType, Nodes], room: int) -> Sample:
        edges = {}
        for name, relation in self.relations.items():
            ends = nodes[name[0]].n_id, nodes[name[-1]].n_id
            edges[name] = Edges(*relation.edges.induced(*ends, max(room, len(relation.edges.ids))))
        return Sample(nodes, edges)


class _Found:
    """The nodes of one type that a sample has so far, and the seed that owns each."""

    def __init__(self, positions: IntArray) -> None:
        nothing = np.empty(0, np.uint32)
        self._positions = positions
        self._nodes: list[IntArray] = [nothing]
        self._owners: list[IntArray] = [nothing]
        self._counts, self._expanded = [0], 0

    def plant(self, seeds: IntArray, first_owner: int) -> None:
        places = np.arange(len(seeds), dtype=np.uint32)
        self._positions[seeds[::-1]] = places[::-1]  # a repeated seed stands at its first place
        self._nodes, self._owners, self._counts = [seeds], [places + first_owner], [len(seeds)]

    def next_hop(self) -> tuple[IntArray, IntArray]:
        """The nodes that the last hop has found, and their owners if the sample is disjoint."""
        first, self._expanded = self._expanded, len(self._nodes)
        self._counts.append(0)
        nothing = self._nodes[0][:0]
        return (
            np.concatenate([nothing, *self._nodes[first:]]),
            np.concatenate([nothing, *self._owners[first:]]),
        )

    def number(self, sources: IntArray, claims: IntArray | None) -> None:
        """Replace nodes by their positions, and take in the new ones."""
        if claims is None:
            room = memory.empty(sources.shape, np.uint32)
            new = room[: draws.number(sources, self._positions, sum(self._counts), room)]
        else:
            known = np.concatenate(self._nodes), np.concatenate(self._owners)
            new, owners = draws.number_apart(sources, claims, *known)
            self._owners.append(owners)
        self._nodes.append(new)
        self._counts[-1] += len(new)

    def finish(self, disjoint: bool) -> Nodes:
        n_id = np.concatenate(self._nodes, out=memory.empty((sum(self._counts),), np.int64))
        if len(n_id) * SPARSE < len(self._positions):
            self._positions[n_id] = -1
        else:
            self._positions[:] = -1
        owners = np.concatenate(self._owners, dtype=np.int64) if disjoint else None
        return Nodes(n_id, self._counts, owners)


def _joined(hops: list[Drawn]) -> Edges:
    """The hops' frontiers follow each other in the batch, so their counts spell the targets."""
    sizes = [len(drawn.ids) for drawn in hops]
    table = memory.empty((3, sum(sizes)), np.int64)
    edge = node = 0
    for drawn, size in zip(hops, sizes, strict=True):
        sources, targets, ids = table[:, edge : edge + size]
        sources[:], ids[:] = drawn.sources, drawn.ids
        draws.spell_targets(drawn.counts, node, targets)
        edge, node = edge + size, node + len(drawn.counts)
    return Edges(table[:2], table[2], sizes)

"""A `HeteroData` as one graph, whose nodes are numbered through, type after type."""

from itertools import accumulate
from typing import Any

import torch
from torch import Tensor
from torch_geometric.data import Data, HeteroData

from sme.errors import InputError
from sme.gnn.attributes import count_nodes, edge_indices
from sme.gnn.tensors import to_numpy
from sme.sampling.edges import check_pairs
from sme.sampling.types import NODE, EdgeType, NodeType


class Flat:
    """`data` is the one graph, and `rows` are each node type's in it. A `Data` stays as it is."""

    def __init__(self, graph: Any, weight: str | None = None) -> None:
        if not isinstance(graph, HeteroData):
            if not hasattr(graph, "edge_index"):
                raise InputError(f"A {type(graph).__name__} has no edge_index. Pass a Data.")
            self.data = graph
            self.rows: dict[NodeType, slice] = {NODE: slice(0, graph.num_nodes or 0)}
            return
        if not (ends := edge_indices(graph)):
            raise InputError("The HeteroData has no edge_index. Give one to an edge type.")
        counts = [count_nodes(graph, name) for name in graph.node_types]
        stops = zip(graph.node_types, counts, accumulate(counts), strict=True)
        self.rows = {name: slice(stop - count, stop) for name, count, stop in stops}
        edge_index = torch.cat([self.pairs(name, own) for name, own in ends.items()], dim=1)
        self.data = Data(edge_index=edge_index, num_nodes=sum(counts))
        weight = weight or "edge_weight"
        if any(weight in graph[name] for name in ends):  # the other types' edges weigh 1
            weights = (graph[n].get(weight, torch.ones(own.shape[1])) for n, own in ends.items())
            self.data[weight] = torch.cat([own.cpu().double().ravel() for own in weights])

    def pairs(self, name: EdgeType, ends: Any, what: str = "edge_index") -> Tensor:
        """Two rows of nodes of an edge type, as nodes of the one graph."""
        if missing := {name[0], name[-1]} - self.rows.keys():
            raise InputError(f"{name} joins {min(missing)!r} nodes. Set their num_nodes.")
        spans = self.rows[name[0]], self.rows[name[-1]]
        checked = check_pairs(what, to_numpy(ends), *(span.stop - span.start for span in spans))
        return torch.from_numpy(checked) + torch.tensor([[span.start] for span in spans])

"""The types of nodes and edges, named as in PyG. A graph without types has one of each."""

from collections.abc import Mapping
from typing import Any, TypeAlias

NodeType: TypeAlias = str
EdgeType: TypeAlias = tuple[str, str, str]  # the sources' type, a name, and the targets' type
Type: TypeAlias = NodeType | EdgeType

NODE: NodeType = ""
EDGE: EdgeType = NODE, "", NODE

Counts: TypeAlias = Mapping[Type, int]


def counts_of(graph: Any) -> dict[Type, int]:
    """The number of nodes or edges of each type in a PyG graph."""
    if not hasattr(graph, "node_items"):
        return {NODE: graph.num_nodes, EDGE: graph.num_edges}
    nodes: dict[Type, int] = {name: store.num_nodes for name, store in graph.node_items()}
    stores = graph.edge_items()
    return nodes | {name: store.num_edges for name, store in stores if "edge_index" in store}


def totals(counts: Counts) -> tuple[int, int]:
    """The nodes and the edges of all types."""
    nodes = sum(count for name, count in counts.items() if isinstance(name, str))
    return nodes, sum(counts.values()) - nodes

"""`Graph`, and the ways to get one from files, streams and other libraries' objects."""

from sme.graphs.formats.files import read_graph, read_stream
from sme.graphs.graph import Graph, GraphSummary
from sme.graphs.objects import GraphLike, as_graph
from sme.graphs.options import GraphOptions

__all__ = [
    "Graph",
    "GraphLike",
    "GraphOptions",
    "GraphSummary",
    "as_graph",
    "read_graph",
    "read_stream",
]

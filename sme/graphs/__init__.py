"""`Graph`, and the ways to get one from files, streams and other libraries' objects."""

from sme.graphs.convert.objects import GraphLike, as_graph, as_graphs
from sme.graphs.graph import Graph, NegativeWeightError, OneWayError
from sme.graphs.options import GraphOptions
from sme.graphs.read.files import read_graph, read_stream, read_streams
from sme.graphs.summary import GraphSummary

__all__ = [
    "Graph",
    "GraphLike",
    "GraphOptions",
    "GraphSummary",
    "NegativeWeightError",
    "OneWayError",
    "as_graph",
    "as_graphs",
    "read_graph",
    "read_stream",
    "read_streams",
]

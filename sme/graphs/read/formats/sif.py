"""Cytoscape's simple interaction format: a node, a kind of edge, and neighbours."""

from sme.graphs.graph import Graph
from sme.graphs.options import GraphOptions
from sme.graphs.read.formats.adjlist import read_neighbours
from sme.graphs.read.streams import Source


def read(source: Source, options: GraphOptions) -> Graph:
    return read_neighbours(source, options, separators="\t", skipped=1)

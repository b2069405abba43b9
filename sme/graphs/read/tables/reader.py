"""A table in text: a matrix if it is one of numbers, and else a list of edges."""

from sme.graphs.graph import Graph
from sme.graphs.options import GraphOptions
from sme.graphs.read.streams import Source
from sme.graphs.read.tables import edgelist, matrix
from sme.graphs.read.tables.grids import find_grid
from sme.graphs.read.tables.headers import count_titles
from sme.graphs.read.tables.layout import MARKED_NAME, comment_or_edge
from sme.graphs.read.tables.top import read_top


def read(source: Source, options: GraphOptions) -> Graph:
    top, blocks = read_top(source, options)
    if not top.rows:
        may_be_edges = options.comments is None and any(map(MARKED_NAME.match, top.comments))
        raise comment_or_edge(top.name) if may_be_edges else edgelist.no_edges(top.name)
    titles = count_titles(top.rows)
    (number, _), rows = top.lines[titles], top.rows[titles:]
    if grid := find_grid(f"{top.name}, line {number}", rows, options, options.header):
        return matrix.read(top, blocks, number + (grid.columns is not None), grid, options)
    return edgelist.read(top, blocks, options)

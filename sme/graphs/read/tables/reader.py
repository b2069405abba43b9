"""A table in text: a matrix if it is one of numbers, and else a list of edges."""

from collections.abc import Iterator, Sequence

from sme.errors import Fix, InputError
from sme.graphs.graph import Graph
from sme.graphs.options import GraphOptions
from sme.graphs.read.streams import Source
from sme.graphs.read.tables import edgelist, matrix
from sme.graphs.read.tables.grids import find_grid
from sme.graphs.read.tables.headers import count_titles
from sme.graphs.read.tables.layout import MARKED_NAME, comment_or_edge
from sme.graphs.read.tables.top import Top, read_top
from sme.graphs.read.tables.words import Row, named_ends, position
from sme.graphs.read.text import Block


def read(source: Source, options: GraphOptions) -> Graph:
    top, blocks = read_top(source, options)
    if not top.rows:
        may_be_edges = options.comments is None and any(map(MARKED_NAME.match, top.comments))
        raise comment_or_edge(top.name) if may_be_edges else edgelist.no_edges(top.name)
    try:
        return _read_table(top, blocks, options)
    except InputError:
        if options.format or options.source or options.target or not _list_neighbours(top.rows):
            raise
    raise InputError(
        f"{top.name}: the rows differ in width, and each starts with another node. Pass ",
        *(Fix(format="adjlist"), " if they list its neighbours, or else name the columns with "),
        *(Fix(source=..., target=...), "."),
    )


def _read_table(top: Top, blocks: Iterator[Block], options: GraphOptions) -> Graph:
    titles = count_titles(top.rows)
    (number, _), rows = top.lines[titles], top.rows[titles:]
    is_captioned = len(top.caption) == len(rows[0]) and options.format != "matrix"
    if is_captioned and (named_ends(top.caption[:2]) or position("weight", top.caption)):
        return edgelist.read(top, blocks, options)
    if grid := find_grid(f"{top.name}, line {number}", rows, options, options.header):
        return matrix.read(top, blocks, number + (grid.columns is not None), grid, options)
    return edgelist.read(top, blocks, options)


def _list_neighbours(rows: Sequence[Row]) -> bool:
    """Whether rows of several lengths each have a node of their own, and others' after it."""
    lists = [[cell for cell in row if cell not in ("", "NA")] for row in rows]
    owners = {row[0] for row in rows}
    return (
        len(owners) == len(rows)
        and len({*map(len, lists)}) > 2
        and all(len({*cells[1:]}) == len(cells[1:]) for cells in lists)
        and any(owners.intersection(cells[2:]) for cells in lists)
    )

"""Edge lists: one edge on each line, as SNAP, KONECT, networkx and spreadsheets write them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from sme.errors import Fix, InputError
from sme.graphs.arrow import Strings, one_string, release_memory, take, to_numpy
from sme.graphs.convert.sides import build_list
from sme.graphs.edges import Edges
from sme.graphs.graph import Graph
from sme.graphs.limits import check_size
from sme.graphs.options import GraphOptions
from sme.graphs.read.cells import WHITESPACE, check_weights, join_weights, matches, to_floats
from sme.graphs.read.regular import split_regular
from sme.graphs.read.strings import Prepared, number, prepare
from sme.graphs.read.tables.layout import Layout, comment_or_edge, find_layout
from sme.graphs.read.tables.sample import Doubt, settle
from sme.graphs.read.tables.top import ATTRIBUTES, Top
from sme.graphs.read.tables.words import NO_BREAK_SPACE
from sme.graphs.read.text import Block, Lines
from sme.graphs.read.threads import in_order
from sme.graphs.weights import Weights, no_weights

DIRECTION = re.compile(r"(?i)[#%]\s*(?:(asym|directed)|sym|undirected)\b")  # KONECT and SNAP
BIPARTITE = re.compile(r"%\s*bip(artite)?\b")
IF_RAGGED = " If the other columns do not matter, name two with ", Fix(source=..., target=...), "."

Cells = dict[int, Strings]  # by column


class Part(NamedTuple):
    """The edges of one block. `labels` has two for each."""

    labels: Prepared
    weights: Weights
    arcs: NDArray[np.bool_]
    is_marked: bool  # whether each row says if it is an arc
    doubtful_comment: str | None  # its place


def read(top: Top, blocks: Iterator[Block], options: GraphOptions) -> Graph:
    has_dicts = top.ending == ATTRIBUTES  # then weight= names a key, and there is no header
    layout = find_layout(top, replace(options, weight=None, header=False) if has_dicts else options)
    parts, count = [], 0
    for part in in_order(partial(_read_block, top, layout, options), blocks):
        parts.append(part)
        check_size(top.name, edges=(count := count + len(part.arcs)))
    doubts = [
        Doubt(lambda edges: not all(map(str.isdecimal, edges.nodes)), comment_or_edge(place))
        for place in [part.doubtful_comment for part in parts if part.doubtful_comment][:1]
    ]
    if not count:
        raise doubts[0].question if doubts else no_edges(top.name)
    nodes, indices = number([part.labels for part in parts])
    weights = join_weights([part.weights for part in parts])
    edges = Edges(top.name, nodes, indices.reshape(-1, 2), weights, _directed(top.comments, parts))
    del parts
    release_memory()
    settle([*doubts, *layout.doubts], edges)
    has_sides = options.bipartite or any(map(BIPARTITE.match, top.comments))
    return build_list(edges, has_sides, **layout.columns.notes(layout.sample))


def no_edges(name: str) -> InputError:
    return InputError(
        f"{name}: the file lists no edges. Check that it is the right one, and whole."
    )


def _directed(comments: list[str], parts: list[Part]) -> bool | NDArray[np.bool_] | None:
    arcs = np.concatenate([part.arcs for part in parts])
    declared = [bool(found[1]) for found in map(DIRECTION.match, comments) if found]
    if any(declared) or arcs.any():
        return any(declared) or arcs
    return False if declared or all(part.is_marked for part in parts) else None


def _read_block(top: Top, layout: Layout, options: GraphOptions, block: Block) -> Part:
    source, target, weight, direction, _ = layout.columns
    wanted = [column for column in {source, target, weight, direction} if column is not None]
    doubt, cells = None, _regular_cells(top, layout, block, wanted)
    if cells:
        lines = Lines(block.name, None, np.arange(block.numbers.start, block.numbers.stop))
    else:
        doubt = _doubtful_comment(top, layout, block.lines()) if options.comments is None else None
        lines, cells = _any_cells(top, layout, block.lines(), wanted)

    ends = (
        [cells[source], cells[target]] if source != target else _split_names(cells[source], lines)
    )
    if not block.content.isascii() and NO_BREAK_SPACE.encode() in block.content:
        ends = [pc.replace_substring(end, NO_BREAK_SPACE, " ") for end in ends]
    if not (is_named := _are_filled(ends[0]) & _are_filled(ends[1])).all():
        place = lines.place(int(is_named.argmin()))
        raise InputError(f"{place}: the name of a node is empty. Fill it in, or remove the row.")

    weights: Weights = no_weights(top.name, "Name their column" if layout.sample.header else None)
    if top.ending == ATTRIBUTES:
        weights = _dict_weights(block.lines(), lines, options.weight or "weight")
    elif weight is not None:
        weights = check_weights(to_floats(cells[weight]), cells[weight], lines)
    if direction is None:
        return Part(prepare(ends), weights, np.zeros(len(lines), dtype=bool), False, doubt)
    arcs = matches(cells[direction], "(?i)directed|->")
    is_marked = bool((arcs | matches(cells[direction], "(?i)undirected|--")).all())
    return Part(prepare(ends), weights, arcs, is_marked, doubt)


def _regular_cells(top: Top, layout: Layout, block: Block, wanted: list[int]) -> Cells | None:
    """The quick way, for a block of nothing but edges."""
    has_header = layout.header_line and layout.header_line.encode() in block.content
    if top.ending or has_header or block.numbers.start < layout.first_line:
        return None
    cells = split_regular(block, top.separator, len(layout.sample.first), wanted)
    return cells if cells and all(_are_filled(cells[i]).all() for i in wanted) else None


def _any_cells(top: Top, layout: Layout, lines: Lines, wanted: list[int]) -> tuple[Lines, Cells]:
    lines = top.data(lines, layout.first_line)
    if layout.header_line:  # files that were joined repeat it
        header = one_string(layout.header_line.encode())[0]
        lines = lines.select(~to_numpy(pc.equal(lines.text, header)))
    table = top.table(lines)
    cells = {column: table.columns(column) for column in wanted}
    if layout.widths:
        table.check_width(*layout.widths, *IF_RAGGED)
        return table.lines, cells
    # The user has named the columns, so a row that fills neither is of another kind.
    is_edge = _are_filled(cells[layout.columns.source]) | _are_filled(cells[layout.columns.target])
    rows = np.flatnonzero(is_edge)
    return table.lines.select(is_edge), {column: take(cells[column], rows) for column in wanted}


def _are_filled(cells: Strings) -> NDArray[np.bool_]:
    return to_numpy(pc.binary_length(cells)) > 0


def _doubtful_comment(top: Top, layout: Layout, lines: Lines) -> str | None:
    """The place of a comment that could be an edge, such as `#cats,ann`."""
    if not any(map(lines.has, top.marks)):
        return None
    rest = f".*[{top.separator}].*"
    if top.separator == WHITESPACE:  # only as many words as a row has
        rest = rf"\S*(\s+\S+){{{len(layout.sample.first) - 1}}}\s*"
    is_doubtful = matches(lines.text, rf"[#%]\pL{rest}")
    is_doubtful = is_doubtful & (lines.numbers >= layout.first_line)
    return lines.place(int(is_doubtful.argmax())) if is_doubtful.any() else None


def _split_names(names: Strings, lines: Lines) -> list[Strings]:
    """Cytoscape names an edge "a (interacts with) b"."""
    parts = pc.split_pattern_regex(names, r" \([^()]*\) ")
    if (wrong := to_numpy(pc.list_value_length(parts)) != 2).any():
        raise InputError(
            f"{lines.place(int(wrong.argmax()))}: the edge's name does not show its two nodes. "
            "Export the network as GraphML."
        )
    return [take(parts.values, np.arange(end, 2 * len(names), 2)) for end in (0, 1)]


def _dict_weights(whole: Lines, edges: Lines, key: str) -> Weights:
    """Read a key of each line's dict. As in networkx, an edge without it has weight 1."""
    lines = whole.select(np.isin(whole.numbers, edges.numbers))
    found = rf"""^.*[{{ ]['"]{re.escape(key)}['"]: *(?:np\.\w+\()?([^,)}}]*).*"""
    cells = pc.replace_substring_regex(lines.text, found, r"\1")
    cells = pc.replace_substring_regex(cells, r"^.*\}\s*$", "1")
    return check_weights(to_floats(cells), cells, lines)

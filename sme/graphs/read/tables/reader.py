"""Edge lists: one edge on each line, as SNAP, KONECT, networkx and spreadsheets write them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from sme.errors import InputError
from sme.graphs.arrow import Strings, one_string, release_memory, to_numpy
from sme.graphs.edges import Edges
from sme.graphs.graph import Graph, build
from sme.graphs.labels import Indices, Labels, number_integers
from sme.graphs.limits import check_size
from sme.graphs.options import GraphOptions
from sme.graphs.read.cells import (
    WHITESPACE,
    Table,
    check_weights,
    join_weights,
    matches,
    split,
    to_floats,
)
from sme.graphs.read.streams import Source
from sme.graphs.read.tables.comments import BIPARTITE, DIRECTED, check_block, check_names, check_top
from sme.graphs.read.tables.headers import (
    check_counts,
    check_first_edge,
    check_header,
    check_numbered,
)
from sme.graphs.read.tables.layout import Layout, find_layout
from sme.graphs.read.tables.strings import Prepared, number, prepare
from sme.graphs.read.text import Lines, read_lines
from sme.graphs.read.threads import in_order
from sme.graphs.weights import Weights, no_weights

ATTRIBUTES = r"[\s,;|]\{(['\"].*)?\}\s*$"  # the dict with which networkx ends a line


class Block(NamedTuple):
    """The edges on some lines. `labels` has two for each."""

    labels: Prepared
    weights: Weights
    arcs: NDArray[np.bool_]
    doubtful_comment: str | None  # its place


def read(source: Source, options: GraphOptions) -> Graph:
    edges = _read_edges(source, options)
    release_memory()
    return build(edges)


def _read_edges(source: Source, options: GraphOptions) -> Edges:
    name = source.name
    comments, text = read_lines(source, options.encoding)
    layout, text = _find_layout(text, comments, options)
    blocks, count = [], 0
    for block in in_order(partial(_read_block, layout, options), text) if layout else ():
        blocks.append(block)
        check_size(name, edges=(count := count + len(block.arcs)))
    nodes, indices = number([block.labels for block in blocks])
    doubts = [check_top(name, comments, layout), *(block.doubtful_comment for block in blocks)]
    check_names(doubts, nodes)
    if layout and options.header is None:
        _check_first_row(layout, nodes, indices)

    weights = join_weights([block.weights for block in blocks])
    if any(map(BIPARTITE.match, comments)):
        nodes, indices = _separate_sides(nodes, indices)
        return Edges(name, nodes, indices.reshape(-1, 2), weights)
    arcs = np.concatenate([np.empty(0, bool), *(block.arcs for block in blocks)])
    directed = any(map(DIRECTED.match, comments)) or (arcs if arcs.any() else None)
    return Edges(name, nodes, indices.reshape(-1, 2), weights, directed)


def _find_layout(
    text: Iterator[Lines], comments: list[str], options: GraphOptions
) -> tuple[Layout | None, Iterator[Lines]]:
    """Study the first block that has any cells, and return it with the rest."""
    for block in text:
        whole = block.select(block.are_data())
        lines = _without_attributes(whole)
        if lines is not whole:  # then weight= names a key of the dicts, and there is no header
            options = replace(options, weight=None, header=False)
        if len(lines) and (layout := find_layout(lines, comments, options)):
            return layout, chain([block], text)
    return None, text


def _read_block(layout: Layout, options: GraphOptions, block: Lines) -> Block:
    doubt = check_block(block, layout)
    whole = block.select(block.are_data())
    lines = _without_attributes(whole)
    table = _edge_rows(lines, layout)
    if lines is whole:
        weights = _column_weights(table, layout)
    else:
        whole = whole.select(np.isin(whole.numbers, table.lines.numbers))
        weights = _attribute_weights(whole, options.weight or "weight")
    return Block(prepare(_labels(table, layout)), weights, _arcs(table, layout), doubt)


def _check_first_row(layout: Layout, nodes: Labels, indices: Indices) -> None:
    if layout.header_line:
        check_header(layout.place, layout.header, layout.ends, nodes)
    elif layout.may_be_header:
        check_first_edge(layout.place, layout.first_row, nodes, indices)
    else:
        check_counts(layout.place, layout.first_row, nodes, len(indices) // 2)
        if layout.separator != WHITESPACE and not layout.header:
            check_numbered(layout.place, layout.first_row, nodes, indices)


def _without_attributes(lines: Lines) -> Lines:
    if not (lines.has("{") and matches(lines.text, f".*{ATTRIBUTES}").all()):
        return lines
    return replace(lines, text=pc.replace_substring_regex(lines.text, ATTRIBUTES, ""))


def _edge_rows(lines: Lines, layout: Layout) -> Table:
    """Split the lines, without titles, headers and rows of empty cells."""
    lines = lines.select(lines.numbers >= layout.first_line)
    if layout.separator != WHITESPACE:
        content = pc.ascii_trim(lines.text, f'{layout.separator}" ')
        lines = lines.select(to_numpy(pc.binary_length(content)) > 0)
    if layout.header_line:  # files that were joined repeat it
        lines = lines.select(
            ~to_numpy(pc.equal(lines.text, one_string(layout.header_line.encode())[0]))
        )
    table = split(lines, layout.separator)
    table.check_width(*layout.widths)
    return table


def _labels(table: Table, layout: Layout) -> Strings:
    """Return the two ends of each edge in turn."""
    source, target = layout.ends
    cells = table.columns(source, target) if source != target else _split_names(table, source)
    lengths = to_numpy(pc.binary_length(cells))
    if not lengths.all():
        place = table.lines.place(int(lengths.argmin()) // 2)
        raise InputError(f"{place}: the name of a node is empty. Fill it in, or remove the row.")
    return cells


def _split_names(table: Table, column: int) -> Strings:
    """Cytoscape names an edge "a (interacts with) b"."""
    parts = pc.split_pattern_regex(table.columns(column), r" \([^()]*\) ")
    if (wrong := to_numpy(pc.list_value_length(parts)) != 2).any():
        raise InputError(
            f"{table.lines.place(int(wrong.argmax()))}: the edge's name does not show its two "
            "nodes. Export the network as GraphML, or name two columns with source= and target=."
        )
    return parts.values


def _column_weights(table: Table, layout: Layout) -> Weights:
    if layout.weight is None:
        advice = "Name their column" if layout.header else None
        return no_weights(table.lines.name, advice)
    cells = table.columns(layout.weight)
    return check_weights(to_floats(cells), cells, table.lines)


def _attribute_weights(lines: Lines, key: str) -> Weights:
    """Read a key of each line's dict. As in networkx, an edge without it has weight 1."""
    found = rf"""^.*[{{ ]['"]{re.escape(key)}['"]: *(?:np\.\w+\()?([^,)}}]*).*"""
    cells = pc.replace_substring_regex(lines.text, found, r"\1")
    cells = pc.replace_substring_regex(cells, r"^.*\}\s*$", "1")
    return check_weights(to_floats(cells), cells, lines)


def _arcs(table: Table, layout: Layout) -> NDArray[np.bool_]:
    if layout.direction is None:
        return np.zeros(len(table.lines), dtype=bool)
    return matches(table.columns(layout.direction), "(?i)directed|->")


def _separate_sides(nodes: Labels, indices: Indices) -> tuple[Labels, Indices]:
    """Keep the two columns apart, since KONECT numbers each side from 1."""
    sided, indices = number_integers(np.add(2 * indices.reshape(-1, 2), [0, 1]).ravel())
    return np.array(["left:", "right:"], dtype=object)[sided % 2] + nodes[sided // 2], indices

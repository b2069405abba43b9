"""Edge lists: one edge on each line, as SNAP, KONECT, networkx and spreadsheets write them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sme.errors import InputError
from sme.graphs.arrow import Strings, from_numpy, one_string, release_memory, to_numpy
from sme.graphs.edges import Edges
from sme.graphs.graph import Graph, build
from sme.graphs.labels import Indices, Labels, number_integers
from sme.graphs.layout import Layout, find_layout
from sme.graphs.limits import check_size
from sme.graphs.options import GraphOptions
from sme.graphs.streams import Source
from sme.graphs.table import (
    INT64_DIGITS,
    WHITESPACE,
    Table,
    check_weights,
    join_weights,
    matches,
    split,
    to_floats,
)
from sme.graphs.text import Lines, read_lines
from sme.graphs.weights import Weights, no_weights

DIRECTED = re.compile(r"[#%]\s*(asym|directed)\b", re.IGNORECASE)  # KONECT and SNAP
BIPARTITE = re.compile(r"%\s*bip(artite)?\b")
ATTRIBUTES = r"[\s,;|]\{(['\"].*)?\}\s*$"  # the dict with which networkx ends a line
HASHTAGS = r"#\w+[\s,;|]+#\w.*"


class Block(NamedTuple):
    """The edges on some lines. `labels` has two for each."""

    labels: Any
    weights: Weights
    directed: bool


def read(source: Source, options: GraphOptions) -> Graph:
    edges = _read_edges(source, options)
    release_memory()
    return build(edges, undirected=options.undirected)


def _read_edges(source: Source, options: GraphOptions) -> Edges:
    comments, text = read_lines(source, options.encoding)
    if any(re.match(HASHTAGS, comment) for comment in comments):
        raise _comment_or_name(source.name)
    blocks = list(_read_blocks(text, comments, options))
    weights = join_weights([block.weights for block in blocks])
    directed = any(block.directed for block in blocks) or any(map(DIRECTED.match, comments))
    nodes, indices = _number([block.labels for block in blocks])
    if any(map(BIPARTITE.match, comments)):
        nodes, indices, directed = *_separate_sides(nodes, indices), False
    return Edges(source.name, nodes, indices.reshape(-1, 2), weights, directed)


def _read_blocks(
    text: Iterator[Lines], comments: list[str], options: GraphOptions
) -> Iterator[Block]:
    layout = None
    count = 0
    for all_lines in text:
        whole = all_lines.select(all_lines.are_data())
        lines = _without_attributes(whole)
        if layout is None and len(lines):
            # With dicts, weight= names a key and not a column.
            columns = options if lines is whole else replace(options, weight=None)
            layout = find_layout(lines, comments, columns)
        if layout is None:
            continue
        _check_comments(all_lines, layout)
        table = _edge_rows(lines, layout)
        count += len(table.lines)
        check_size(lines.name, edges=count)
        if lines is whole:
            weights = _column_weights(table, layout)
        else:
            whole = whole.select(np.isin(whole.numbers, table.lines.numbers))
            weights = _attribute_weights(whole, options.weight or "weight")
        yield Block(_labels(table, layout), weights, _has_arcs(table, layout))


def _without_attributes(lines: Lines) -> Lines:
    if not (lines.has("{") and matches(lines.text, f".*{ATTRIBUTES}").all()):
        return lines
    return replace(lines, text=pc.replace_substring_regex(lines.text, ATTRIBUTES, ""))


def _check_comments(lines: Lines, layout: Layout) -> None:
    """Refuse to drop, as a comment, what may be an edge from a hashtag."""
    if lines.has("#"):
        pattern = HASHTAGS if layout.separator == WHITESPACE else rf"#\pL\w*[{layout.separator}].*"
        if (unclear := matches(lines.text, pattern)).any():
            raise _comment_or_name(lines.place(int(unclear.argmax())))


def _comment_or_name(place: str) -> InputError:
    return InputError(
        f"{place}: a line starts with a # that may be a comment or part of a name. "
        "Put a space after the # of a comment, and quotes around such names."
    )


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


def _labels(table: Table, layout: Layout) -> Any:
    """Return the ends of each edge; as integers, which number far faster, if that loses nothing."""
    cells = table.columns(*layout.ends)
    lengths = to_numpy(pc.binary_length(cells))
    if not lengths.all():
        place = table.lines.place(int(lengths.argmin()) // 2)
        raise InputError(f"{place}: the name of a node is empty. Fill it in, or remove the row.")
    if (
        pc.all(pc.ascii_is_decimal(cells), min_count=0).as_py()
        and lengths.max(initial=0) <= INT64_DIGITS
    ):
        padded = to_numpy(pc.starts_with(cells, "0")) & (lengths > 1)
        if not padded.any():
            return cells.cast(pa.int64())
    return cells


def _column_weights(table: Table, layout: Layout) -> Weights:
    if layout.weight is None:
        advice = "Name their column with weight=" if layout.header else "Add a third column"
        return no_weights(table.lines.name, advice)
    cells = table.columns(layout.weight)
    return check_weights(to_floats(cells), cells, table.lines)


def _attribute_weights(lines: Lines, key: str) -> Weights:
    """Read a key of each line's dict. As in networkx, an edge without it has weight 1."""
    found = rf"""^.*[{{ ]['"]{re.escape(key)}['"]: *(?:np\.\w+\()?([^,)}}]*).*"""
    cells = pc.replace_substring_regex(lines.text, found, r"\1")
    cells = pc.replace_substring_regex(cells, r"^.*\}\s*$", "1")
    return check_weights(to_floats(cells), cells, lines)


def _has_arcs(table: Table, layout: Layout) -> bool:
    if layout.direction is None:
        return False
    return bool(matches(table.columns(layout.direction), "(?i)directed|->").any())


def _number(blocks: list[Any]) -> tuple[Labels, Indices]:
    """Number the labels of all blocks in order of first appearance."""
    if all(block.type == pa.int64() for block in blocks):
        numbers, indices = number_integers(
            np.concatenate([np.empty(0, int), *map(to_numpy, blocks)])
        )
        names: Strings = from_numpy(numbers).cast(pa.string())
    else:
        strings = pa.chunked_array([block.cast(pa.large_string()) for block in blocks])
        encoded = strings.dictionary_encode().chunks
        names = encoded[-1].dictionary
        indices = np.concatenate([to_numpy(chunk.indices) for chunk in encoded])
    return np.array(names.to_pylist(), dtype=object), indices


def _separate_sides(nodes: Labels, indices: Indices) -> tuple[Labels, Indices]:
    """Keep the two columns apart, since KONECT numbers each side from 1."""
    sided, indices = number_integers(np.add(2 * indices.reshape(-1, 2), [0, 1]).ravel())
    return np.array(["left:", "right:"], dtype=object)[sided % 2] + nodes[sided // 2], indices

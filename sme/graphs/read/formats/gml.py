"""GML. networkx refuses repeated edges and nodes without labels, which published files have."""

import re
from collections.abc import Iterator
from typing import Any

from sme.errors import Fix, InputError
from sme.graphs.graph import Graph
from sme.graphs.limits import check_depth
from sme.graphs.options import GraphOptions
from sme.graphs.read.decoding import read_text, unescape
from sme.graphs.read.formats.listing import Listing, several_graphs
from sme.graphs.read.streams import Source

# A key and its value, the end of a list, a comment, or what has no place.
TOKEN = re.compile(
    r"""([^\s\[\]"#]+)(?=[\s\["])\s*(?:(\[)|"([^"]*)"|([^\s\[\]"]+))|(\])|\#[^\n]*|([^\s\]]+)"""
)


def read(source: Source, options: GraphOptions) -> Graph:
    listing = Listing(source.name, options)
    graphs = []
    for path, values, line in _lists(source.name, read_text(source, options.encoding)):
        match path:
            case ["graph"]:
                graphs.append(values)
            case ["graph", "node"] if not graphs:
                listing.add_node(values.get("id"), values)
            case ["graph", "edge"] if not graphs:
                ends = values.pop("source", None), values.pop("target", None)
                listing.add_edge(line, ends, values, is_arc=False)
    if len(graphs) > 1:
        raise several_graphs(source.name)
    if not graphs:
        raise InputError(f'{source.name}: the file has no "graph [". Check ', Fix(format=...), ".")
    return listing.build(directed=graphs[0].get("directed") == "1")


def _lists(name: str, text: str) -> Iterator[tuple[list[str], dict[str, Any], int]]:
    """Yield each list as it closes: the keys that lead to it, its plain values, and its line."""
    path: list[str] = []
    lists: list[tuple[dict[str, Any], int]] = [({}, 1)]
    line, counted = 1, 0
    for token in TOKEN.finditer(text):
        key, opens, string, word, closes, stray = token.groups()
        if word or string is not None:
            lists[-1][0][key] = word or unescape(string)
        elif closes and path:
            yield path, *lists.pop()
            path.pop()
        elif opens or closes or stray:
            line, counted = line + text.count("\n", counted, token.start()), token.start()
            if not opens:
                raise InputError(
                    f"{name}, line {line}: {token[0][:40]!r} is not a key with a value. "
                    "Check the quotes and brackets up to here."
                )
            path.append(key.lower())
            lists.append(({}, line))
            check_depth(name, len(path))
    if path:
        raise InputError(f"{name}, line {lists[-1][1]}: the [ never closes. Get a complete copy.")

"""JSON: lists of pairs, and the node-link form of networkx, D3, Cytoscape, Sigma and vis.js."""

from collections.abc import Hashable, Iterable, Iterator, Sequence, Set
from dataclasses import replace
from itertools import islice
from math import isfinite
from reprlib import repr as brief
from typing import Any

from sme.errors import Fix, InputError
from sme.graphs.convert.pairs import from_pairs
from sme.graphs.convert.sides import build_list
from sme.graphs.graph import Graph
from sme.graphs.options import GraphOptions
from sme.graphs.read.decoding import read_text
from sme.graphs.read.formats.listing import Listing
from sme.graphs.read.long_json import LongList, parse
from sme.graphs.read.streams import Source
from sme.graphs.read.tables.words import named_ends

ADVICE = 'Write {"edges": [[u, v], [u, v, weight], ...]}, or networkx\'s node-link form.'
WRAPPERS = ("data", "attributes", "metadata")  # where Cytoscape, Sigma and JGF keep attributes
Record = dict[str, Any]


def read(source: Source, options: GraphOptions) -> Graph:
    name, text = source.name, read_text(source, options.encoding)
    try:
        document = parse(name, text)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{name}: this is not valid JSON ({error}). {ADVICE}") from None

    if isinstance(document := _unwrapped(document), dict):
        edges, nodes = document.get("links", document.get("edges")), document.get("nodes", [])
        if isinstance(nodes, dict):  # by their ids
            nodes = [{**x, "id": id} if isinstance(x, dict) else id for id, x in nodes.items()]
        if isinstance(edges, LISTS) and isinstance(nodes, LISTS):
            directed, first = _is_directed(document), [*islice(edges, 1)]
            if {"links", "multigraph"} & document.keys() or dict in map(type, first or nodes):
                return _from_records(name, nodes, edges, directed, options)
            _refuse_strays(name, document)
            return _from_pairs(name, nodes, edges, directed, options)
    raise InputError(f"{name}: the JSON does not have the shape of a graph. {ADVICE}")


class _Elements:
    """The nodes or the edges in Cytoscape's flat list of both."""

    def __init__(self, elements: Iterable[Any], of_edges: bool) -> None:
        self._elements, self._of_edges = elements, of_edges

    def __iter__(self) -> Iterator[Any]:
        for element in self._elements:
            data = element.get("data") if isinstance(element, dict) else None
            if self._of_edges == (
                not isinstance(data, dict) or {"source", "target"} <= data.keys()
            ):
                yield element


LISTS = list, LongList, _Elements


def _unwrapped(document: Any) -> Any:
    match document:
        case {"nodes": _}:
            return document
        case {"elements": {"nodes": _} as inner} | {"graph": {"nodes": _} as inner}:
            return {"edges": [], **inner}
        case {"elements": list() | LongList() as items} | (list() | LongList() as items):
            match next(iter(items), None):
                case {"source": _}:
                    pass
                case {"data": {"id": _} | {"source": _, "target": _}}:
                    return {"nodes": _Elements(items, False), "links": _Elements(items, True)}
            return {"edges": items}
    return document


def _is_directed(document: Record) -> bool | None:
    match document:
        case {"directed": True} | {"options": {"type": "directed"}}:
            return True
        case {"directed": False} | {"options": {"type": "undirected"}}:
            return False
    return None


def _refuse_strays(name: str, document: Record) -> None:
    if strays := sorted(document.keys() - {"edges", "nodes", "directed"}):
        raise InputError(
            f"{name}: the key {brief(strays[0])} is no part of a graph. Remove it. "
            "Over HTTP, options go in the query string."
        )


def _from_pairs(
    name: str,
    nodes: Iterable[Any],
    edges: Iterable[Any],
    directed: bool | None,
    options: GraphOptions,
) -> Graph:
    def checked(edge: Any) -> Any:
        if isinstance(edge, list):
            edge[:2] = [_label(name, end) for end in edge[:2]]
        return edge

    known = [_label(name, node) for node in nodes]
    found = replace(from_pairs(name, map(checked, edges), known=known), directed=directed)
    return build_list(found, options.bipartite and not known)


def _from_records(
    name: str,
    nodes: Iterable[Any],
    edges: Iterable[Any],
    directed: bool | None,
    options: GraphOptions,
) -> Graph:
    listing, keys = Listing(name, options, unit="edge"), None
    for number, record in enumerate(edges, start=1):
        edge = _flat(record) if isinstance(record, dict) else {}
        keys = keys or _end_keys(name, edge, options)
        ends = [_label(name, edge[key]) if key in edge else None for key in keys]
        listing.add_edge(number, ends, edge, is_arc=edge.get("directed", directed) is True)
    ids = _ids(name, nodes, listing.used.keys())
    for id, node in zip(ids, map(_node, nodes), strict=True):
        # Where edges go by position, as networkx 1 wrote them, the id is the node's name.
        listing.add_node(id, node if node.get("id", id) == id else {**node, "label": node["id"]})
    return listing.build(directed=None if directed is None else False, prefer_ids=True)


def _node(node: Any) -> Record:
    return _flat(node) if isinstance(node, dict) else {"id": node}


def _flat(record: Record) -> Record:
    for key in WRAPPERS:
        if isinstance(inner := record.get(key), dict):
            record = inner | record
    return record


def _end_keys(name: str, edge: Record, options: GraphOptions) -> tuple[str, str]:
    keys = list(edge)
    usual = [keys[column] for column in named_ends(keys) or ()] or ["source", "target"]
    ends = options.source or usual[0], options.target or usual[1]
    if not set(ends) <= edge.keys():
        raise InputError(
            f"{name}, edge 1: expected an object with the keys {ends[0]!r} and {ends[1]!r}. "
            f"Name two of {keys[:20]} with ",
            Fix(source=..., target=...),
            ".",
        )
    return ends


def _ids(name: str, nodes: Iterable[Any], used: Set[Hashable]) -> Sequence[Hashable]:
    """Find what edges call the nodes by. In D3's older files that is their position."""

    def under(key: str) -> list[Hashable] | None:
        values = [node.get(key) for node in map(_node, nodes)]
        return None if None in values else [_label(name, value) for value in values]

    first = None
    for ids in filter(None, map(under, ("id", "key", "name", "label"))):
        if used <= set(ids):
            return ids
        first = first or ids
    # networkx's Cytoscape form has a node as text in "id", and as it was in "value".
    values = under("value") if first and set(map(str, used)) <= set(first) else None
    if values and used <= set(values):
        return values
    positions = range(sum(1 for _ in nodes))
    return positions if first is None or used <= set(positions) else first


def _label(name: str, value: object) -> Hashable:
    if type(value) in (str, int) or (type(value) is float and isfinite(value)):
        return value
    if isinstance(value, list):  # networkx writes a tuple as a list
        return tuple(_label(name, item) for item in value)
    raise InputError(f"{name}: {brief(value)} cannot name a node. Use a string or a number.")

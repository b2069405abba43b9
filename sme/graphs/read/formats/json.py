"""JSON: lists of pairs, and the node-link form of networkx, D3, Cytoscape, Sigma and vis.js."""

from collections.abc import Hashable
from dataclasses import replace
from math import isfinite
from reprlib import repr as brief
from typing import Any

from pydantic_core import from_json

from sme.errors import InputError
from sme.graphs.convert.pairs import from_pairs
from sme.graphs.graph import Graph, build
from sme.graphs.options import GraphOptions
from sme.graphs.read.decoding import read_text
from sme.graphs.read.formats.listing import Listing
from sme.graphs.read.streams import Source
from sme.graphs.read.tables.words import named_ends

ADVICE = 'Write {"edges": [[u, v], [u, v, weight], ...]}, or networkx\'s node-link form.'
WRAPPERS = ("data", "attributes", "metadata")  # where Cytoscape, Sigma and JGF keep attributes
Record = dict[str, Any]


def read(source: Source, options: GraphOptions) -> Graph:
    name, text = source.name, read_text(source, options.encoding)
    try:
        document = from_json(text.encode())
    except ValueError as error:
        raise InputError(f"{name}: this is not valid JSON ({error}). {ADVICE}") from None

    match document:
        case list():
            document = {"edges": document}
        case {"elements": {"nodes": _} as inner} | {"graph": {"nodes": list() | dict()} as inner}:
            document = document if "nodes" in document else {"edges": [], **inner}
    if isinstance(document, dict):
        edges, nodes = document.get("links", document.get("edges")), document.get("nodes", [])
        if isinstance(nodes, dict):  # by their ids
            nodes = [{**x, "id": id} if isinstance(x, dict) else id for id, x in nodes.items()]
        if isinstance(edges, list) and isinstance(nodes, list):
            directed = _is_directed(document)
            if (
                "links" in document
                or "multigraph" in document
                or dict in map(type, edges[:1] or nodes)
            ):
                return _from_records(name, nodes, edges, directed, options)
            _refuse_strays(name, document)
            return _from_pairs(name, nodes, edges, directed, options)
    raise InputError(f"{name}: the JSON does not have the shape of a graph. {ADVICE}")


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
    name: str, nodes: list[Any], edges: list[Any], directed: bool | None, options: GraphOptions
) -> Graph:
    for edge in edges:
        if isinstance(edge, list):
            edge[:2] = (_label(name, end) for end in edge[:2])
    found = from_pairs(name, edges, known=[_label(name, node) for node in nodes])
    return build(replace(found, directed=directed))


def _from_records(
    name: str, nodes: list[Any], edges: list[Any], directed: bool | None, options: GraphOptions
) -> Graph:
    edges = [_flat(edge) if isinstance(edge, dict) else {} for edge in edges]
    nodes = [_flat(node) if isinstance(node, dict) else {"id": node} for node in nodes]
    keys = _end_keys(name, edges[0], options) if edges else ()
    ends = [[_label(name, edge[key]) if key in edge else None for key in keys] for edge in edges]
    listing = Listing(name, options, unit="edge")
    for id, node in zip(_ids(name, nodes, ends), nodes, strict=True):
        # Where edges go by position, as networkx 1 wrote them, the id is the node's name.
        listing.add_node(id, node if node.get("id", id) == id else {**node, "label": node["id"]})
    for number, (pair, edge) in enumerate(zip(ends, edges, strict=True), start=1):
        listing.add_edge(number, pair, edge, is_arc=edge.get("directed", directed) is True)
    return listing.build(directed=None if directed is None else False, prefer_ids=True)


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
            f"Name two of {keys[:20]} with source= and target=."
        )
    return ends


def _ids(name: str, nodes: list[Record], ends: list[list[Hashable]]) -> list[Hashable]:
    """Find what edges call the nodes by. In D3's older files that is their position."""
    used = {end for pair in ends for end in pair}
    found: list[list[Hashable]] = [
        [_label(name, node[key]) for node in nodes]
        for key in ("id", "key", "name", "label")
        if all(node.get(key) is not None for node in nodes)
    ]
    # networkx's Cytoscape form has a node as text in "id", and as it was in "value".
    is_text = found and not used.issubset(found[0]) and set(map(str, used)).issubset(found[0])
    if is_text and all("value" in node for node in nodes):
        found.append([_label(name, node["value"]) for node in nodes])
    found.append(list(range(len(nodes))))
    return next((ids for ids in found if used.issubset(ids)), found[0])


def _label(name: str, value: object) -> Hashable:
    if type(value) in (str, int) or (type(value) is float and isfinite(value)):
        return value
    if isinstance(value, list):  # networkx writes a tuple as a list
        return tuple(_label(name, item) for item in value)
    raise InputError(f"{name}: {brief(value)} cannot name a node. Use a string or a number.")

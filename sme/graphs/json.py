"""JSON of the form {"edges": [[u, v], [u, v, weight], …], "nodes": [u, …]}."""

from codecs import BOM_UTF8
from dataclasses import replace
from math import isfinite
from reprlib import repr as brief

from pydantic_core import from_json

from sme.errors import InputError
from sme.graphs.graph import Graph, build
from sme.graphs.options import GraphOptions
from sme.graphs.pairs import from_pairs
from sme.graphs.streams import Source

ADVICE = 'Write {"edges": [[u, v], [u, v, weight], ...]}, with an optional list of "nodes".'


def read(source: Source, options: GraphOptions) -> Graph:
    name = source.name
    try:
        document = from_json(source.read().removeprefix(BOM_UTF8))
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{name}: this is not valid UTF-8 JSON ({error}). {ADVICE}") from None

    match document:
        case {"links": _} | {"edges": [dict(), *_]}:
            raise InputError(f"{name}: this is node-link JSON, which sme does not read. {ADVICE}")
        case {"edges": list(edges)} if isinstance(nodes := document.get("nodes", []), list):
            if strays := sorted(document.keys() - {"edges", "nodes", "directed"}):
                raise InputError(
                    f"{name}: the key {brief(strays[0])} is no part of a graph. Remove it. "
                    "Over HTTP, options go in the query string."
                )
            ends = (label for edge in edges if isinstance(edge, list) for label in edge[:2])
            for labels in nodes, ends:
                for label in labels:
                    if not _is_label(label):
                        raise InputError(
                            f"{name}: {brief(label)} cannot name a node. Use a string or a number."
                        )
            found = replace(
                from_pairs(name, edges, known=nodes), directed=document.get("directed") is True
            )
            return build(found, undirected=options.undirected)
    raise InputError(f"{name}: the JSON does not have the shape of a graph. {ADVICE}")


def _is_label(value: object) -> bool:
    return type(value) in (str, int) or (type(value) is float and isfinite(value))

"""Run a measure on a graph of networkx, by networkx's rules."""

from typing import Any

import networkx as nx

from sme.errors import InputError
from sme.graphs import Graph, GraphOptions, as_graph
from sme.measures.shared.declaration import Measure


def convert(measure: Measure, source: Any, options: GraphOptions) -> Graph:
    if source.is_multigraph():
        raise nx.NetworkXNotImplemented("not implemented for multigraph type")
    if source.is_directed() and measure.arcs == "never":
        raise nx.NetworkXNotImplemented("not implemented for directed type")
    forget_conversion(source)
    # networkx's functions of exp(A) ignore weights, except that an edge of weight 0 is none.
    if measure.arcs == "never" and not options.weighted:
        zeros = [(u, v) for u, v, weight in source.edges(data="weight") if _is_zero(weight)]
        source = nx.restricted_view(source, [], zeros) if zeros else source
    return as_graph(source, options)


def compute(measure: Measure, source: Any, keywords: dict[str, Any]) -> tuple[Graph, Any]:
    options = measure.options(**keywords)
    found = measure.call(graph := convert(measure, source, options), options)
    if isinstance(found, list):
        raise InputError("A function of networkx gives one result. Call it for each value.")
    return graph, found


def forget_conversion(source: Any) -> None:
    """networkx would warn on the next call that its cached "conversion" may be stale."""
    (getattr(source, "__networkx_cache__", None) or {}).get("backends", {}).pop("sme", None)


def _is_zero(weight: Any) -> bool:
    """networkx converts weights to floats, also those that are text."""
    try:
        return weight is not None and float(weight) == 0
    except (TypeError, ValueError, OverflowError):
        return False

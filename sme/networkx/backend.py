"""The functions that networkx dispatches to. Other keywords are those of sme's own functions."""

from collections.abc import Hashable
from typing import Any

import networkx as nx
import numpy as np

from sme.graphs import Graph, GraphOptions, as_graph
from sme.linalg.radius import spectral_radius
from sme.measures import registry
from sme.measures.estrada_index import EstradaOptions
from sme.measures.subgraph_centrality import CentralityOptions

WORTHWHILE_NODES = 1000  # below this, networkx's dense solver takes a fraction of a second


class Backend:
    """Graphs stay networkx's own, and are converted in each call, so no cached copy goes stale."""

    @staticmethod
    def convert_from_nx(graph: Any, **_: Any) -> Any:
        return graph

    @staticmethod
    def convert_to_nx(result: Any, **_: Any) -> Any:
        return result

    @staticmethod
    def should_run(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool | str:
        """Asked only where `nx.config.backend_priority` chooses the backend."""
        graph = args[0] if args else kwargs["G"]
        return len(graph) >= WORTHWHILE_NODES or "networkx is exact and quick on a graph this small"

    @staticmethod
    def subgraph_centrality(
        G: Any, *, normalized: bool = False, **keywords: Any
    ) -> dict[Hashable, float]:
        options = CentralityOptions(**keywords)
        graph = _convert(G, options)
        logs = (result := registry.find("centrality").call(graph, options)).log_values
        if normalized:
            with options.session() as session:
                logs = logs - result.beta * spectral_radius(graph.matrix(options), session)
        with np.errstate(over="ignore"):
            return dict(zip(G, np.exp(logs).tolist(), strict=True))

    subgraph_centrality_exp = subgraph_centrality

    @staticmethod
    def estrada_index(G: Any, **keywords: Any) -> Any:
        options = EstradaOptions(**keywords)
        return np.asarray(
            registry.find("estrada-index").call(_convert(G, options), options).value
        ).tolist()


def _convert(source: Any, options: GraphOptions) -> Graph:
    for kind, applies in ("directed", source.is_directed()), ("multigraph", source.is_multigraph()):
        if applies:
            raise nx.NetworkXNotImplemented(f"not implemented for {kind} type")
    # networkx would warn on the next call that its cached "conversion" may be stale.
    (getattr(source, "__networkx_cache__", None) or {}).get("backends", {}).pop("sme", None)
    # networkx ignores weights here, except that an edge of weight 0 is none.
    zeros = [(u, v) for u, v, weight in source.edges(data="weight") if _is_zero(weight)]
    if zeros and not options.weighted:
        source = nx.restricted_view(source, [], zeros)
    return as_graph(source, options)


def _is_zero(weight: Any) -> bool:
    """networkx converts weights to floats, also those that are text."""
    try:
        return weight is not None and float(weight) == 0
    except (TypeError, ValueError, OverflowError):
        return False

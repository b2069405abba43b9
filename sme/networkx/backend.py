"""The functions that networkx dispatches to. Other keywords are those of sme's own functions.

Each measure names the functions that it stands in for. Only those whose arguments differ from the
measure's are written out here.
"""

from collections.abc import Callable, Hashable
from typing import Any

import networkx as nx
import numpy as np

from sme.core.options import declared
from sme.measures import registry
from sme.measures.shared.declaration import Measure
from sme.measures.shared.options import MIN_RTOL
from sme.networkx import katz
from sme.networkx.calls import compute, forget_conversion
from sme.results.result import exp

WORTHWHILE_NODES = 1000  # below this, networkx's dense solver takes a fraction of a second
MAX_ALL_PAIRS = 4096  # nodes; the dicts of all their pairs take over 1 GB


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
        graph, result = compute(registry.find("centrality"), G, keywords)
        logs = result.log_values
        if normalized:
            radius = registry.find("spectral-radius")
            names = {option.name for option in declared(radius.options)} - {"rtol"}
            options = radius.options(**{name: keywords[name] for name in names & keywords.keys()})
            logs = logs - result.beta * radius.call(graph, options).value
        return dict(zip(result.nodes.tolist(), exp(logs).tolist(), strict=True))

    subgraph_centrality_exp = subgraph_centrality

    katz_centrality = staticmethod(katz.katz_centrality)
    katz_centrality_numpy = staticmethod(katz.katz_centrality_numpy)

    @staticmethod
    def communicability(G: Any, **keywords: Any) -> dict[Hashable, dict[Hashable, float]]:
        if len(G) > MAX_ALL_PAIRS:
            raise NotImplementedError(
                f"All pairs of more than {MAX_ALL_PAIRS:,} nodes are too many for dicts. "
                "sme.communicability takes the edges, or the pairs that you choose."
            )
        nodes, pairs = list(G), np.triu_indices(len(G))
        keywords = {"rtol": MIN_RTOL} | keywords | {"pairs": np.column_stack(pairs)}
        forget_conversion(G)
        numbered = nx.convert_node_labels_to_integers(G)
        values = compute(registry.find("communicability"), numbered, keywords)[1].values
        table = np.zeros((len(nodes), len(nodes)))
        table[pairs] = table.T[pairs] = values
        rows = (dict(zip(nodes, row.tolist(), strict=True)) for row in table)
        return dict(zip(nodes, rows, strict=True))

    communicability_exp = communicability


def _function(measure: Measure) -> Callable[..., Any]:
    def function(G: Any, **keywords: Any) -> Any:
        found = compute(measure, G, keywords)[1]
        is_scalar = found.shape_name == "scalar"
        return np.asarray(found.value).tolist() if is_scalar else found.to_dict()

    return function


for _measure in registry.every():
    for _name in _measure.networkx:
        if not hasattr(Backend, _name):
            setattr(Backend, _name, staticmethod(_function(_measure)))

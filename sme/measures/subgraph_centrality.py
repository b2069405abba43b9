"""Subgraph centrality: the diagonal of exp(βA)."""

from dataclasses import KW_ONLY, dataclass

import numpy as np

from sme import functions
from sme.backends.session import Session
from sme.estimators.walks import closed_walks
from sme.measures.declaration import measure
from sme.measures.network import Network
from sme.measures.options import AUTO_BETA, Adjacency, Among, Beta, ExactTop, ExcessRtol, RunOptions
from sme.results.node_scores import Centrality


@dataclass(frozen=True)
class CentralityOptions(RunOptions):
    beta: Beta = 1.0
    rtol: ExcessRtol = 0.02
    exact_top: ExactTop = 100
    _: KW_ONLY
    among: Among = None
    matrix: Adjacency = "adjacency"


@measure(
    "Subgraph centrality",
    CentralityOptions,
    Centrality,
    networkx=("subgraph_centrality", "subgraph_centrality_exp"),
)
def subgraph_centrality(
    network: Network, options: CentralityOptions, session: Session
) -> Centrality:
    """Rank the nodes by exp(βA)[i, i], the weighted count of their closed walks.

    Probes are added until an audit against exact values shows that 95% of the nodes are within
    `rtol`. The first `exact_top` nodes of the ranking are then computed exactly. docs/library.md
    lists the other options, and docs/method.md gives the method.

    >>> from sme import Graph
    >>> result = subgraph_centrality(Graph.from_edges([("a", "b"), ("b", "c")]))
    >>> result.top(1)[0].node, round(result.to_dict()["b"], 6)
    ('b', 2.178184)

    Raises:
        InputError: The graph or an option is wrong, or past a limit (`LimitError`), or `rtol`
            cannot be met within the work limit (`ToleranceError`).

    Reference: Estrada and Rodríguez-Velázquez, "Subgraph centrality in complex networks", 2005.
    """
    beta = network.beta(options.beta, session)
    found = closed_walks(
        network.matrix, functions.exp(beta), options.rtol, session, options.exact_top, network.among
    )
    advice = {}
    if 2 * found.num_dominated > len(found.log_excess):
        note = (
            f"At beta={beta:g} the leading eigenvector decides most values, so this is the ranking "
            f'of eigenvector centrality. For local structure, try beta="auto", which is '
            f"{AUTO_BETA / found.radius:.2g}."
        )
        advice = {"notes": (note,), "suggestions": ({"beta": "auto"},)}
    return network.node_scores(
        np.logaddexp(0, found.log_excess),
        session,
        found.num_probes,
        error=found.error,
        certain_top=found.certain_top,
        beta=beta,
        **advice,
    )

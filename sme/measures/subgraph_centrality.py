"""Subgraph centrality: the diagonal of exp(βA)."""

from sme import functions
from sme.backends.session import Session
from sme.measures.shared.declaration import measure
from sme.measures.shared.network import Network
from sme.measures.shared.walk_scores import CentralityOptions, closed_walk_scores
from sme.results.node_scores import Centrality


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
    return closed_walk_scores(network, functions.exp(beta), options, session)

"""Hub centrality: the upper half of the diagonal of exp(β[[0, A], [Aᵀ, 0]])."""

from sme import functions
from sme.backends.session import Session
from sme.measures.shared.declaration import measure
from sme.measures.shared.network import Network
from sme.measures.shared.walk_scores import CentralityOptions, closed_walk_scores
from sme.results.node_scores import Centrality


@measure("Hub centrality", CentralityOptions, Centrality, arcs="always")
def hub_centrality(network: Network, options: CentralityOptions, session: Session) -> Centrality:
    """Rank the nodes of a directed graph that point to good authorities.

    The score is cosh(β·√(AAᵀ))[i, i], which counts the closed walks that follow arcs forwards and
    backwards in turn. For "auto", the largest singular value stands for λ₁.

    >>> from sme import Graph
    >>> arcs = Graph.from_edges([(1, 2), (1, 3), (2, 1), (2, 3), (3, 2), (3, 4), (4, 2)])
    >>> hub_centrality(arcs).values.round(4)
    array([2.3319, 2.2289, 2.2812, 1.6414])

    Reference: Benzi, Estrada and Klymko, "Ranking hubs and authorities using matrix functions",
    2013.
    """
    beta = network.beta(options.beta, session, singular=True)
    return closed_walk_scores(network, functions.exp(beta), options, session, half=0)

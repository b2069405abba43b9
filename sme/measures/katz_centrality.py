"""Katz centrality: the column sums of (I − αA)⁻¹."""

from dataclasses import dataclass

from sme import functions
from sme.backends.session import Session
from sme.measures.shared.declaration import measure
from sme.measures.shared.network import Network
from sme.measures.shared.options import Alpha, Direction, NodeOptions, UniformRtol
from sme.measures.shared.walk_scores import total_scores
from sme.results.node_scores import Centrality


@dataclass(frozen=True)
class KatzOptions(NodeOptions):
    alpha: Alpha = "auto"
    direction: Direction = "in"
    rtol: UniformRtol = 1e-6


@measure(
    "Katz centrality",
    KatzOptions,
    Centrality,
    arcs="optional",
    networkx=("katz_centrality", "katz_centrality_numpy"),
)
def katz_centrality(network: Network, options: KatzOptions, session: Session) -> Centrality:
    """Rank the nodes by (I − αAᵀ)⁻¹·1: the walks that arrive at each, or leave it.

    >>> from sme import Graph
    >>> katz_centrality(Graph.from_edges([(0, 1), (1, 2)]), 0.5, directed=True).values.round(6)
    array([1.  , 1.5 , 1.75])

    Reference: Katz, "A new status index derived from sociometric analysis", 1953.
    """
    alpha = network.alpha(options.alpha, session)
    return total_scores(network, functions.resolvent(alpha), options, session)

"""Total communicability: the row sums of exp(βA)."""

from dataclasses import dataclass

from sme import functions
from sme.backends.session import Session
from sme.measures.shared.declaration import measure
from sme.measures.shared.network import Network
from sme.measures.shared.options import Beta, Direction, NodeOptions, UniformRtol
from sme.measures.shared.walk_scores import total_scores
from sme.results.node_scores import Centrality


@dataclass(frozen=True)
class TotalOptions(NodeOptions):
    beta: Beta = 1.0
    direction: Direction = "out"
    rtol: UniformRtol = 1e-6


@measure("Total communicability", TotalOptions, Centrality, arcs="optional")
def total_communicability(network: Network, options: TotalOptions, session: Session) -> Centrality:
    """Rank the nodes by exp(βA)·1: how well each reaches all others, or is reached.

    >>> from sme import Graph
    >>> total_communicability(Graph.from_edges([(0, 1), (1, 2)]), directed=True).values.round(6)
    array([2.5, 2. , 1. ])

    Reference: Benzi and Klymko, "Total communicability as a centrality measure", 2013.
    """
    beta = network.beta(options.beta, session)
    return total_scores(network, functions.exp(beta), options, session)

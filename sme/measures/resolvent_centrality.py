"""Resolvent centrality: the diagonal of (I − αA)⁻¹."""

from dataclasses import dataclass

from sme import functions
from sme.backends.session import Session
from sme.measures.shared.declaration import measure
from sme.measures.shared.network import Network
from sme.measures.shared.options import Alpha, ExactTop, ExcessRtol, NodeOptions
from sme.measures.shared.walk_scores import closed_walk_scores
from sme.results.node_scores import Centrality


@dataclass(frozen=True)
class ResolventOptions(NodeOptions):
    alpha: Alpha = "auto"
    rtol: ExcessRtol = 0.02
    exact_top: ExactTop = 100


@measure("Resolvent centrality", ResolventOptions, Centrality)
def resolvent_centrality(
    network: Network, options: ResolventOptions, session: Session
) -> Centrality:
    """Rank the nodes by (I − αA)⁻¹[i, i], which counts long closed walks more than exp does.

    >>> from sme import Graph
    >>> resolvent_centrality(Graph.from_edges([(0, 1)]), alpha=0.5).values.round(6)
    array([1.333333, 1.333333])

    Reference: Estrada and Higham, "Network properties revealed through matrix functions", 2010.
    """
    alpha = network.alpha(options.alpha, session)
    return closed_walk_scores(network, functions.resolvent(alpha), options, session)

"""Bipartivity: the share of closed walks that have an even length."""

import math

from sme import functions
from sme.backends.session import Session
from sme.estimators.general import log_traces
from sme.measures.shared.declaration import measure
from sme.measures.shared.network import Network
from sme.measures.shared.options import WalkTraceOptions
from sme.results.scalars import Scalar


@measure("Bipartivity", WalkTraceOptions, Scalar)
def bipartivity(network: Network, options: WalkTraceOptions, session: Session) -> Scalar:
    """tr cosh(βA) / tr exp(βA): 1 for a bipartite graph, and towards ½ with many odd cycles.

    >>> from sme import Graph
    >>> round(bipartivity(Graph.from_edges([(0, 1), (1, 2), (2, 0)])).value, 4)
    0.8429

    Reference: Estrada and Rodríguez-Velázquez, "Spectral measures of bipartivity in complex
    networks", 2005.
    """
    network.require_nodes()
    beta = network.beta(options.beta, session)
    even, every = functions.cosh(beta), functions.exp(beta)
    found = log_traces(network.matrix, [even, every], options.rtol / 2, session)
    value = min(max(math.exp(found.values[0] - found.values[1]), 0.5), 1)
    stderr = value * math.hypot(*found.stderr)
    return network.scalar(value, stderr, session, found.num_probes, beta=beta)

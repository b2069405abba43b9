"""Natural connectivity: the logarithm of the mean subgraph centrality."""

import math

from sme import functions
from sme.backends.session import Session
from sme.core.arrays import FloatArray
from sme.estimators.general import log_traces, traces
from sme.measures.shared.declaration import measure
from sme.measures.shared.network import Network
from sme.measures.shared.options import WalkTraceOptions
from sme.results.scalars import Scalar


@measure("Natural connectivity", WalkTraceOptions, Scalar, signed=True)
def natural_connectivity(network: Network, options: WalkTraceOptions, session: Session) -> Scalar:
    """log(tr exp(βA) / n): how many alternative routes the graph has, and so how robust it is.

    >>> from sme import Graph
    >>> round(natural_connectivity(Graph.from_edges([(0, 1)])).value, 6)
    0.433781

    Reference: Wu, Barahona, Tan and Deng, "Natural connectivity of complex networks", 2010.
    """
    network.require_nodes()
    matrix, size = network.matrix, network.graph.num_nodes
    beta = network.beta(options.beta, session)
    found = log_traces(matrix, [exp := functions.exp(beta)], options.rtol, session)
    value, stderr = found.values[0] - math.log(size), found.stderr[0]
    if abs(value) < 1:  # the trace is near n, so its error must be relative to what exceeds n

        def excess(x: FloatArray) -> FloatArray:
            return (beta * x) ** 2 / 2 * exp.tail(2, x)

        found = traces(matrix, [excess], options.rtol, session)
        mean = (found.values[0] + beta * matrix.trace()) / size
        value, stderr = math.log1p(mean), found.stderr[0] / size / (1 + mean)
    return network.scalar(value, stderr, session, found.num_probes, beta=beta)

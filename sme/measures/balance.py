"""The balance of a signed graph: its positive closed walks against its negative ones."""

import math

from sme import functions
from sme.backends.session import Session
from sme.estimators.general import log_traces
from sme.measures.shared.declaration import measure
from sme.measures.shared.network import Network
from sme.measures.shared.options import WalkTraceOptions
from sme.results.scalars import Balance


@measure("Balance", WalkTraceOptions, Balance, signed=True, weighted=True)
def balance(network: Network, options: WalkTraceOptions, session: Session) -> Balance:
    """tr exp(βA) / tr exp(β·abs(A)): 1 if no cycle has an odd number of negative edges.

    It uses the weights without being asked. For "auto", λ₁ is that of abs(A).

    >>> from sme import Graph
    >>> round(balance(Graph.from_edges([(0, 1), (1, 2), (2, 0)], [1, 1, -1])).value, 4)
    0.6858

    Reference: Estrada and Benzi, "Walk-based measure of balance in signed networks", 2014.
    """
    network.require_nodes()
    walks = [functions.exp(beta := network.unsigned.beta(options.beta, session))]
    signed, unsigned = (
        log_traces(each.matrix, walks, options.rtol / 2, session)
        for each in (network, network.unsigned)
    )
    log_value = min(float(signed.values[0] - unsigned.values[0]), 0.0)
    log_stderr = math.hypot(signed.stderr[0], unsigned.stderr[0])
    return Balance(
        measure=network.title,
        value=math.exp(log_value),
        stderr=math.exp(log_value) * log_stderr,
        log_value=log_value,
        log_stderr=log_stderr,
        beta=beta,
        **network.facts(session, max(signed.num_probes, unsigned.num_probes)),
    )

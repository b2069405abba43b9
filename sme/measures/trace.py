"""The trace of any function of a symmetric matrix."""

from dataclasses import dataclass

from sme.backends.session import Session
from sme.estimators import general
from sme.measures.shared.declaration import measure
from sme.measures.shared.named_functions import FunctionOptions, Rtol
from sme.measures.shared.network import Network
from sme.results.estimates import Trace


@dataclass(frozen=True)
class TraceOptions(FunctionOptions):
    rtol: Rtol = 0.005


@measure("The trace of f(A)", TraceOptions, Trace, subject="matrix")
def trace(network: Network, options: TraceOptions, session: Session) -> Trace:
    """Σ f(λ) over the eigenvalues of a symmetric matrix.

    3.5 standard errors are within `atol + rtol·|value|`. A list of functions shares one pass.

    >>> import numpy as np
    >>> round(trace(np.diag([1, 2, 3]), np.log).value, 6)
    1.791759
    """
    found = general.traces(network.matrix, options.functions(), *options.tolerances(session))
    facts = options.facts(network, session, found.num_probes)
    return Trace(value=options.each(found.values), stderr=options.each(found.stderr), **facts)

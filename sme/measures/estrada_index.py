"""The Estrada index: the trace of exp(βA)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sme import functions
from sme.backends.session import Session
from sme.estimators.general import log_traces
from sme.measures.shared.declaration import measure
from sme.measures.shared.network import Network
from sme.measures.shared.options import Betas, MatrixOptions, TraceRtol
from sme.results.scalars import EstradaIndex


@dataclass(frozen=True)
class EstradaOptions(MatrixOptions):
    beta: Betas = 1.0
    rtol: TraceRtol = 0.005


@measure("Estrada index", EstradaOptions, EstradaIndex, signed=True, networkx=("estrada_index",))
def estrada_index(network: Network, options: EstradaOptions, session: Session) -> EstradaIndex:
    """The trace of exp(βA): the sum of all subgraph centralities.

    Several β share one pass, and give one result that holds arrays.

    >>> from sme import Graph
    >>> round(estrada_index(Graph.from_edges([(0, 1)])).value, 6)
    3.086161
    """
    given = options.beta if isinstance(options.beta, list) else [options.beta]
    matrix, betas = network.matrix, np.array([network.beta(each, session) for each in given])
    found = log_traces(matrix, list(map(functions.exp, betas)), options.rtol, session)
    numbers: Any = betas, found.values, found.stderr
    beta, log_value, log_stderr = (
        numbers if isinstance(options.beta, list) else (float(n[0]) for n in numbers)
    )
    facts = network.facts(session, found.num_probes)
    return EstradaIndex(beta=beta, log_value=log_value, log_stderr=log_stderr, **facts)

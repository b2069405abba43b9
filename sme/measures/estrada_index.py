"""The Estrada index: the trace of exp(βA)."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from sme.backends.session import Session
from sme.core.arrays import Matrix
from sme.estimators.exponential.whole import check_reach
from sme.estimators.funm import Problem
from sme.linalg.bounds import largest_eigenvalue
from sme.measures.declaration import measure
from sme.measures.network import Network
from sme.measures.options import Adjacency, Betas, RunOptions, TraceRtol
from sme.results.scalars import EstradaIndex

SAFE_REACH = 600  # exp of this, times any number of nodes, fits float64


@dataclass(frozen=True)
class EstradaOptions(RunOptions):
    beta: Betas = 1.0
    rtol: TraceRtol = 0.005
    _: KW_ONLY
    matrix: Adjacency = "adjacency"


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
    shift = _safe_shift(matrix, float(betas.max()), session)
    shifted = [lambda x, beta=beta: np.exp(beta * (x - shift)) for beta in betas]
    found = Problem(shifted, options.rtol, None, None, session).traces(matrix)
    with np.errstate(divide="ignore"):
        logs = np.log(found.values) + betas * shift
    numbers: Any = betas, logs, found.stderr / np.maximum(found.values, np.finfo(float).tiny)
    beta, log_value, log_stderr = (
        numbers if isinstance(options.beta, list) else (float(n[0]) for n in numbers)
    )
    facts = network.facts(session, found.num_probes)
    return EstradaIndex(beta=beta, log_value=log_value, log_stderr=log_stderr, **facts)


def _safe_shift(matrix: Matrix, beta: float, session: Session) -> float:
    """A number near the largest eigenvalue, if exp would otherwise overflow."""
    if not matrix.nnz or beta * float(matrix.sum(axis=1).max()) < SAFE_REACH:
        return 0.0
    eigenvalue = largest_eigenvalue(matrix, 0, session.progress)[0]
    check_reach(beta, eigenvalue)
    return eigenvalue

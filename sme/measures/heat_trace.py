"""The heat trace: the trace of exp(−tL) over time."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from sme import functions
from sme.backends.session import Session
from sme.core.arrays import FloatArray
from sme.estimators.general.problem import Problem
from sme.estimators.general.traces import traces_of_graphs
from sme.graphs.sets import side_by_side
from sme.graphs.symmetric import graph_matrix, known_bounds
from sme.measures.shared.declaration import measure
from sme.measures.shared.network import Network
from sme.measures.shared.options import RunOptions, TraceRtol
from sme.results.curves import HeatTrace

NETLSD_TIMES = tuple(np.logspace(-2, 2, 250).tolist())
# The series has about the root of this many terms, times that of the spectrum's width.
MAX_TIME = 1e6

_Time = Annotated[float, Field(ge=0, le=MAX_TIME)]


@dataclass(frozen=True)
class HeatOptions(RunOptions):
    times: Annotated[
        _Time | Annotated[list[_Time], Field(min_length=1, max_length=4096)] | None,
        Field(description="The times t. By default NetLSD's 250, from 0.01 to 100."),
    ] = None
    rtol: TraceRtol = 0.01
    matrix: Annotated[
        Literal["normalized_laplacian", "laplacian"], Field(description="The matrix L.")
    ] = "normalized_laplacian"
    normalization: Annotated[
        Literal["empty", "complete"] | None,
        Field(description="Divide by the trace for such a graph of the same size, as NetLSD does."),
    ] = None


@measure("Heat trace", HeatOptions, HeatTrace, batched=True)
def heat_trace(networks: list[Network], options: HeatOptions, session: Session) -> list[HeatTrace]:
    """The trace of exp(−t·L) at each time.

    With `normalization="empty"` this is the NetLSD signature (Tsitsulin et al. 2018).

    >>> from sme import Graph
    >>> heat_trace(Graph.from_edges([(0, 1)]), [0, 1]).values.round(6)
    array([2.      , 1.135335])
    """
    times = np.atleast_1d(NETLSD_TIMES if options.times is None else options.times).astype(float)
    kernels, results = [functions.heat(time) for time in times], []
    matrix = graph_matrix(side_by_side([each.adjacency for each in networks]), options.matrix)
    # A Laplacian's Gershgorin bounds are within a factor of two, which costs little.
    problem = Problem(
        matrix, kernels, options.rtol, session, known=known_bounds(options.matrix) or (0, np.inf)
    )
    traces = traces_of_graphs(problem, [each.graph.num_nodes for each in networks])
    for network, found in zip(networks, traces, strict=True):
        unit = _normalizer(network.graph.num_nodes, times, options)
        facts = network.facts(session, found.num_probes)
        results.append(HeatTrace(times, found.values / unit, found.stderr / unit, **facts))
    return results


def _normalizer(size: int, times: FloatArray, options: HeatOptions) -> FloatArray | float:
    if options.normalization is None or size < 2:
        return 1.0
    if options.normalization == "empty":
        return float(size)
    eigenvalue = size if options.matrix == "laplacian" else size / (size - 1)
    return np.asarray(1 + (size - 1) * np.exp(-eigenvalue * times))

"""Traces that describe a graph: the Estrada index and the heat trace."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from sme import functions
from sme.backends.session import Session
from sme.core.arrays import FloatArray, Matrix
from sme.core.options import accepts
from sme.estimators.exponential.whole import check_reach
from sme.estimators.funm import EXACT_SIZE, Problem
from sme.estimators.trace import TraceEstimator, Traces
from sme.graphs import Graph, GraphLike, as_graph
from sme.graphs.sets import for_each, side_by_side
from sme.graphs.symmetric import graph_matrix, known_bounds
from sme.linalg.bounds import largest_eigenvalue
from sme.linalg.pattern.components import split_graphs
from sme.measures.options import MIN_RTOL, RunOptions
from sme.results.estimates import EstradaIndex, HeatTrace

NETLSD_TIMES = tuple(np.logspace(-2, 2, 250).tolist())
# The series has about the root of this many terms, times that of the spectrum's width.
MAX_TIME = 1e6
SAFE_REACH = 600  # exp of this, times any number of nodes, fits float64

_Rtol = Annotated[
    float,
    Field(ge=MIN_RTOL, lt=1, description="3.5 standard errors are within this relative error."),
]
_Beta = Annotated[float, Field(gt=0, allow_inf_nan=False)]
_Time = Annotated[float, Field(ge=0, le=MAX_TIME)]


@dataclass(frozen=True)
class EstradaOptions(RunOptions):
    beta: Annotated[
        _Beta | Annotated[list[_Beta], Field(min_length=1, max_length=1024)],
        Field(description="A closed walk of length k counts βᵏ/k!. Several share one pass."),
    ] = 1.0
    rtol: _Rtol = 0.005


@dataclass(frozen=True)
class HeatOptions(RunOptions):
    times: Annotated[
        _Time | Annotated[list[_Time], Field(min_length=1, max_length=4096)] | None,
        Field(description="The times t. By default NetLSD's 250, from 0.01 to 100."),
    ] = None
    rtol: _Rtol = 0.01
    matrix: Annotated[
        Literal["normalized_laplacian", "laplacian"], Field(description="The matrix L.")
    ] = "normalized_laplacian"
    normalization: Annotated[
        Literal["empty", "complete"] | None,
        Field(description="Divide by the trace for such a graph of the same size, as NetLSD does."),
    ] = None


@accepts(EstradaOptions)
def estrada_index(graph: GraphLike, options: EstradaOptions) -> EstradaIndex:
    """Estimate the trace of exp(βA): the sum of all subgraph centralities.

    >>> round(estrada_index(Graph.from_edges([(0, 1)])).value, 6)
    3.086161
    """
    return compute_estrada_index(as_graph(graph, options), options)


def compute_estrada_index(graph: Graph, options: EstradaOptions) -> EstradaIndex:
    matrix, betas = graph.matrix(options), np.atleast_1d(options.beta)
    with options.session() as session:
        shift = _safe_shift(matrix, float(betas.max()), session)
        shifted = [lambda x, beta=beta: np.exp(beta * (x - shift)) for beta in betas]
        found = Problem(shifted, options.rtol, None, None, session).traces(matrix)
    with np.errstate(divide="ignore"):
        logs = np.log(found.values) + betas * shift
    numbers: Any = betas, logs, found.stderr / np.maximum(found.values, np.finfo(float).tiny)
    beta, log_value, log_stderr = (
        numbers if np.ndim(options.beta) else (float(n[0]) for n in numbers)
    )
    return EstradaIndex(
        beta, log_value, log_stderr, found.num_probes, session.backend.name, graph.summary(options)
    )


def _safe_shift(matrix: Matrix, beta: float, session: Session) -> float:
    """A number near the largest eigenvalue, if exp would otherwise overflow."""
    if not matrix.nnz or beta * float(matrix.sum(axis=1).max()) < SAFE_REACH:
        return 0.0
    eigenvalue = largest_eigenvalue(matrix, 0, session.progress)[0]
    check_reach(beta, eigenvalue)
    return eigenvalue


@accepts(HeatOptions)
def heat_trace(graph: GraphLike | Sequence[GraphLike], options: HeatOptions) -> Any:
    """Estimate the trace of exp(−t·L) at each time. A list of graphs gives a list of results.

    With `normalization="empty"` this is the NetLSD signature (Tsitsulin et al. 2018).

    >>> heat_trace(Graph.from_edges([(0, 1)]), [0, 1]).values.round(6)
    array([2.      , 1.135335])
    """
    return for_each(graph, options, compute_heat_traces)


def compute_heat_traces(graphs: list[Graph], options: HeatOptions) -> list[HeatTrace]:
    times = np.atleast_1d(NETLSD_TIMES if options.times is None else options.times).astype(float)
    kernels, results = [functions.heat(time) for time in times], []
    with options.session() as session:
        matrix = graph_matrix(
            side_by_side([graph.matrix(options) for graph in graphs]), options.matrix
        )
        parts = split_graphs(matrix, [graph.num_nodes for graph in graphs], EXACT_SIZE)
        for graph, part in zip(graphs, parts, strict=True):
            known = _exact_heat(part.eigenvalues, times)
            found = Traces(known, np.zeros_like(known))
            if part.rest is not None:
                # A Laplacian's Gershgorin bounds are within a factor of two, which costs little.
                interval = known_bounds(options.matrix) or (
                    0.0,
                    2 * float(part.rest.diagonal().max()),
                )
                found = TraceEstimator(
                    part.rest, kernels, interval, known, options.rtol, None, session
                ).estimate()
            unit = _normalizer(graph.num_nodes, times, options)
            facts = found.num_probes, session.backend.name, graph.summary(options)
            results.append(HeatTrace(times, found.values / unit, found.stderr / unit, *facts))
    return results


def _exact_heat(eigenvalues: FloatArray, times: FloatArray) -> FloatArray:
    distinct, counts = np.unique(np.maximum(eigenvalues, 0), return_counts=True)
    pieces = np.array_split(times, 1 + len(times) * len(distinct) // 10_000_000)
    return np.concatenate([np.exp(-np.outer(piece, distinct)) @ counts for piece in pieces])


def _normalizer(size: int, times: FloatArray, options: HeatOptions) -> FloatArray | float:
    if options.normalization is None or size < 2:
        return 1.0
    if options.normalization == "empty":
        return float(size)
    eigenvalue = size if options.matrix == "laplacian" else size / (size - 1)
    return np.asarray(1 + (size - 1) * np.exp(-eigenvalue * times))

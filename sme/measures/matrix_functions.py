"""Chosen parts of f(A), for any symmetric matrix A and any vectorised function f.

Each call also takes a list of functions, which share one pass over the matrix.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from sme import functions
from sme.backends.session import Session
from sme.core.arrays import FloatArray, Function, IntArray, Matrix
from sme.core.options import accepts
from sme.errors import InputError, LimitError
from sme.estimators import funm
from sme.estimators.entries import Entries
from sme.estimators.exponential import Request, rank_diagonal
from sme.estimators.published import published_diagonal
from sme.graphs import GraphLike
from sme.graphs.symmetric import as_symmetric
from sme.linalg import chebyshev
from sme.linalg.expansion import fitting_interval
from sme.measures.options import MIN_RTOL, RunOptions
from sme.results.estimates import Estimate, Trace

Functions: TypeAlias = Function | Sequence[Function]
Rtol = Annotated[float, Field(ge=MIN_RTOL, lt=1, description="The relative tolerance.")]

MAX_FUNCTIONS = 1024


@dataclass(frozen=True)
class FunctionOptions(RunOptions):
    rtol: Rtol = 0.02
    atol: Annotated[
        float | None,
        Field(
            ge=0, allow_inf_nan=False, description="By default a small share of the result's scale."
        ),
    ] = None
    bounds: Annotated[
        tuple[float, float] | None, Field(description="An interval that holds the spectrum.")
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.bounds and not 0 < self.bounds[1] - self.bounds[0] < np.inf:
            raise InputError(f"bounds={self.bounds} is not allowed: it should be finite and rise.")

    def problem(self, listed: list[Function], session: Session) -> funm.Problem:
        return funm.Problem(listed, self.rtol, self.atol, self.bounds, session)


@dataclass(frozen=True, kw_only=True)
class DiagonalOptions(FunctionOptions):
    method: Annotated[
        Literal["auto", "published"],
        Field(description='"published" takes fixed numbers of probes and terms, and no tolerance.'),
    ] = "auto"
    probes: Annotated[int, Field(ge=1, le=2**24, description="For the published method.")] = 1024
    block: Annotated[int, Field(ge=1, description="Its probes in one pass.")] = 128
    terms: Annotated[int, Field(ge=1, le=chebyshev.MAX_TERMS, description="Its terms.")] = 64


@dataclass(frozen=True)
class TraceOptions(FunctionOptions):
    rtol: Rtol = 0.005


@dataclass(frozen=True)
class ApplyOptions(FunctionOptions):
    rtol: Rtol = 1e-6


@accepts(DiagonalOptions)
def diagonal(matrix: GraphLike, f: Functions, options: DiagonalOptions) -> Estimate:
    """Estimate the diagonal of f(A), with 95% of its entries within `atol + rtol·|value|`.

    >>> diagonal(np.array([[0, 1], [1, 0]]), np.exp).values.round(6)
    array([1.543081, 1.543081])

    `method="published"` is the estimator of Giefers, Staar and Polig (FPL 2016), unchanged. It
    does not know its error, which on a graph with hubs is far larger than most entries.
    """
    symmetric, listed = as_symmetric(matrix, options), _listed(f)
    with options.session() as session:
        if options.method == "published":
            found = _published(symmetric, listed, options, session)
        elif beta := _centrality_beta(symmetric, f, options):
            found = _centrality(symmetric, Request(beta, options.rtol, session))
        else:
            pairs = np.arange(symmetric.shape[0]).repeat(2).reshape(-1, 2)
            found = options.problem(listed, session).entries(symmetric, pairs)
    return _estimate(found, f, session)


@accepts(FunctionOptions)
def entries(
    matrix: GraphLike, f: Functions, pairs: ArrayLike, options: FunctionOptions
) -> Estimate:
    """Estimate f(A)[i, j] for each pair of row numbers, 95% of them within `atol + rtol·|value|`.

    With f = np.exp these are communicabilities. Pairs that share no more than 1,024 columns have
    no sampling error.

    >>> entries(np.array([[0, 1], [1, 0]]), np.exp, [(0, 1)]).values.round(6)
    array([1.175201])
    """
    symmetric, listed = as_symmetric(matrix, options), _listed(f)
    checked = _pairs(pairs, symmetric.shape[0])
    with options.session() as session:
        found = options.problem(listed, session).entries(symmetric, checked)
    return _estimate(found, f, session)


@accepts(ApplyOptions)
def apply(matrix: GraphLike, f: Functions, vectors: ArrayLike, options: ApplyOptions) -> Estimate:
    """Compute f(A)·v for a vector or for each column, to `atol + rtol·‖f(A)·v‖` in norm.

    >>> apply(np.array([[0, 1], [1, 0]]), np.exp, [1, 1]).values.round(6)
    array([2.718282, 2.718282])
    """
    symmetric, listed, given = as_symmetric(matrix, options), _listed(f), _array("vectors", vectors)
    size = symmetric.shape[0]
    if given.ndim not in (1, 2) or len(given) != size:
        raise InputError(f"The vectors need {size:,} rows, and have the shape {given.shape}.")
    if given.dtype.kind not in "biuf" or not np.isfinite(given).all():
        raise InputError("The vectors must be real and finite. Fix or drop those that are not.")
    columns = np.asarray(given[:, None] if given.ndim == 1 else given, np.float64)
    with options.session() as session:
        found = options.problem(listed, session).products(symmetric, columns)
    return _estimate(
        replace(found, values=found.values.reshape(len(listed), *given.shape)), f, session
    )


@accepts(TraceOptions)
def trace(matrix: GraphLike, f: Functions, options: TraceOptions) -> Trace:
    """Estimate Σ f(λ) over the eigenvalues, with 3.5 standard errors within `atol + rtol·|value|`.

    >>> round(trace(np.diag([1, 2, 3]), np.log).value, 6)
    1.791759
    """
    symmetric, listed = as_symmetric(matrix, options), _listed(f)
    with options.session() as session:
        found = options.problem(listed, session).traces(symmetric)
    return Trace(
        _each(found.values, f), _each(found.stderr, f), found.num_probes, session.backend.name
    )


def _published(
    matrix: Matrix, listed: list[Function], options: DiagonalOptions, session: Session
) -> Entries:
    values, unknown = np.zeros((len(listed), matrix.shape[0])), np.full(len(listed), np.nan)
    if values.size:
        interval = fitting_interval(matrix, listed, options.bounds, session)
        sizes = options.probes, options.block, options.terms
        values[:] = [published_diagonal(matrix, f, interval, *sizes, session) for f in listed]
    return Entries(values, unknown, unknown, options.probes)


def _centrality_beta(matrix: Matrix, f: Functions, options: DiagonalOptions) -> float | None:
    """β, if this is subgraph centrality, whose own estimator is accurate at any range."""
    beta = 1.0 if f is np.exp else f.beta if isinstance(f, functions.exp) else 0
    return beta if 0 < beta < np.inf and not options.bounds and (matrix.data > 0).all() else None


def _centrality(matrix: Matrix, request: Request) -> Entries:
    found = rank_diagonal(matrix, 0, request)
    with np.errstate(over="ignore"):
        values = 1 + np.exp(found.log_excess)
    if np.isinf(values).any():
        raise LimitError(
            "exp is not finite on this spectrum. subgraph_centrality gives logarithms."
        )
    return Entries(values[None], np.array([found.error]), np.zeros(1), found.num_probes)


def _listed(f: Functions) -> list[Function]:
    listed: list[Any] = list(f) if isinstance(f, list | tuple) else [f]
    if not 0 < len(listed) <= MAX_FUNCTIONS or not all(map(callable, listed)):
        raise InputError(
            f"f must be a function such as np.exp, or a list of 1 to {MAX_FUNCTIONS:,}."
        )
    return listed


def _array(name: str, given: Any) -> NDArray[Any]:
    try:
        return np.asarray(given.detach().cpu() if hasattr(given, "detach") else given)
    except (TypeError, ValueError) as error:
        raise InputError(f"The {name} do not form an array: {error}") from error


def _pairs(pairs: ArrayLike, size: int) -> IntArray:
    array = _array("pairs", pairs)
    if not array.size:
        return np.empty((0, 2), int)
    if array.ndim != 2 or array.shape[1] != 2 or array.dtype.kind not in "iu":
        raise InputError("The pairs must be row numbers, such as [(0, 5), (2, 3)].")
    if len(outside := array[((array < 0) | (array >= size)).any(axis=1)]):
        raise InputError(
            f"The pair {tuple(outside[0].tolist())} is outside the rows 0 to {size - 1:,}."
        )
    return array.astype(np.int64)


def _each(numbers: FloatArray, f: Functions) -> float | FloatArray:
    return float(numbers[0]) if callable(f) else numbers


def _estimate(found: Entries, f: Functions, session: Session) -> Estimate:
    values = found.values[0] if callable(f) else found.values
    return Estimate(
        values,
        _each(found.errors, f),
        _each(found.atols, f),
        found.num_probes,
        session.backend.name,
    )

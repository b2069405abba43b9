"""networkx's Katz centrality, (I − αAᵀ)⁻¹·β, whose β may differ from node to node."""

from collections.abc import Hashable, Mapping
from numbers import Real
from typing import Any

import networkx as nx
import numpy as np

from sme import functions
from sme.core.arrays import FloatArray
from sme.errors import InputError
from sme.estimators.walks import walk_products
from sme.graphs import NegativeWeightError
from sme.measures import registry
from sme.measures.katz_centrality import KatzOptions
from sme.measures.shared.options import MIN_RTOL
from sme.networkx.calls import convert
from sme.results.result import exp


class _Diverges(NotImplementedError):
    """α is at or past 1/λ₁, where networkx's linear system no longer counts walks."""


def katz_centrality(
    G: Any,
    alpha: Any = 0.1,
    beta: Any = 1.0,
    max_iter: int = 1000,
    tol: float = 1e-6,
    nstart: Any = None,
    normalized: bool = True,
    weight: Any = None,
    **keywords: Any,
) -> dict[Hashable, float]:
    """The series converges to `rtol` from any start, so `tol` and `nstart` have no effect."""
    if len(G) and max_iter < 1:
        raise nx.PowerIterationFailedConvergence(max_iter)
    try:
        return katz_centrality_numpy(G, alpha, beta, normalized, weight, **keywords)
    except _Diverges as error:
        raise nx.PowerIterationFailedConvergence(max_iter) from error


def katz_centrality_numpy(
    G: Any,
    alpha: Any = 0.1,
    beta: Any = 1.0,
    normalized: bool = True,
    weight: Any = None,
    **keywords: Any,
) -> dict[Hashable, float]:
    start = _start(G, beta)
    is_positive = alpha == "auto" or (isinstance(alpha, Real) and float(alpha) > 0)
    is_start = (start >= 0).all() and 0 < start.max(initial=not len(G)) < np.inf
    if not (is_positive and is_start and isinstance(weight, str | None)):
        raise NotImplementedError("sme takes a positive alpha and beta, and a weight by its name.")
    keywords.setdefault("rtol", MIN_RTOL)
    logs = _logs(G, start, KatzOptions(alpha, weight=weight, **keywords))
    if normalized and len(G):
        logs -= logs.max()
        logs -= np.log(np.linalg.norm(np.exp(logs)))
    return dict(zip(G, exp(logs).tolist(), strict=True))


def _start(source: Any, beta: Any) -> FloatArray:
    """What each node has before any walk arrives."""
    if isinstance(beta, Mapping):
        if set(beta) != set(source):
            raise nx.NetworkXError("beta must have a value for each node, and for no other.")
        beta = [beta[node] for node in source]
    try:
        return np.array(np.broadcast_to(np.ravel(np.array(beta, float)), len(source)))
    except (TypeError, ValueError) as error:
        raise nx.NetworkXError("beta must be a number, or a dict of numbers.") from error


def _logs(source: Any, start: FloatArray, options: KatzOptions) -> FloatArray:
    measure = registry.find("katz-centrality")
    try:
        network = measure.network(convert(measure, source, options), options)
    except NegativeWeightError as error:
        raise NotImplementedError(str(error)) from error
    if not network.matrix.nnz:
        with np.errstate(divide="ignore"):
            return np.log(start)
    with options.session() as session:
        walks, unit = functions.resolvent(network.alpha(options.alpha, session)), start.max()
        matrix, vector = network.towards(options.direction), start[:, None] / unit
        try:
            found = walk_products(matrix, walks, vector, options.rtol / 2, session)
        except InputError as error:
            if any("alpha" in fix.options for fix in error.fixes):
                raise _Diverges(str(error)) from error
            raise
    return np.asarray(found.logs[:, 0] + np.log(unit))

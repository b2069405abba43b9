"""f(A) for any symmetric matrix: from eigenpairs where that is cheap, and else from series."""

from collections.abc import Sequence

import numpy as np

from sme.arrays import FloatArray, IntArray, Matrix
from sme.errors import ToleranceError
from sme.estimators import chebyshev
from sme.estimators.bounds import check_bounds
from sme.estimators.chebyshev import Function, Interval
from sme.estimators.components import Components
from sme.estimators.entries import Entries, EntryEstimator
from sme.estimators.expansion import Expansion, expand, fitting_interval
from sme.estimators.ordering import local_order, restrict
from sme.estimators.session import Session
from sme.estimators.trace import TraceEstimator, Traces

EXACT_SIZE = 512  # LAPACK then takes about as long as the probes would
SEARCHED_NONZEROS = (
    EXACT_SIZE**2
)  # past this, a trace costs less than a search for small components
EIGH_ROUNDING = (
    1e-13  # of the largest |f|: the absolute error of an entry that comes from eigenpairs
)


def traces(
    matrix: Matrix,
    functions: Sequence[Function],
    rtol: float,
    atol: float | None,
    bounds: Interval | None,
    session: Session,
) -> Traces:
    known = np.zeros(len(functions))
    if matrix.nnz > max(SEARCHED_NONZEROS, matrix.shape[0]):
        rest = restrict(matrix, local_order(matrix))
    else:
        components = Components(matrix)
        small, large = components.split(EXACT_SIZE)
        eigenvalues = components.eigenvalues(small)
        known = _values_at(functions, eigenvalues[~np.isnan(eigenvalues)], bounds).sum(axis=1)
        if not len(large):
            return Traces(known, np.zeros_like(known))
        rest = restrict(matrix, components.nodes(large))
    interval = fitting_interval(rest, functions, bounds, session)
    return TraceEstimator(rest, functions, interval, known, rtol, atol, session).estimate()


def entries(
    matrix: Matrix,
    functions: Sequence[Function],
    pairs: IntArray,
    rtol: float,
    atol: float | None,
    bounds: Interval | None,
    session: Session,
) -> Entries:
    components = Components(matrix)
    small, large = components.split(EXACT_SIZE)
    is_cheap = not len(large) or not len(pairs)
    if is_cheap and (
        exact := _exact_entries(components, small, functions, pairs, rtol, atol, bounds)
    ):
        return exact
    position = np.argsort(components.order)
    ordered = restrict(matrix, components.order)
    interval = fitting_interval(ordered, functions, bounds, session)
    return EntryEstimator(
        ordered, functions, interval, position[pairs], rtol, atol, session
    ).estimate()


def products(
    matrix: Matrix,
    functions: Sequence[Function],
    vectors: FloatArray,
    rtol: float,
    atol: float | None,
    bounds: Interval | None,
    session: Session,
) -> Entries:
    """f(A)·vectors. The tolerances apply to the Euclidean norm of each column."""
    components = Components(matrix)
    small, large = components.split(EXACT_SIZE)
    found = np.zeros((len(functions), *vectors.shape))
    lengths = np.linalg.norm(vectors, axis=0)
    used = np.flatnonzero(lengths)
    if not len(large) or not len(used):
        for nodes, dense in components.stacks(small):
            values, basis = np.linalg.eigh(dense)
            weights = _values_at(functions, values, bounds)[..., None]
            found[:, nodes] = basis @ (weights * (basis.mT @ vectors[nodes]))
        return Entries(found, np.full(len(found), EIGH_ROUNDING), np.zeros(len(found)))

    order = components.order
    ordered = restrict(matrix, order)
    load, scales = session.loader(ordered), np.empty(len(functions))

    def attempt(series: Expansion) -> FloatArray:
        operator = load(series.precision)
        operator.progress.begin("applying the series", series.num_terms * len(used))
        width = series.block_width(operator)
        for columns in np.split(used, range(width, len(used), width)):
            source = operator.upload(vectors[np.ix_(order, columns)] / lengths[columns])
            for index, block in enumerate(series.apply(operator, source)):
                found[index][np.ix_(order, columns)] = operator.download(block)
        sizes = np.linalg.norm(found, axis=1)[:, used] * series.units[:, None]
        # By default a product that vanishes is held to the rounding of the largest f.
        floor = (
            EIGH_ROUNDING * 1e3 * series.units[:, None] if atol is None else atol / lengths[used]
        )
        scales[:] = (sizes + floor / rtol).min(axis=1)
        return rtol * scales

    interval = fitting_interval(ordered, functions, bounds, session)
    series = expand(functions, interval, rtol / 20, attempt, session)
    if (series.errors > rtol * scales).any():
        raise ToleranceError(f"Rounding alone breaks rtol={rtol:g}. Raise rtol or atol.")
    atols = (
        EIGH_ROUNDING * 1e3 * series.units * lengths.max()
        if atol is None
        else np.full(len(found), atol)
    )
    return Entries(found * series.units[:, None, None] * lengths, series.errors / scales, atols)


def _exact_entries(
    components: Components,
    chosen: IntArray,
    functions: Sequence[Function],
    pairs: IntArray,
    rtol: float,
    atol: float | None,
    bounds: Interval | None,
) -> Entries | None:
    """None if rounding drowns part of a positive diagonal, which a square root may yet reach."""
    found = np.zeros((len(functions), len(pairs)))
    largest, least = np.zeros(len(functions)), np.full(len(functions), np.inf)
    connected = np.equal(*components.labels[pairs.T])
    for nodes, dense in components.stacks(chosen):
        values, basis = np.linalg.eigh(dense)
        weights = _values_at(functions, values, bounds)
        largest = np.maximum(largest, np.abs(weights).max(axis=(1, 2)))
        least = np.minimum(least, weights.min(axis=(1, 2)))
        place = np.full(len(components.labels), -1)
        place[nodes.ravel()] = np.arange(nodes.size)
        inside = connected & (place[pairs[:, 0]] >= 0)
        rows, columns = place[pairs[inside].T]
        for index, weight in enumerate(weights):
            stack = (basis * weight[:, None]) @ basis.mT
            found[index, inside] = stack.reshape(nodes.size, -1)[rows, columns % nodes.shape[1]]
    floors = EIGH_ROUNDING * largest
    drowned = rtol * np.abs(found) + (atol or 0) < floors[:, None]
    has_sums = components.sizes.max(initial=0) > 1  # a diagonal matrix has nothing to round
    if has_sums and np.array_equal(*pairs.T) and drowned[least > 0].any():
        return None
    # Every entry is within its floor, which the tolerance covers once atol is ten times that.
    atols = np.maximum(10 * floors, atol or 0)
    errors = floors[:, None] / np.maximum(np.abs(found) + atols[:, None] / rtol, 1e-300)
    return Entries(found, errors.max(axis=1, initial=0), atols)


def _values_at(
    functions: Sequence[Function], eigenvalues: FloatArray, bounds: Interval | None
) -> FloatArray:
    """Each function at exact eigenvalues, under the same checks as on an interval."""
    if not eigenvalues.size:
        return np.zeros((len(functions), *eigenvalues.shape))
    span = float(eigenvalues.min()), float(eigenvalues.max())
    if bounds:
        check_bounds(bounds, span)
    # LAPACK leaves a Laplacian's zero at ±1e-16, which a root or a logarithm would misjudge.
    points = np.where(
        np.abs(eigenvalues) < EIGH_ROUNDING / 10 * max(-span[0], span[1]), 0, eigenvalues
    )
    values = np.array(
        [chebyshev.evaluate(f, points.ravel()).reshape(points.shape) for f in functions]
    )
    if not np.isfinite(values).all():
        raise chebyshev.not_finite(span)
    return values

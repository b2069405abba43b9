"""f(A)·v where terms of both signs may cancel.

The error is bounded in norm, so one bound serves every entry. It must be small next to the whole
product, and also next to each entry or, where that cancels, to its row of f(A) times ‖v‖.
"""

import numpy as np

from sme.core.arrays import FloatArray, IntArray
from sme.estimators.budget import PRODUCT_FLOOR
from sme.estimators.general.problem import Entries, Problem
from sme.estimators.products import row_squares
from sme.linalg.expansion import Expander, Expansion
from sme.linalg.pattern.components import Components

TINY = np.finfo(float).tiny

# The rows; their products, and each one's error and the size that rtol refers to.
_Solved = tuple[IntArray, FloatArray, FloatArray, FloatArray]


def signed_products(problem: Problem, vectors: FloatArray) -> Entries:
    components = Components(problem.matrix)
    peaks = np.maximum(np.abs(vectors).max(axis=0, initial=0), TINY)
    scaled = vectors / peaks  # whose squares neither overflow nor vanish
    with np.errstate(over="ignore"):
        atols = (
            None if problem.atol is None else np.minimum(problem.atol / problem.rtol / peaks, 1e300)
        )

    def dense(labels: IntArray) -> list[_Solved]:
        stacks = components.stacks(labels)
        return [_from_eigenpairs(problem, stack, nodes, scaled, atols) for nodes, stack in stacks]

    def series(labels: IntArray, expander: Expander) -> list[_Solved]:
        return [_from_series(problem, expander, components.nodes(labels), scaled, peaks, atols)]

    labels = components.holding(np.flatnonzero(scaled.any(axis=1)))
    values, errors, sizes = np.zeros((3, len(problem.functions), *vectors.shape))
    for group in problem.by_route(components, labels, True, dense, series):
        for rows, *parts in group:
            values[:, rows], errors[:, rows], sizes[:, rows] = parts
    problem.check_rounding(errors * peaks, sizes * peaks)
    worst = (errors / np.maximum(sizes, TINY)).max(axis=(1, 2), initial=0)
    return Entries(
        values * peaks, worst, problem.rtol * peaks * np.maximum(sizes - np.abs(values), 0)
    )


def _sizes(
    products: FloatArray, row_norms: FloatArray, lengths: FloatArray, atols: FloatArray | None
) -> FloatArray:
    """The last two axes are the rows of a component, and the columns."""
    peaks = np.maximum(np.abs(products).max(axis=-2, keepdims=True), TINY)
    norms = peaks * np.linalg.norm(products / peaks, axis=-2, keepdims=True)
    if atols is not None:
        return np.broadcast_to(norms + atols, products.shape)
    bounds = row_norms[..., None] * lengths
    return np.minimum(np.maximum(np.abs(products), bounds), norms + PRODUCT_FLOOR * bounds)


def _from_eigenpairs(
    problem: Problem,
    stack: FloatArray,
    nodes: IntArray,
    vectors: FloatArray,
    atols: FloatArray | None,
) -> _Solved:
    given, found = vectors[nodes], []
    lengths = np.linalg.norm(given, axis=1, keepdims=True)
    for function in problem.matrix_functions(stack):
        products, errors = function.times(given)
        errors = np.broadcast_to(errors[:, None], products.shape)
        found.append([products, errors, _sizes(products, function.row_norms(), lengths, atols)])
    values, errors, sizes = np.reshape(found, (len(found), 3, nodes.size, -1)).swapaxes(0, 1)
    return nodes.ravel(), values, errors, sizes


def _from_series(
    problem: Problem,
    expander: Expander,
    nodes: IntArray,
    vectors: FloatArray,
    peaks: FloatArray,
    atols: FloatArray | None,
) -> _Solved:
    session, given, allowance = problem.session, vectors[nodes], expander.allowance
    found = np.empty((len(problem.functions), *given.shape))
    errors, sizes, lengths = (
        np.empty_like(found),
        np.empty_like(found),
        np.linalg.norm(given, axis=0),
    )

    def attempt(series: Expansion) -> FloatArray:
        operator, columns = session.load(allowance.matrix, series.precision), given.shape[1]
        allowance.charge(series.num_terms, columns)
        operator.progress.begin("applying the series", series.num_terms * columns)
        for first in range(0, columns, width := series.block_width(operator)):
            blocks = series.apply(operator, operator.upload(given[:, first : first + width]))
            for product, unit, block in zip(found, series.units, blocks, strict=True):
                product[:, first : first + width] = unit * operator.download(block).astype(float)
        errors[:] = np.multiply.outer(series.errors, lengths)[:, None]
        # A row's norm is at least the smallest |f|. Only if that is not enough are the norms found.
        sizes[:] = _sizes(found, series.least[:, None], lengths, atols)
        if atols is None and (errors > problem.rtol * sizes).any():
            norms = series.units[:, None] * np.sqrt(
                row_squares(series, operator, session.seed, allowance)
            )
            sizes[:] = _sizes(found, np.maximum(norms, series.least[:, None]), lengths, atols)
        excess = (errors / np.maximum(problem.rtol * sizes, TINY)).max(axis=(1, 2))
        return np.asarray(series.errors / np.maximum(excess, TINY))

    expander.expand(problem.functions, problem.rtol / 1000, attempt)
    problem.check_rounding(errors * peaks, sizes * peaks)  # while LAPACK can still take over
    return nodes, found, errors, sizes

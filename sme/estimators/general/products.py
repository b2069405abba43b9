"""f(A)·v where terms of both signs may cancel.

The error is bounded in norm, so one bound serves every entry. It must be small next to the whole
product, and also next to each entry or, where that cancels, to its row of f(A) times ‖v‖.
"""

from typing import NamedTuple

import numpy as np

from sme.core.arrays import FloatArray, IntArray
from sme.estimators.budget import PRODUCT_ENTRY, PRODUCT_FLOOR
from sme.estimators.general.problem import Entries, Problem
from sme.estimators.products import row_squares
from sme.linalg.expansion import Expander, Expansion
from sme.linalg.pattern.components import Components

TINY = np.finfo(float).tiny


class _Solved(NamedTuple):
    """Each array has an axis for the functions, one for the rows and one for the columns."""

    rows: IntArray
    values: FloatArray
    errors: FloatArray
    sizes: FloatArray  # what rtol refers to


class _Vectors:
    """Scaled to a largest entry of 1, so that their squares neither overflow nor vanish."""

    def __init__(self, problem: Problem, given: FloatArray) -> None:
        self._problem = problem
        self.peaks = np.maximum(np.abs(given).max(axis=0, initial=0), TINY)
        self.scaled = given / self.peaks

    def sizes(
        self, products: FloatArray, row_norms: FloatArray, lengths: FloatArray, errors: FloatArray
    ) -> FloatArray:
        """The last two axes are a component's rows and the columns. `errors` are from rounding."""
        rtol, atol = self._problem.rtol, self._problem.atol
        if atol is not None:
            with np.errstate(over="ignore"):
                floors = np.minimum(atol / rtol / self.peaks, 1e300)
            return np.broadcast_to(_norms(products) + floors, products.shape)
        bounds = np.broadcast_to(row_norms[..., None] * lengths, products.shape)
        own = np.maximum(np.abs(products), bounds)
        own = np.clip(2 * errors / rtol, own, own * max(PRODUCT_ENTRY / rtol, 1))
        whole = _norms(products) + PRODUCT_FLOOR * _norms(bounds) / np.sqrt(products.shape[-2])
        return np.asarray(np.minimum(own, whole))


def signed_products(problem: Problem, given: FloatArray) -> Entries:
    components, vectors = Components(problem.matrix), _Vectors(problem, given)

    def dense(labels: IntArray) -> list[_Solved]:
        stacks = components.stacks(labels)
        return [_from_eigenpairs(problem, stack, nodes, vectors) for nodes, stack in stacks]

    def series(labels: IntArray, expander: Expander) -> list[_Solved]:
        return [_from_series(problem, expander, components.nodes(labels), vectors)]

    labels = components.holding(np.flatnonzero(given.any(axis=1)))
    values, errors, sizes = found = np.zeros((3, len(problem.functions), *given.shape))
    for group in problem.by_route(components, labels, True, dense, series):
        for part in group:
            found[:, :, part.rows] = part[1:]
    found *= vectors.peaks
    problem.check_rounding(errors, sizes)
    worst = np.minimum(errors / np.maximum(sizes, TINY), problem.rtol).max(axis=(1, 2), initial=0)
    return Entries(values, worst, problem.rtol * np.maximum(sizes - np.abs(values), 0))


def _from_eigenpairs(
    problem: Problem, stack: FloatArray, nodes: IntArray, vectors: _Vectors
) -> _Solved:
    given, found = vectors.scaled[nodes], []
    lengths = np.linalg.norm(given, axis=1, keepdims=True)
    for function in problem.matrix_functions(stack):
        products, errors = function.times(given)
        errors = np.broadcast_to(errors[:, None], products.shape)
        found.append(
            [products, errors, vectors.sizes(products, function.row_norms(), lengths, errors)]
        )
    shape = len(found), 3, nodes.size, given.shape[-1]
    return _Solved(nodes.ravel(), *np.reshape(found, shape).swapaxes(0, 1))


def _from_series(
    problem: Problem, expander: Expander, nodes: IntArray, vectors: _Vectors
) -> _Solved:
    session, given, allowance = problem.session, vectors.scaled[nodes], expander.allowance
    found, errors, sizes = np.empty((3, len(problem.functions), *given.shape))
    lengths, columns = np.linalg.norm(given, axis=0), given.shape[1]

    def attempt(series: Expansion) -> FloatArray:
        operator = session.load(allowance.matrix, series.precision)
        allowance.charge(series.num_terms, columns)
        operator.progress.begin("applying the series", series.num_terms * columns)
        for first in range(0, columns, width := series.block_width(operator)):
            blocks = series.apply(operator, operator.upload(given[:, first : first + width]))
            for product, unit, block in zip(found, series.units, blocks, strict=True):
                product[:, first : first + width] = unit * operator.download(block).astype(float)
        errors[:] = np.multiply.outer(series.errors, lengths)[:, None]
        best = np.multiply.outer(series.least_errors, lengths)[:, None]
        # A row's norm is at least the smallest |f|. Only if that is not enough are the norms found.
        norms = series.least[:, None]
        sizes[:] = vectors.sizes(found, norms, lengths, best)
        if problem.atol is None and (errors > problem.rtol * sizes).any():
            squares = row_squares(series, operator, session.seed, allowance)
            norms = np.maximum(series.units[:, None] * np.sqrt(squares), norms)
            sizes[:] = vectors.sizes(found, norms, lengths, best)
        excess = (errors / np.maximum(problem.rtol * sizes, TINY)).max(axis=(1, 2))
        return np.asarray(series.errors / np.maximum(excess, TINY))

    expander.expand(problem.functions, problem.rtol / 50, attempt)
    problem.check_rounding(errors * vectors.peaks, sizes * vectors.peaks)  # LAPACK may take over
    return _Solved(nodes, found, errors, sizes)


def _norms(columns: FloatArray) -> FloatArray:
    peaks = np.maximum(np.abs(columns).max(axis=-2, keepdims=True), TINY)
    return np.asarray(peaks * np.linalg.norm(columns / peaks, axis=-2, keepdims=True))

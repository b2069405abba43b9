"""f(A) from all the eigenpairs, component by component."""

from collections.abc import Sequence

import numpy as np

from sme.core.arrays import FloatArray, Function, IntArray, Interval
from sme.estimators.entries import Entries
from sme.linalg import chebyshev
from sme.linalg.bounds import check_bounds
from sme.linalg.pattern.components import Components

ROUNDING = 1e-13  # of the largest |f|: the absolute error of an entry


def values_at(
    functions: Sequence[Function], eigenvalues: FloatArray, bounds: Interval | None
) -> FloatArray:
    """Each function at exact eigenvalues, under the same checks as on an interval."""
    if not eigenvalues.size:
        return np.zeros((len(functions), *eigenvalues.shape))
    span = float(eigenvalues.min()), float(eigenvalues.max())
    if bounds:
        check_bounds(bounds, span)
    # LAPACK leaves a Laplacian's zero at ±1e-16, which a root or a logarithm would misjudge.
    is_zero = np.abs(eigenvalues) < ROUNDING / 10 * max(-span[0], span[1])
    points = np.where(is_zero, 0, eigenvalues).ravel()
    values = np.array([chebyshev.evaluate(f, points).reshape(eigenvalues.shape) for f in functions])
    if not np.isfinite(values).all():
        raise chebyshev.not_finite(span)
    return values


def exact_entries(
    components: Components,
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
    for nodes, dense in components.stacks(np.unique(components.labels[pairs])):
        values, basis = np.linalg.eigh(dense)
        weights = values_at(functions, values, bounds)
        largest = np.maximum(largest, np.abs(weights).max(axis=(1, 2)))
        least = np.minimum(least, weights.min(axis=(1, 2)))
        place = np.full(len(components.labels), -1)
        place[nodes.ravel()] = np.arange(nodes.size)
        inside = connected & (place[pairs[:, 0]] >= 0)
        rows, columns = place[pairs[inside].T]
        for index, weight in enumerate(weights):
            stack = (basis * weight[:, None]) @ basis.mT
            found[index, inside] = stack.reshape(nodes.size, -1)[rows, columns % nodes.shape[1]]

    floors = ROUNDING * largest
    drowned = rtol * np.abs(found) + (atol or 0) < floors[:, None]
    has_sums = components.sizes.max(initial=0) > 1  # a diagonal matrix has nothing to round
    if has_sums and np.array_equal(*pairs.T) and drowned[least > 0].any():
        return None
    atols = np.maximum(10 * floors, atol or 0)
    errors = floors[:, None] / np.maximum(np.abs(found) + atols[:, None] / rtol, 1e-300)
    return Entries(found, errors.max(axis=1, initial=0), atols)


def exact_products(
    components: Components,
    functions: Sequence[Function],
    vectors: FloatArray,
    bounds: Interval | None,
) -> tuple[FloatArray, FloatArray]:
    """The products, and each function's largest size."""
    found, largest = np.zeros((len(functions), *vectors.shape)), np.zeros(len(functions))
    for nodes, dense in components.stacks(np.arange(len(components.sizes))):
        values, basis = np.linalg.eigh(dense)
        weights = values_at(functions, values, bounds)
        largest = np.maximum(largest, np.abs(weights).max(axis=(1, 2)))
        found[:, nodes] = basis @ (weights[..., None] * (basis.mT @ vectors[nodes]))
    return found, np.maximum(largest, np.finfo(float).tiny)

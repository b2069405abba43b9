"""The diagonals of a symmetric matrix's powers at a few rows, exactly.

A unit probe gives two powers for each product, as the dot products of its latest terms.
"""

import functools

import numpy as np

from sme.backends import Operator, Probes, spread
from sme.core.arrays import FloatArray, IntArray


def powers_at(operator: Operator, rows: IntArray, count: int, unit: float = 1) -> FloatArray:
    """(A / unit)ᵏ[rows, rows], with a row for each k from 1 to `count`."""
    task = functools.partial(_powers_here, np.tile([1 / unit, 0, 0], ((count + 1) // 2, 1)))
    return np.hstack(spread(task, operator, Probes.units(operator.size, rows)))[:count]


def _powers_here(terms: FloatArray, operator: Operator, units: Probes) -> FloatArray:
    walks = (operator.walk(block) for block in units.blocks(operator.block_width))
    return np.hstack([walk.advance(terms).reshape(2 * len(terms), -1) for walk in walks])

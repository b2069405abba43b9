"""Weighted sums of the diagonals of a non-negative matrix's powers, from one walk of the probes.

A *mix* is a row of weights, one for each power from 0 up. With Xⱼ = Mʲ·P and Yⱼ = (Mᵀ)ʲ·P, the
diagonal of M²ʲ is the row sums of Xⱼ·Yⱼ, and that of M²ʲ⁻¹ those of Xⱼ·Yⱼ₋₁. Plain powers take more
products than a Chebyshev series would, but nothing cancels, so a tiny entry keeps its digits.

If M is symmetric, Y is X. Otherwise the operator is *paired*: it holds M and Mᵀ side by side, so a
block has X above Y, and the host multiplies the halves.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np

from sme.backends import Operator, Probes, spread, spread_sum
from sme.core.arrays import FloatArray, IntArray

_STEP = np.array([[1.0, 0.0, 0.0]])  # the term x ← M·x


def num_steps(mixes: FloatArray) -> int:
    """The products that each probe takes."""
    return len(mixes.T) // 2


def sample(operator: Operator, probes: Probes, mixes: FloatArray, paired: bool) -> FloatArray:
    """A row for each mix, without its power 0.

    Unbiased, and exact if no two connected nodes share a colour.
    """
    return spread_sum(partial(_sample_here, mixes, paired), operator, probes)


def at_nodes(operator: Operator, nodes: IntArray, mixes: FloatArray, paired: bool) -> FloatArray:
    """What `sample` estimates, at these nodes and exactly, from a unit probe for each."""
    units = Probes.units(operator.size // (1 + paired), nodes)
    return np.hstack(spread(partial(_at_nodes_here, mixes, paired), operator, units))


def _sample_here(mixes: FloatArray, paired: bool, operator: Operator, probes: Probes) -> FloatArray:
    found = np.zeros((len(mixes), len(probes.nodes)), operator.precision)
    for block in probes.blocks(operator.block_width):
        diagonals = _paired_dots(operator, block, "i") if paired else _row_dots(operator, block)
        for weights, diagonal in zip(mixes.T[1:], diagonals, strict=False):
            for row in np.flatnonzero(weights):
                found[row] += float(weights[row]) * diagonal.astype(found.dtype, copy=False)
    return found


def _at_nodes_here(
    mixes: FloatArray, paired: bool, operator: Operator, units: Probes
) -> FloatArray:
    found, count = [], len(mixes.T) - 1
    for block in units.blocks(operator.block_width):
        if paired:
            dots = np.array(list(islice(_paired_dots(operator, block, "j"), count)))
        else:
            dots = operator.walk(block).advance(np.repeat(_STEP, num_steps(mixes), axis=0))
        found.append(mixes[:, 1:] @ dots.reshape(-1, block.num_columns)[:count])
    return np.hstack(found)


def _row_dots(operator: Operator, probes: Probes) -> Iterator[FloatArray]:
    """The row sums for the powers 1, 2, …, reduced on the device."""
    walk = operator.walk(probes)
    while True:
        previous = walk.current
        walk.advance(_STEP)
        for times in previous, None:
            sums = operator.row_sums()
            sums.add(walk.current, times)
            yield sums.to_host()


def _paired_dots(operator: Operator, probes: Probes, kept_axis: str) -> Iterator[FloatArray]:
    """The same for a paired operator: a sum for each row "i", or for each column "j"."""
    assert probes.colours is not None
    twice = replace(probes, nodes=np.tile(probes.nodes, 2), colours=np.tile(probes.colours, 2))
    walk, size = operator.walk(twice), len(probes.nodes)
    block = operator.download(walk.current)
    while True:
        walk.advance(_STEP)
        previous, block = block, operator.download(walk.current)
        for times in previous, block:
            yield np.einsum(f"ij,ij->{kept_axis}", block[:size], times[size:])

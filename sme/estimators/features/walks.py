"""Weighted sums of the diagonals of a non-negative matrix's powers, from one walk of the probes.

A *mix* is a row of weights, one for each power from 0 up. With Xⱼ = Mʲ·P and Yⱼ = (Mᵀ)ʲ·P, the
diagonal of M²ʲ is the row sums of Xⱼ·Yⱼ, and that of M²ʲ⁻¹ those of Xⱼ·Yⱼ₋₁. Plain powers take more
products than a Chebyshev series would, but nothing cancels, so a tiny entry keeps its digits.

If M is symmetric, Y is X. Otherwise the operator is *paired*: it holds M and Mᵀ side by side, so a
block has X above Y.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from sme.backends import Operator, Probes, spread, spread_sum
from sme.backends.protocol import RowSums
from sme.core.arrays import FloatArray, IntArray

_STEP = np.array([[1.0, 0.0, 0.0]])  # the term x ← M·x
KEPT_SUMS = 64  # the sums of so many powers stay on the device from block to block


def num_steps(mixes: FloatArray) -> int:
    """The products that each probe takes."""
    return len(mixes.T) // 2


def sample(operator: Operator, probes: Probes, mixes: FloatArray, paired: bool) -> FloatArray:
    """A row for each mix, without its power 0.

    Unbiased, and exact if no two connected nodes share a colour.
    """
    return spread_sum(partial(_sample_here, mixes, paired), operator, probes)


def at_nodes(operator: Operator, nodes: IntArray, mixes: FloatArray, directed: bool) -> FloatArray:
    """What `sample` estimates, at these nodes and exactly. The operator is never paired."""
    units = Probes.units(operator.size, nodes)
    return np.hstack(spread(partial(_at_nodes_here, mixes, nodes, directed), operator, units))


def _sample_here(mixes: FloatArray, paired: bool, operator: Operator, probes: Probes) -> FloatArray:
    size, powers = len(probes.nodes), (np.flatnonzero(mixes[:, 1:].any(axis=0)) + 1).tolist()
    found, pairs = np.zeros((len(mixes), size), operator.precision), None
    if paired:
        assert probes.colours is not None
        pairs = np.arange(size), np.arange(size, 2 * size)
        probes = replace(probes, nodes=np.tile(probes.nodes, 2), colours=np.tile(probes.colours, 2))

    def collect(power: int, sums: RowSums) -> None:
        diagonal = sums.to_host().astype(found.dtype, copy=False)
        for row in np.flatnonzero(mixes[:, power]):
            found[row] += float(mixes[row, power]) * diagonal

    kept = {power: operator.row_sums(pairs) for power in powers[:KEPT_SUMS]}
    for block in probes.blocks(operator.block_width):
        walk, done = operator.walk(block), 0
        for power in powers:
            while 2 * done < power:
                previous, done = walk.current, done + 1
                walk.advance(_STEP)
            sums = kept.get(power) or operator.row_sums(pairs)
            sums.add(walk.current, previous if power % 2 else None)
            if power not in kept:
                collect(power, sums)
    for power, sums in kept.items():
        collect(power, sums)
    return found


def _at_nodes_here(
    mixes: FloatArray, nodes: IntArray, directed: bool, operator: Operator, units: Probes
) -> FloatArray:
    found, count = [], len(mixes.T) - 1
    for block in units.blocks(operator.block_width):
        walk = operator.walk(block)
        if directed:
            own = nodes[block.columns.start : block.columns.stop], np.arange(block.num_columns)
            signs = operator.pick(walk.current, *own)
            dots: FloatArray = np.empty((count, block.num_columns))
            for row in dots:
                walk.advance(_STEP)
                row[:] = signs * operator.pick(walk.current, *own)
        else:
            dots = walk.advance(np.repeat(_STEP, num_steps(mixes), axis=0))
        found.append(mixes[:, 1:] @ dots.reshape(-1, block.num_columns)[:count])
    return np.hstack(found)

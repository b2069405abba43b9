"""Choose the width of a block from a memory budget."""

import math

import numpy as np

from sme.core.arrays import Precision
from sme.errors import Fix, LimitError, Part

MEBIBYTE = 1 << 20
HOST_BUDGET = 1024 * MEBIBYTE  # 64 float32 columns at a million rows; wider is hardly faster
LIVE_BLOCKS = 4  # a recurrence's two terms and its source, and the deflated directions
# 128 floats and their partial sums fill half of AVX-512's registers.
WIDTHS = 128, 64, 32, 16, 8, 4
USUAL_MIN_WIDTH = 16  # one cache line: a narrower row wastes most of each memory access


def block_width(
    rows: int,
    precision: Precision,
    budget: int | None,
    capacity: float,
    widths: tuple[int, ...] = WIDTHS,
    usual_budget: float = HOST_BUDGET,
) -> int:
    """The widest block that fits the budget and the device's capacity, both in bytes.

    Without a budget, a very large graph may take more than the usual one to keep its speed.
    """
    column = LIVE_BLOCKS * rows * np.dtype(precision).itemsize
    room = min(budget or max(usual_budget, max(USUAL_MIN_WIDTH, widths[-1]) * column), capacity)
    for width in widths:
        if width * column <= room:
            return width
    needed = math.ceil(widths[-1] * column / MEBIBYTE)
    advice: list[Part] = ["Pass ", Fix(memory=needed), " or more."]
    raise LimitError(
        f"The vectors for {rows:,} nodes need {needed:,} MiB, and there is room for "
        f"{max(room, 0) / MEBIBYTE:.3g}. ",
        *(advice if room < capacity else ["Use a larger device."]),
    )

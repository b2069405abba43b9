"""Compile the few sequential loops that run on the host. Importing this takes 0.3 s."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

import numba

from sme.core.progress import Progress

Loop = TypeVar("Loop", bound=Callable[..., Any])

SLICE_COST = 5e7  # inner iterations in one call: compiled code cannot be interrupted


def compiled(loop: Loop) -> Loop:
    try:
        return cast(Loop, numba.njit(nogil=True, cache=True)(loop))
    except RuntimeError:  # numba found no folder that it can write its cache to
        return cast(Loop, numba.njit(nogil=True)(loop))


def slices(count: int, cost_each: float, phase: str, progress: Progress) -> Iterator[slice]:
    """Cut a long loop into calls that are short enough for a progress bar and for Ctrl-C."""
    progress.begin(phase, count)
    step = int(SLICE_COST / cost_each) + 1
    for first in range(0, count, step):
        yield slice(first, min(first + step, count))
        progress.advance(step)

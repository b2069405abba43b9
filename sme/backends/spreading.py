"""Share a loop over blocks of probes among several machines, where there are any."""

import functools
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np

from sme.backends.probes import Probes
from sme.backends.protocol import Operator
from sme.core.arrays import FloatArray

Value = TypeVar("Value")


def spread(
    task: Callable[[Operator, Probes], Value], operator: Operator, probes: Probes
) -> list[Value]:
    """The task's results on consecutive parts of the probes. It must be picklable.

    On one machine there is one part.
    """
    if operator.team and len(parts := operator.team.split(probes, operator.block_width)) > 1:
        return operator.team.map(task, probes, parts)
    return [task(operator, probes)]


def spread_sum(
    task: Callable[[Operator, Probes], FloatArray], operator: Operator, probes: Probes
) -> FloatArray:
    return functools.reduce(np.add, spread(task, operator, probes))


class Resident(Generic[Value]):
    """Blocks that a task needs on the device. They do not travel: each machine makes its own."""

    def __init__(self, make: Callable[[Operator], Value]) -> None:
        self._make = make
        self._made: dict[Operator, Value] = {}

    def on(self, operator: Operator) -> Value:
        if operator not in self._made:
            self._made[operator] = self._make(operator)
        return self._made[operator]

    def __reduce__(self) -> tuple[Any, ...]:
        return Resident, (self._make,)

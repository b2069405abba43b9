"""Pairs of nodes, in the forms in which callers give them."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sme.core.arrays import IntArray
from sme.errors import InputError
from sme.graphs import Graph


def as_pairs(given: Any) -> NDArray[Any]:
    """An array with two columns, from a table, from pairs, or from labels taken two at a time."""
    given = given.detach().cpu() if hasattr(given, "detach") else given
    if hasattr(given, "__array__"):
        ends = np.asarray(given)
    else:
        items = list(given) if isinstance(given, Iterable) else [given]
        are_pairs = [isinstance(item, tuple | list | np.ndarray) for item in items]
        if all(are_pairs) and all(len(item) == 2 for item in items):
            items = list(chain.from_iterable(items))
        elif any(are_pairs):
            items = [None]
        ends = np.fromiter(items, object, len(items))
    if ends.size and (ends.shape[1:] not in ((), (2,)) or ends.size % 2):
        raise InputError('Each of the pairs needs two nodes, as in [("a", "b"), ("a", "c")].')
    return ends.reshape(-1, 2)


def rows_of(pairs: NDArray[Any], graph: Graph) -> IntArray:
    return graph.positions(pairs.ravel()).reshape(-1, 2)

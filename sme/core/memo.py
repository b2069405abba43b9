"""Remember what was found out about a matrix for as long as it lives, within a memory bound.

Only what depends on the matrix and the key may be remembered, so that a second call gives the
result of a first. A value must not refer to the matrix itself, which would then never die.
"""

import threading
import weakref
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

import numpy as np
from scipy.sparse import csr_array

from sme.core.arrays import Matrix

Value = TypeVar("Value")

MAX_BYTES = 1 << 30  # for all matrices together: about five graphs of a million nodes
MAX_VALUES = 4096

_lock = threading.Lock()
_values: dict[tuple[int, Hashable], tuple[Any, int]] = {}  # the least recently used first
_keys: dict[int, set[Hashable]] = {}  # by the matrix's id
_dead: list[int] = []
_total = 0


def remembered(
    matrix: Matrix, key: Hashable, compute: Callable[[], Value], size: int | None = None
) -> Value:
    """`compute()`, or what it gave before. `size` is its bytes, if its arrays do not show them."""
    global _total
    place = id(matrix), key
    with _lock:
        _forget()
        if place in _values:
            _values[place] = _values.pop(place)
            return cast(Value, _values[place][0])
    value = compute()
    size = _bytes(value) if size is None else size
    with _lock:
        if place not in _values and size <= MAX_BYTES:
            if id(matrix) not in _keys:
                weakref.finalize(matrix, _bury, id(matrix)).atexit = False
            _keys.setdefault(id(matrix), set()).add(key)
            _values[place], _total = (value, size), _total + size
        _forget()
    return value


def _bury(identity: int) -> None:
    """A matrix can die at any time, also while this thread holds the lock."""
    _dead.append(identity)
    if _lock.acquire(blocking=False):
        try:
            _forget()
        finally:
            _lock.release()


def _forget() -> None:
    global _total
    while _dead or _total > MAX_BYTES or len(_values) > MAX_VALUES:
        if _dead:
            identity = _dead.pop()
            places = [(identity, key) for key in _keys.pop(identity, ())]
        else:
            places = [next(iter(_values))]
        _total -= sum(_values.pop(place)[1] for place in places if place in _values)


def _bytes(value: object) -> int:
    if isinstance(value, np.ndarray):
        return value.nbytes
    if isinstance(value, csr_array):
        return _bytes((value.data, value.indices, value.indptr))
    return sum(map(_bytes, value)) if isinstance(value, tuple) else 0

"""A batch's time goes into memory: ask for it ahead of its use, and use its pages again."""

import math
import weakref
from collections import deque
from contextlib import suppress
from typing import Any

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from sme.core.arrays import IntArray
from sme.core.compiled import compiled

AHEAD = 256  # edges between asking for memory and using it; 64 take twice as long
ROWS_AHEAD = 16  # the same for rows of features, which span several cache lines
LINE_BYTES = 64
SPARE_BYTES = 2**29  # the most that is held for later: a few large batches
REUSED_BYTES = range(2**19, SPARE_BYTES)  # malloc reuses smaller blocks by itself
SLACK = 1.125  # the next batch is seldom larger than this many times the last

_spare = deque[Any](maxlen=12)  # the buffers of arrays that are gone
_BYTES = ir.IntType(8).as_pointer()


def empty(shape: tuple[int, ...], dtype: Any) -> Any:
    """As `numpy.empty`, in an earlier array's memory: a fresh page costs more than filling it."""
    count = math.prod(shape)
    if (size := count * np.dtype(dtype).itemsize) not in REUSED_BYTES:
        return np.empty(shape, dtype)
    buffer = _spare_of(size)
    array = np.frombuffer(buffer.data, dtype, count)  # every view and tensor holds this one
    weakref.finalize(array, _take_back, buffer)
    return array.reshape(shape)


def _spare_of(size: int) -> Any:
    with suppress(IndexError):  # another thread has taken the last
        for _ in range(len(_spare)):
            if size <= len(buffer := _spare.popleft()) <= 2 * size:
                return buffer
            _spare.append(buffer)
    return np.empty(int(SLACK * size), np.uint8)


def _take_back(buffer: Any) -> None:
    _spare.append(buffer)
    with suppress(IndexError):
        while sum(map(len, _spare.copy())) > SPARE_BYTES:
            _spare.popleft()


def release() -> None:
    """Give the spare memory back to the system."""
    _spare.clear()


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(_context: Any, _address: Any) -> Any:
    """LLVM's hint that an address will soon be read, which numba does not offer."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [_BYTES, word, word, word])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [_BYTES], kind)
        # For reading, into the nearest cache, as data.
        builder.call(hint, [builder.inttoptr(arguments[0], _BYTES), word(0), word(3), word(1)])

    return types.void(types.uintp), emit


@intrinsic  # type: ignore[untyped-decorator]
def _memcpy(_context: Any, _target: Any, _source: Any, _size: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        target, source = (builder.inttoptr(address, _BYTES) for address in arguments[:2])
        cgutils.raw_memcpy(builder, target, source, arguments[2], 1)

    return types.void(types.uintp, types.uintp, types.uintp), emit


@compiled
def _address(array: Any, row: int) -> Any:
    return array.ctypes.data + np.uint64(array.strides[0]) * np.uint64(row)


@compiled
def ask_ahead(array: IntArray, rows: IntArray, now: int) -> None:
    _prefetch(_address(array, rows[np.uint64(min(now + AHEAD, len(rows) - 1))]))


@compiled
def take_rows(table: Any, rows: IntArray, out: Any) -> None:
    """`out[:] = table[rows]`, for two contiguous tables of bytes and rows that are in range."""
    width = table.shape[1]
    for place, row in enumerate(rows):
        later = _address(table, rows[min(place + ROWS_AHEAD, len(rows) - 1)])
        for offset in range(0, min(width, ROWS_AHEAD * LINE_BYTES) + LINE_BYTES - 1, LINE_BYTES):
            _prefetch(later + np.uint64(offset))
        _memcpy(_address(out, place), _address(table, row), np.uint64(width))

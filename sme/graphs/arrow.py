"""Move data in and out of Arrow. Its own conversions import pandas, which takes half a second."""

from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Strings: TypeAlias = Any  # a pyarrow.StringArray; pyarrow ships no types


def to_numpy(array: Any) -> NDArray[Any]:
    """View numbers or booleans that have no nulls."""
    if array.type == pa.bool_():
        return to_numpy(array.cast(pa.uint8())).view(bool)
    return np.from_dlpack(array)


def from_numpy(numbers: NDArray[Any]) -> Any:
    buffers = [None, pa.py_buffer(np.ascontiguousarray(numbers))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), buffers)


def one_string(text: bytes) -> Strings:
    offsets = np.array([0, len(text)], dtype=np.int32)
    return pa.StringArray.from_buffers(1, pa.py_buffer(offsets), pa.py_buffer(text))


def take(array: Any, indices: NDArray[Any]) -> Any:
    return array.take(from_numpy(indices))


def release_memory() -> None:
    """Hand Arrow's freed memory back, since NumPy cannot reuse it."""
    pa.default_memory_pool().release_unused()

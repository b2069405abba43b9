"""A binary form of JSON with arrays in it, for stored graphs and results and for the client.

It is a signature, the length of a JSON text, that text, and the arrays' bytes. Unlike an .npz file
it maps into memory, and an array costs microseconds, which counts for thousands of small results.
"""

import dataclasses
import functools
import json
import math
import mmap
import struct
from pathlib import Path
from typing import Any, BinaryIO, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

MEDIA_TYPE = "application/x-sme-packed"
SIGNATURE = b"sme\0pk\0\1"  # the last byte is the version
ALIGNMENT = 64  # a cache line, which suits every dtype
_START = struct.Struct("<8sQ")
_ARRAY = "$array"

_hints = functools.cache(get_type_hints)


def write(value: Any, stream: BinaryIO) -> None:
    """Write JSON values, arrays of numbers or bytes, and dataclasses of these."""
    arrays, size = [], 0

    def encode(part: Any) -> Any:
        nonlocal size
        if isinstance(part, np.generic):
            return part.item()
        if not isinstance(part, np.ndarray):
            return {field.name: getattr(part, field.name) for field in dataclasses.fields(part)}
        arrays.append(part)
        offset, size = size, size + _padded(part.nbytes)
        return {_ARRAY: [part.dtype.str, part.shape, offset]}

    text = json.dumps(value, default=encode).encode()
    text = text.ljust(_padded(_START.size + len(text)) - _START.size)
    stream.write(_START.pack(SIGNATURE, len(text)) + text)
    for array in arrays:
        stream.write(np.ravel(array).view(np.uint8).data)
        stream.write(bytes(_padded(array.nbytes) - array.nbytes))


def read(content: bytes | memoryview | mmap.mmap) -> Any:
    """What `write` wrote, with dataclasses as dicts. The arrays are views of `content`."""
    if content[: len(SIGNATURE)] != SIGNATURE:
        raise ValueError("the content is not in a packed format that this version of sme knows")
    end = _START.size + _START.unpack_from(content)[1]

    def decode(part: dict[str, Any]) -> Any:
        if _ARRAY not in part:
            return part
        dtype, shape, offset = part[_ARRAY]
        return np.frombuffer(content, dtype, math.prod(shape), end + offset).reshape(shape)

    return json.loads(bytes(content[_START.size : end]), object_hook=decode)


def read_file(path: Path) -> Any:
    """Map a file into memory. Writing to its arrays leaves the file as it is."""
    with path.open("rb") as stream:
        return read(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_COPY))


def revive(kind: Any, value: Any) -> Any:
    """Give a value that was read its type back. A field that `kind` no longer has is dropped."""
    if dataclasses.is_dataclass(kind) and isinstance(kind, type):
        names = {field.name for field in dataclasses.fields(kind)} & value.keys()
        return kind(**{name: revive(_hints(kind)[name], value[name]) for name in names})
    if (container := get_origin(kind)) in (list, tuple):
        return container(revive(get_args(kind)[0], item) for item in value)
    return value


def _padded(size: int) -> int:
    return -(-size // ALIGNMENT) * ALIGNMENT


def as_plain(array: NDArray[Any]) -> Any:
    """What `write` takes for an array that may hold objects, such as labels."""
    return array.tolist() if array.dtype == object else array


def as_array(plain: Any) -> NDArray[Any]:
    """The inverse of `as_plain`. JSON has made lists of the tuples among the objects."""
    if isinstance(plain, np.ndarray):
        return plain
    items = map(_hashable, plain) if list in set(map(type, plain)) else plain
    return np.fromiter(items, object, len(plain))


def _hashable(item: Any) -> Any:
    return tuple(map(_hashable, item)) if isinstance(item, list) else item

"""MATLAB's files of versions 5 to 7, as far as they hold matrices and structures of them.

`scipy.io.loadmat` crashes the process on some damaged files, and unpacks without a bound.

Reference: MathWorks, "MAT-File Format".
"""

import math
import struct
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, issparse

from sme.errors import Fix, InputError
from sme.graphs.convert.matrices import from_matrix
from sme.graphs.graph import Graph
from sme.graphs.limits import check_bytes, check_claim, check_depth, check_held
from sme.graphs.options import GraphOptions
from sme.graphs.read.streams import Source

HEADER_BYTES = 128
BYTE_ORDERS = {b"\x00\x01IM": "<", b"\x01\x00MI": ">"}  # the version and the mark in the header
DTYPES = {
    1: "i1",
    2: "u1",
    3: "i2",
    4: "u2",
    5: "i4",
    6: "u4",
    7: "f4",
    9: "f8",
    12: "i8",
    13: "u8",
}
MATRIX, COMPRESSED = 14, 15  # the other types of element
STRUCTURE, SPARSE, NUMERIC = 2, 5, range(6, 16)  # classes of array
IS_COMPLEX, IS_LOGICAL = 0x800, 0x200
STEP = 2**16  # compressed bytes between checks; they unpack to at most 64 MiB
# SuiteSparse, Facebook100, BlogCatalog and most scripts call the adjacency matrix one of these.
USUAL_NAMES = ("problem.a", "a", "network", "net", "adj", "adjacency", "w")

Element = tuple[int, memoryview]


def read(source: Source, options: GraphOptions) -> Graph:
    name, content = source.name, source.read()
    if not (order := BYTE_ORDERS.get(content[HEADER_BYTES - 4 : HEADER_BYTES])):
        raise InputError(
            f"{name}: this is not a MATLAB file of version 5 to 7. Save it with the option -v7."
        )
    try:
        variables = dict(_Parser(name, order, len(content)).variables(memoryview(content)))
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, OverflowError, struct.error, zlib.error) as error:
        raise InputError(
            f"{name}: the MATLAB file is damaged or cut short ({error}). Get a new copy."
        ) from None
    chosen = _choose(name, variables, options.variable)
    matrix = variables[chosen]
    if isinstance(matrix, coo_array):
        check_claim(
            name, max(matrix.shape), entries=matrix.nnz + matrix.shape[1], stored=source.stored
        )
    return from_matrix(f"{name}, {chosen}", matrix, bipartite=options.bipartite)


def _choose(name: str, variables: dict[str, Any], asked: str | None) -> str:
    """A dense matrix that is not square is more often a table than a bipartite graph."""
    matrices = [key for key, x in variables.items() if issparse(x) or x.shape[0] == x.shape[1] > 1]
    square = [key for key in matrices if len(set(variables[key].shape)) == 1]
    usual = [key for key in matrices if key.lower() in USUAL_NAMES]
    if asked in matrices:
        return asked
    for candidates in usual, square, matrices:
        if asked is None and len(candidates) == 1:
            return candidates[0]
    if not matrices:
        raise InputError(
            f"{name}: the file holds no sparse or square matrix. Save adjacency(G) of a graph G."
        )
    raise InputError(
        f"{name}: choose the adjacency matrix from {matrices[:20]} with ", Fix(variable=...), "."
    )


class _Parser:
    def __init__(self, name: str, order: str, stored: int) -> None:
        self._name, self._order, self._stored, self._unpacked = name, order, stored, 0

    def variables(self, content: memoryview) -> Iterator[tuple[str, Any]]:
        """Yield the matrices under their names, such as "Problem.A"."""
        for kind, data in self._elements(content[HEADER_BYTES:]):
            found = self._elements(self._inflate(data)) if kind == COMPRESSED else [(kind, data)]
            for element in found:
                yield from self._matrices(element, [])

    def _elements(self, data: memoryview) -> Iterator[Element]:
        while len(data) >= 8:
            kind, size = struct.unpack_from(f"{self._order}II", data)
            start, stop = 8, 8 + size + (0 if kind == COMPRESSED else -size % 8)
            if kind >> 16:  # up to four bytes share the tag with their size
                (size, kind), start, stop = divmod(kind, 1 << 16), 4, 8
            if not kind or start + size > min(stop, len(data)):
                raise ValueError("an element has a wrong tag")
            yield kind, data[start : start + size]
            data = data[stop:]

    def _inflate(self, data: memoryview) -> memoryview:
        inflater, content = zlib.decompressobj(), bytearray()
        for first in range(0, len(data), STEP):
            content += (more := inflater.decompress(data[first : first + STEP]))
            self._unpacked += len(more)
            check_bytes(self._name, stored=self._stored, unpacked=self._unpacked)
            check_held(self._name, self._unpacked)
        return memoryview(content)

    def _matrices(self, element: Element, path: list[str]) -> Iterator[tuple[str, Any]]:
        kind, data = element
        if kind != MATRIX or not data:
            return
        check_depth(self._name, len(path))
        parts = self._elements(data)
        flags = int(self._numbers(parts)[0])
        if (group := flags & 0xFF) not in (STRUCTURE, SPARSE, *NUMERIC):
            return
        shape = tuple(self._numbers(parts).tolist())
        own_name = self._numbers(parts).tobytes().decode("latin-1")
        path = path or [own_name]
        if len(shape) != 2 or not path[0]:  # the nameless one is MATLAB's own
            return
        if group != STRUCTURE:
            yield ".".join(path), self._matrix(parts, shape, flags)
        elif math.prod(shape) == 1:
            length = int(self._numbers(parts)[0])
            fields = self._numbers(parts).tobytes().decode("latin-1")
            for first, part in zip(range(0, len(fields), length), parts, strict=False):
                field = fields[first : first + length].partition("\0")[0]
                yield from self._matrices(part, [*path, field])

    def _matrix(self, parts: Iterator[Element], shape: tuple[int, ...], flags: int) -> Any:
        if flags & 0xFF != SPARSE:
            return self._values(parts, flags).reshape(shape, order="F")
        rows, starts = self._numbers(parts), self._numbers(parts)
        count = int(starts[-1])
        if len(starts) != shape[1] + 1 or count > len(rows) or (starts[:-1] > starts[1:]).any():
            raise ValueError("the columns of a sparse matrix do not add up")
        # MATLAB tags the bytes of a logical matrix as doubles, and they are all true.
        values = np.ones(count) if flags & IS_LOGICAL else self._values(parts, flags)[:count]
        columns = np.searchsorted(starts, np.arange(count), side="right") - 1
        return coo_array((values, (rows[:count].astype(np.int64), columns)), shape=shape)

    def _values(self, parts: Iterator[Element], flags: int) -> NDArray[Any]:
        real = self._numbers(parts)
        return real + 1j * self._numbers(parts) if flags & IS_COMPLEX else real

    def _numbers(self, parts: Iterator[Element]) -> NDArray[Any]:
        kind, data = next(parts, (0, b""))
        if kind not in DTYPES:
            raise ValueError("an array lacks a part")
        return np.frombuffer(data, self._order + DTYPES[kind]).astype(DTYPES[kind], copy=False)

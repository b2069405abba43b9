"""The files of `scipy.sparse.save_npz`, and dense matrices in those of `numpy.savez`."""

import io
from typing import Any
from zipfile import ZipFile

import numpy as np
from scipy.sparse import load_npz

from sme.errors import Fix, InputError
from sme.graphs.convert.arrays import from_array
from sme.graphs.convert.matrices import from_matrix
from sme.graphs.graph import Graph
from sme.graphs.limits import check_bytes, check_claim
from sme.graphs.options import GraphOptions
from sme.graphs.read.formats.npy import parse
from sme.graphs.read.streams import Source


def read(source: Source, options: GraphOptions) -> Graph | list[Graph]:
    matrix = _load(source, options.variable)
    if isinstance(matrix, np.ndarray):
        return from_array(source.name, matrix, options)
    entries = matrix.nnz + len(getattr(matrix, "indptr", ()))
    check_claim(source.name, max(matrix.shape), entries=entries, stored=source.stored)
    return from_matrix(source.name, matrix, bipartite=options.bipartite)


def _load(source: Source, variable: str | None) -> Any:
    content = source.read()  # a zip file is read from its end, and the source cannot seek
    try:
        with ZipFile(io.BytesIO(content)) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
            check_bytes(source.name, stored=len(content), unpacked=unpacked)
            names = [name.removesuffix(".npy") for name in archive.namelist()]
            if {"format", "data"}.isdisjoint(names) or len(names) == 1 or variable in names:
                return parse(
                    source.name, archive.read(f"{_choose(source.name, names, variable)}.npy")
                )
        matrix = load_npz(io.BytesIO(content))  # never unpickles
        if not _is_sound(matrix):
            raise ValueError("its indices are corrupt")
    except (InputError, MemoryError):
        raise
    except Exception as error:  # zipfile, NumPy and SciPy raise a dozen kinds for a bad file
        reason = "it has other arrays" if "BytesIO" in str(error) else error
        raise InputError(
            f"{source.name}: this is not a valid sparse matrix ({reason}). "
            "Write it with scipy.sparse.save_npz."
        ) from None
    return matrix


def _choose(origin: str, names: list[str], asked: str | None) -> str:
    if asked in names or (asked is None and len(names) == 1):
        return asked or names[0]
    raise InputError(
        f"{origin}: this is not a file of scipy.sparse.save_npz. Choose the adjacency matrix from "
        f"its arrays {names[:20]} with ",
        *(Fix(variable=...), "."),
    )


def _is_sound(matrix: Any) -> bool:
    """Check what SciPy's compiled code takes on trust. Its own full check has gaps."""
    rows, columns = matrix.shape
    if matrix.format == "coo":
        return _within(matrix.row, 0, rows) and _within(matrix.col, 0, columns)
    if matrix.format == "dia":
        return _within(matrix.offsets, -rows, columns + 1)
    height, width = getattr(matrix, "blocksize", (1, 1))
    return bool(
        rows % height == columns % width == 0
        and (matrix.indptr[:-1] <= matrix.indptr[1:]).all()
        and _within(matrix.indices, 0, rows if matrix.format == "csc" else columns // width)
    )


def _within(indices: Any, start: int, stop: int) -> bool:
    return not indices.size or start <= int(indices.min()) <= int(indices.max()) < stop

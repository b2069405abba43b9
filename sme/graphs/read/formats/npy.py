"""NumPy's own files: a matrix, or a stack of matrices. Nothing is ever unpickled."""

import io
import math
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from sme.errors import InputError
from sme.graphs.convert.arrays import from_array
from sme.graphs.graph import Graph
from sme.graphs.options import GraphOptions
from sme.graphs.read.streams import Source


def read(source: Source, options: GraphOptions) -> Graph | list[Graph]:
    return from_array(source.name, parse(source.name, source.read()), options)


def parse(name: str, content: bytes) -> NDArray[Any]:
    """`numpy.load` would allocate what the header declares before it sees whether that is there."""
    stream = io.BytesIO(content)
    try:
        is_old = npy.read_magic(stream) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_old else npy.read_array_header_2_0
        shape, is_fortran, dtype = read_header(stream)
        if dtype.kind not in "biufc" or min(shape, default=0) < 0:
            raise ValueError(f"it holds {dtype}")
        values = np.frombuffer(content, dtype, math.prod(shape), stream.tell())
        return values.reshape(shape, order="F" if is_fortran else "C")
    except Exception as error:  # NumPy's parser raises half a dozen kinds for a bad header
        raise InputError(
            f"{name}: this is not a whole array of numbers ({error}). Write one with numpy.save."
        ) from None

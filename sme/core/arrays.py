"""Names for the array types that pass between the layers."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

FloatArray: TypeAlias = NDArray[np.floating[Any]]
IntArray: TypeAlias = NDArray[np.integer[Any]]
BoolArray: TypeAlias = NDArray[np.bool_]
Precision: TypeAlias = type[np.float32] | type[np.float64]
Function: TypeAlias = Callable[[FloatArray], FloatArray]
Interval: TypeAlias = tuple[float, float]

if TYPE_CHECKING:
    Matrix: TypeAlias = csr_array[np.float64, tuple[int, int]]
else:
    Matrix = csr_array

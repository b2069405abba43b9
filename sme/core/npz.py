"""Write NumPy's .npz files."""

from collections.abc import Mapping
from typing import Any, BinaryIO
from zipfile import ZipFile, ZipInfo

import numpy as np


def write_npz(arrays: Mapping[str, Any], stream: BinaryIO) -> None:
    """As `numpy.savez`, but any name will do, and the same arrays always give the same bytes."""
    with ZipFile(stream, "w") as archive:
        for name, array in arrays.items():
            with archive.open(ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)

"""Read a long option, such as vectors or pairs of nodes, from a file."""

import csv
import io
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.format import MAGIC_PREFIX
from numpy.typing import NDArray

from sme.errors import InputError


def read_operand(file: Path | io.IOBase, name: str) -> NDArray[Any]:
    """An .npy file, or UTF-8 text without a header, whose columns are between tabs or commas.

    Text gives an array of text, with one dimension if it has one column.
    """
    try:
        content = file.expanduser().read_bytes() if isinstance(file, Path) else file.read()
        if content.startswith(MAGIC_PREFIX):
            return np.asarray(np.load(io.BytesIO(content), allow_pickle=False))
        lines = [line for line in re.split("[\r\n]", content.decode("utf-8-sig")) if line.strip()]
        separator = "\t" if lines and "\t" in lines[0] else ","
        rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except OSError as error:
        raise InputError(f"The file of {name} cannot be read: {error.strerror}.") from None
    except (ValueError, MemoryError, csv.Error) as error:
        raise InputError(
            f"The file of {name} is neither an .npy file of numbers nor UTF-8 text ({error})."
        ) from None
    if len(widths := set(map(len, rows))) > 1:
        raise InputError(
            f"The file of {name} has lines of {min(widths)} and {max(widths)} columns."
        )
    table = np.array(rows, object)
    return table.ravel() if widths == {1} else table

"""Number a text's labels: whole numbers in rising order, and others as they first appear."""

from itertools import pairwise, takewhile
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sme.graphs.arrow import Strings, from_numpy, take, to_numpy
from sme.graphs.labels import Indices, Labels, in_rising_order, number_integers
from sme.graphs.read.cells import INT64_DIGITS
from sme.graphs.read.threads import in_order

# One hash table of a million names misses the cache on each look-up. Split into this many parts
# by a few of their bytes, they number four times as fast.
PART_BITS = 6
MIXER = 37  # odd, so that each byte moves the part


class Parted:
    """The strings of some columns, grouped by part. `order` gives their places, row by row."""

    def __init__(self, columns: list[Strings]) -> None:
        parts = _parts(strings := pa.concat_arrays(columns))
        order = np.argsort(parts, kind="stable").astype(np.int32)
        column, row = np.divmod(order, np.int32(max(len(columns[0]), 1)))
        self.order = row * np.int32(len(columns)) + column
        self.counts = np.bincount(parts, minlength=1 << PART_BITS)
        grouped = take(strings, order).cast(pa.large_string())  # a part may pass 2 GiB
        bounds = [0, *np.cumsum(self.counts).tolist()]
        self.parts = [grouped[start:stop] for start, stop in pairwise(bounds)]


Prepared = Parted | Indices


def prepare(columns: list[Strings]) -> Prepared:
    """Do what one block can alone. Integers number far faster, where that loses nothing."""
    numbers = [*takewhile(lambda x: x is not None, map(_as_integers, columns))]
    return np.column_stack(numbers).ravel() if len(numbers) == len(columns) else Parted(columns)


def number(blocks: list[Prepared]) -> tuple[Labels, Indices]:
    """The labels, and the position of each cell's, row by row."""
    integers = [block for block in blocks if not isinstance(block, Parted)]
    if len(integers) == len(blocks):
        codes = np.concatenate([np.empty(0, np.int32), *integers])
        out = codes if codes.dtype == np.int32 else None
        numbers, indices = number_integers(codes, out, rising=True)
        return np.array(_as_strings(numbers).to_pylist(), dtype=object), indices
    distinct, codes = _encode(
        [x if isinstance(x, Parted) else Parted([_as_strings(x)]) for x in blocks]
    )
    used, indices = number_integers(codes, out=codes)
    return in_rising_order(np.array(take(distinct, used).to_pylist(), dtype=object), indices)


def _as_integers(cells: Strings) -> Any:
    if not pc.all(pc.ascii_is_decimal(cells), min_count=0).as_py():
        return None
    lengths = to_numpy(pc.binary_length(cells))
    longest, padded = lengths.max(initial=0), to_numpy(pc.starts_with(cells, "0")) & (lengths > 1)
    if longest > INT64_DIGITS or padded.any():
        return None
    return to_numpy(cells.cast(pa.int32() if longest < 10 else pa.int64()))


def _encode(blocks: list[Parted]) -> tuple[Strings, Indices]:
    """The distinct strings, and the place among them of each string of the blocks."""
    parts = zip(*(block.parts for block in blocks), strict=True)
    distinct, codes = zip(*in_order(_encode_part, parts), strict=True)
    firsts = np.cumsum([0, *map(len, distinct[:-1])], dtype=np.int32)

    joined = np.empty(sum(len(block.order) for block in blocks), dtype=np.int32)
    start = 0
    for index, block in enumerate(blocks):
        grouped = np.concatenate([part[index] for part in codes]) + np.repeat(firsts, block.counts)
        joined[start:][block.order] = grouped
        start += len(grouped)
    return pa.concat_arrays(distinct), joined


def _encode_part(pieces: tuple[Strings, ...]) -> tuple[Strings, list[Indices]]:
    encoded = pa.concat_arrays(pieces).dictionary_encode()
    return encoded.dictionary, np.split(to_numpy(encoded.indices), np.cumsum([*map(len, pieces)]))


def _parts(strings: Strings) -> NDArray[np.uint8]:
    """A hash of the last byte in each quarter of a string, which must not be empty."""
    _, offsets, data = strings.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(strings) + 1, 4 * strings.offset).astype(np.intp)
    content, lasts, lengths = np.frombuffer(data, np.uint8), bounds[1:] - 1, np.diff(bounds)
    mixed = content.take(lasts)
    for quarters in 1, 2, 3:
        mixed = mixed * MIXER + content.take(lasts - (quarters * lengths >> 2))
    return mixed % (1 << PART_BITS)


def _as_strings(numbers: Indices) -> Strings:
    return from_numpy(numbers).cast(pa.string())

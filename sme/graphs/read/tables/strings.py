"""Number the labels of a text file in order of first appearance."""

from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sme.graphs.arrow import Strings, from_numpy, take, to_numpy
from sme.graphs.labels import Indices, Labels, number_integers
from sme.graphs.read.cells import INT64_DIGITS
from sme.graphs.read.threads import in_order

# One hash table of a million names misses the cache on each look-up. Split into this many parts
# by a few of their bytes, they number four times as fast.
PART_BITS = 6
MIXER = 37  # odd, so that each byte moves the part


class Parted:
    """Strings, grouped by part. `order` gives each one's place before."""

    def __init__(self, strings: Strings) -> None:
        parts = _parts(strings)
        self.order = np.argsort(parts, kind="stable").astype(np.int32)
        self.counts = np.bincount(parts, minlength=1 << PART_BITS)
        grouped = take(strings, self.order).cast(pa.large_string())  # a part may pass 2 GiB
        bounds = [0, *np.cumsum(self.counts).tolist()]
        self.parts = [grouped[start:stop] for start, stop in pairwise(bounds)]


Prepared = Parted | Indices


def prepare(cells: Strings) -> Prepared:
    """Do what one block can alone. Integers number far faster, where that loses nothing."""
    if pc.all(pc.ascii_is_decimal(cells), min_count=0).as_py():
        lengths = to_numpy(pc.binary_length(cells))
        padded = to_numpy(pc.starts_with(cells, "0")) & (lengths > 1)
        if lengths.max(initial=0) <= INT64_DIGITS and not padded.any():
            return to_numpy(cells.cast(pa.int32() if lengths.max(initial=0) < 10 else pa.int64()))
    return Parted(cells)


def number(blocks: list[Prepared]) -> tuple[Labels, Indices]:
    integers = [block for block in blocks if not isinstance(block, Parted)]
    if len(integers) == len(blocks):
        codes = np.concatenate([np.empty(0, np.int32), *integers])
        numbers, indices = number_integers(codes, out=codes if codes.dtype == np.int32 else None)
        names = _as_strings(numbers)
    else:
        parted = [x if isinstance(x, Parted) else Parted(_as_strings(x)) for x in blocks]
        distinct, codes = _encode(parted)
        used, indices = number_integers(codes, out=codes)
        names = take(distinct, used)
    return np.array(names.to_pylist(), dtype=object), indices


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

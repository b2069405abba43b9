"""Number the nodes, and keep their labels as the user gave them."""

import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sme.errors import InputError

Labels = NDArray[Any]
Indices = NDArray[np.integer[Any]]

WHOLE = re.compile("0|-?[1-9][0-9]{0,99}")  # as `str` writes an integer
PIECE = 2**16  # labels at a time, which stay in the cache


class LabelIndex:
    """Finds a node's row by its label or by the label's text. Later arrays take precedence."""

    def __init__(self, *arrays: Labels) -> None:
        self._rows: dict[Hashable, int] = {}
        for labels in (array.tolist() for array in arrays):
            if not set(map(type, labels)) <= {str, int}:
                self._rows.update(zip(map(str, labels), range(len(labels)), strict=True))
            self._rows.update(zip(labels, range(len(labels)), strict=True))

    def find(self, label: object) -> int | None:
        if not isinstance(label, Hashable):
            return None
        if (row := self._rows.get(label)) is not None:
            return row
        is_number = isinstance(label, str) and WHOLE.fullmatch(label)
        return self._rows.get(int(str(label)) if is_number else str(label))


def label_array(labels: Collection[Hashable]) -> Labels:
    """Store labels so that `tolist()` returns them as plain Python values."""
    plain = [label.item() if isinstance(label, np.generic) else label for label in labels]
    if all(type(label) is int for label in plain):
        with suppress(OverflowError):
            return np.array(plain, dtype=np.int64)
    return np.fromiter(plain, dtype=object, count=len(plain))


def counted_labels(count: int, prefix: str = "") -> Labels:
    """The labels of a text format that numbers its nodes from 1."""
    return np.fromiter((f"{prefix}{row + 1}" for row in range(count)), dtype=object, count=count)


def check_named(origin: str, nodes: Labels) -> None:
    if nodes.dtype == object and any(map(is_missing, nodes)):
        raise InputError(f"{origin}: a node is None or NaN. Name it, or drop its edges.")


def is_missing(label: object) -> bool:
    try:
        return label is None or bool(label != label)
    except TypeError:  # pandas.NA has no truth value
        return True


def number_objects(
    labels: Iterable[Hashable], known: Iterable[Hashable] = ()
) -> tuple[Labels, Indices]:
    """The distinct labels as they first appear, the `known` ones first, and each one's place."""
    position = {label: index for index, label in enumerate(dict.fromkeys(known))}
    indices = np.fromiter((position.setdefault(x, len(position)) for x in labels), dtype=np.int32)
    return label_array(position), indices


def number_integers(
    labels: Indices, out: Indices | None = None, *, rising: bool = False
) -> tuple[Labels, Indices]:
    """Do the same for integers, at a cost that depends on their count and not on their size.

    The positions go to `out`, an int32 array that may be `labels` itself. If `rising`, the
    labels come in order of size and not of first appearance.
    """
    count = len(labels)
    if count and labels.min() >= 0 and labels.max() < 2 * count:  # small enough to index a table
        values = np.arange(int(labels.max()) + 1)
    else:
        values, labels = np.unique(labels, return_inverse=True)
    # In pieces, since fresh memory for whole copies would cost more than the work.
    pieces = [slice(start, start + PIECE) for start in range(0, count, PIECE)]
    first = np.full(len(values), count, dtype=np.uint32)
    for piece in pieces:
        if rising:
            first[labels[piece].astype(np.intp)] = 0
        else:
            np.minimum.at(first, labels[piece], np.arange(*piece.indices(count), dtype=np.uint32))
    used = np.flatnonzero(first < count)
    used = used if rising else used[np.argsort(first[used])]
    position = np.empty(len(values), dtype=np.int32)
    position[used] = np.arange(len(used))
    indices = np.empty(count, dtype=np.int32) if out is None else out
    for piece in pieces:
        indices[piece] = position.take(labels[piece].astype(np.intp))
    return values[used], indices


def in_rising_order(nodes: Labels, indices: Indices) -> tuple[Labels, Indices]:
    """Sort the nodes if all their labels are whole numbers, as numbers or as text."""
    if nodes.dtype.kind not in "iu" and not all(map(_is_whole, nodes)):
        return nodes, indices
    numbers = nodes if nodes.dtype.kind in "iu" else label_array([*map(int, nodes)])
    order = np.argsort(numbers, kind="stable")
    position = np.empty(len(nodes), dtype=np.int32)
    position[order] = np.arange(len(nodes))
    return nodes[order], position[indices]


def _is_whole(label: object) -> bool:
    if isinstance(label, str):
        return re.fullmatch("-?[0-9]{1,99}", label) is not None
    return type(label) is int or (isinstance(label, float) and label.is_integer())


def distinct_names(ids: list[Hashable], names: Mapping[Hashable, Hashable]) -> list[Hashable]:
    """A node without a name keeps its id, and nodes that share one get their ids behind it."""
    labels = [names.get(id, id) for id in ids]
    counts = Counter(labels)
    labels = [x if counts[x] == 1 else f"{x} ({id})" for x, id in zip(labels, ids, strict=True)]
    return labels if len(set(labels)) == len(ids) else ids

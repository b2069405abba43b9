"""Find nodes by a part of their label, or by a column of the node table."""

from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sme.core.arrays import BoolArray
from sme.errors import InputError, LeaveOut
from sme.graphs.labels import Labels
from sme.results.result import Columns, View

MAX_CHOICES = 100  # a column with more values than this is no menu


class Directory:
    """The labels and columns as Arrow text, in which a million are searched in milliseconds."""

    def __init__(self, labels: Labels, node_table: Columns) -> None:
        self._labels, self._node_table = labels, node_table

    def filter(self, view: View) -> tuple[BoolArray, BoolArray]:
        """The nodes that pass the view's filters, and those whose whole label is its search."""
        passing, exact = np.ones(len(self._labels), bool), np.zeros(len(self._labels), bool)
        if view.search:
            wanted = _folded(_text([view.search]))[0].as_py()
            passing &= _mask(pc.match_substring(self._folded, wanted))
            exact = _mask(pc.equal(self._folded, wanted))
        if view.lookup is not None:
            passing &= _mask(pc.equal(self._text, _text([view.lookup])[0]))
        if view.where:
            name, _, value = view.where.partition("=")
            if name not in self._columns:
                known = f"Choose from {', '.join(self._columns)}" if self._columns else "Upload one"
                raise InputError(
                    f"The node table has no column {name!r}. {known}, or leave out ",
                    LeaveOut(where=...),
                    ".",
                )
            passing &= _mask(pc.equal(self._columns[name], _text([value])[0]))
        return passing, exact

    @cached_property
    def choices(self) -> dict[str, list[str] | None]:
        """Each column's values, if they are few."""
        distinct = {name: pc.unique(text).drop_null() for name, text in self._columns.items()}
        return {
            name: sorted(values.to_pylist()) if len(values) <= MAX_CHOICES else None
            for name, values in distinct.items()
        }

    @cached_property
    def _columns(self) -> dict[str, Any]:
        return {name: _text(column) for name, column in self._node_table.items()}

    @cached_property
    def _text(self) -> Any:
        return _text(self._labels)

    @cached_property
    def _folded(self) -> Any:
        return _folded(self._text)


def _text(values: NDArray[Any] | list[str]) -> Any:
    """Missing values become null."""
    if isinstance(values, np.ndarray) and values.dtype.kind in "iuf":
        return pa.array(values, from_pandas=True).cast(pa.large_string())
    try:
        return pa.array(values, pa.large_string())
    except (pa.ArrowException, UnicodeError):  # other objects than text, or half a surrogate
        return pa.array([str(each).encode(errors="replace") for each in values], pa.large_string())


def _folded(text: Any) -> Any:
    """In lower case, and without accents."""
    is_other = pc.invert(pc.string_is_ascii(text))
    others = pc.utf8_lower(pc.utf8_normalize(text.filter(is_other), "NFKD"))
    bare = pc.replace_substring(pc.replace_substring_regex(others, r"\p{Mn}", ""), "ß", "ss")
    return pc.replace_with_mask(pc.ascii_lower(text), is_other, bare)


def _mask(found: Any) -> BoolArray:
    return np.asarray(found.fill_null(False))

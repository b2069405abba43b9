"""Chosen entries of any function of a symmetric matrix."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from sme.backends.session import Session
from sme.core.arrays import IntArray
from sme.core.options import Trait
from sme.errors import Fix, InputError
from sme.estimators import general
from sme.graphs import Graph
from sme.measures.shared.declaration import measure
from sme.measures.shared.named_functions import Chosen, FunctionOptions
from sme.measures.shared.network import Network
from sme.measures.shared.pairs import as_pairs, rows_of
from sme.results.estimates import Estimate


@dataclass(frozen=True)
class _Operand(Chosen):
    pairs: Annotated[
        Any, Field(description="Rows or labels, two for each entry."), Trait.ARRAY, Trait.REQUIRED
    ] = None


@dataclass(frozen=True, kw_only=True)
class EntriesOptions(FunctionOptions, _Operand):
    by: Annotated[
        Literal["row", "label"] | None,
        Field(description="What the pairs hold. It is needed only where the two differ."),
    ] = None

    def by_row(self, graph: Graph) -> dict[str, Any]:
        return {"pairs": _rows(as_pairs(self.pairs), graph, self.by), "by": "row"}


@measure("Entries of f(A)", EntriesOptions, Estimate, subject="matrix")
def entries(network: Network, options: EntriesOptions, session: Session) -> Estimate:
    """f(A)[i, j] of a symmetric matrix, for chosen pairs.

    95% of them are within `atol + rtol·|value|`. A list of functions shares one pass.

    >>> entries(np.array([[0, 1], [1, 0]]), np.exp, [(0, 1)]).values.round(6)
    array([1.175201])
    """
    rows = options.by_row(network.graph)["pairs"]
    found = general.entries(network.matrix, options.functions(), rows, *options.tolerances(session))
    return options.estimate(found, network, session, rows=rows)


def _rows(pairs: Any, graph: Graph, by: str | None) -> IntArray:
    """Read the pairs both as rows and as labels, and ask if those are different entries."""
    as_rows = None if by == "label" else _whole_numbers(pairs)
    if as_rows is None:
        if by == "row":
            raise InputError("The pairs must be row numbers, such as [(0, 5), (2, 3)].")
        return rows_of(pairs, graph)
    as_labels = None
    if by is None and not graph.labels_are_rows:
        with suppress(InputError):
            as_labels = rows_of(pairs, graph)
    if len(outside := as_rows[((as_rows < 0) | (as_rows >= graph.num_nodes)).any(axis=1)]):
        if as_labels is not None:
            return as_labels
        pair, last = tuple(outside[0].tolist()), graph.num_nodes - 1
        raise InputError(f"The pair {pair} is outside the rows 0 to {last:,}.")
    if as_labels is not None and not np.array_equal(as_rows, as_labels):
        raise InputError(
            "The pairs may be row numbers or labels, and those are different nodes. Pass ",
            *(Fix(by="label"), " or ", Fix(by="row"), "."),
        )
    return as_rows


def _whole_numbers(pairs: Any) -> IntArray | None:
    """Flags, queries and files give numbers as text."""
    if pairs.dtype.kind in "iu" or all(
        str(end).removeprefix("-").isdecimal() for end in pairs.flat
    ):
        with suppress(OverflowError):
            return np.asarray(pairs.astype(np.int64))
    return None

"""Choose which columns of a table hold the nodes and the weights."""

from collections.abc import Sequence
from reprlib import repr as brief

from sme.errors import InputError
from sme.graphs.options import GraphOptions
from sme.graphs.read.tables.words import WEIGHTS, Row, named_ends, position


def choose_columns(
    place: str, row: Row, usable: Sequence[int], options: GraphOptions, is_header: bool = True
) -> tuple[tuple[int, int], int | None]:
    """Return the columns of the two ends and of the weight: as chosen, as named, or in order.

    `row` is the table's first, and `usable` lists the columns that may hold nodes, the best first.
    """
    header = row if is_header else []

    def chosen(option: str) -> int | None:
        if (value := getattr(options, option)) is None:
            return None
        if (column := position(value, header)) is not None:
            return column
        if value in map(str, range(1, len(row) + 1)):
            return int(value) - 1
        names = f"one of {[*header]}, or " if header else ""
        raise InputError(
            f"{place}: {option}={value!r} is not a column. "
            f"Give {names}a number from 1 to {len(row)}."
        )

    source, target, weight = map(chosen, ("source", "target", "weight"))
    named = (position(word, header) for word in WEIGHTS)
    weights = (column for column in named if column not in (None, source, target))
    weight = next(weights, None) if weight is None else weight
    named_source, named_target = named_ends(header) or (None, None)
    taken = {None, source, target, weight}
    order = (named_source, named_target) if source is None else (named_target, named_source)
    free = [column for column in dict.fromkeys([*order, *usable]) if column not in taken]
    ends = [end if end is not None or not free else free.pop(0) for end in (source, target)]
    if ends[0] is None or ends[1] is None:
        raise InputError(
            f"{place}: {brief([*row])} does not have two columns of nodes. In text, separate "
            "them with spaces, tabs, commas or semicolons, and start titles with #."
        )
    if ends[0] == ends[1]:
        raise InputError(f"{place}: source= and target= are the same column. Choose two.")
    if weight is None and not is_header:
        weight = next((i for i in usable if i > ends[0] and i > ends[1]), None)
    return (ends[0], ends[1]), weight


def direction_column(header: Row) -> int | None:
    """Gephi writes Directed or Undirected in a column Type."""
    return position("type", header)

"""Choose which columns of a table hold the nodes and the weights."""

from reprlib import repr as brief
from typing import Any, NamedTuple

from sme.errors import Fix, InputError, Setting
from sme.graphs.options import GraphOptions
from sme.graphs.read.tables.ends import doubt_ends
from sme.graphs.read.tables.sample import Doubt, Sample, counts
from sme.graphs.read.tables.words import ROW_NUMBERS, WEIGHTS, is_word, named_ends, plain, position

CYTOSCAPE = {"suid", "sharedname", "interaction"}  # its edge table names edges "a (pp) b"


class Columns(NamedTuple):
    source: int
    target: int  # the same, if one column names both nodes
    weight: int | None
    direction: int | None  # Gephi's Type, or a column of arrows
    doubts: tuple[Doubt, ...] = ()

    def notes(self, sample: Sample) -> dict[str, Any]:
        """What a graph reports of its table."""
        return {
            "source": sample.name(self.source),
            "target": sample.name(self.target),
            "weight": None if self.weight is None else sample.name(self.weight),
            "header": bool(sample.header),
            "columns": tuple(map(sample.name, range(len(sample.first)))),
        }


def choose_columns(sample: Sample, options: GraphOptions, is_spaced: bool = False) -> Columns:
    """Take the columns as chosen, as named, or in order."""
    header, usable = sample.header, _without_row_numbers(sample, options)
    source, target, weight = (_chosen(sample, options, x) for x in ("source", "target", "weight"))
    if weight is None:
        named = (position(word, header) for word in WEIGHTS)
        weight = next((i for i in named if i not in (None, source, target)), None)
    direction = position("type" if header else "->", sample.first)
    is_told = source is not None or target is not None or named_ends(header)
    if not is_told and set(map(plain, header)) >= CYTOSCAPE:
        both = [*map(plain, header)].index("sharedname")
        return Columns(both, both, weight, direction)

    order = (named_ends(header) or ())[:: 1 if source is None else -1]
    free = [i for i in dict.fromkeys([*order, *usable]) if i not in (source, target, weight)]
    source, target = (free.pop(0) if end is None and free else end for end in (source, target))
    if source is None or target is None:
        raise InputError(
            f"{sample.place}: {brief([*sample.first])} does not have two columns of nodes. In "
            "text, separate them with spaces, tabs, commas or semicolons, and start titles with #."
        )
    if source == target:
        same = Setting(source=..., target=...)
        raise InputError(f"{sample.place}: ", same, " are the same column. Choose two.")
    is_list = options.format == "edgelist"
    doubts = () if is_told else (*doubt_ends(sample, [source, target, *free], is_spaced, is_list),)
    if weight is None and not header:
        weight = next((i for i in usable if i > source and i > target), None)
    return Columns(source, target, weight, direction, doubts)


def _chosen(sample: Sample, options: GraphOptions, option: str) -> int | None:
    if (value := getattr(options, option)) is None:
        return None
    if (column := position(value, sample.header)) is not None:
        return column
    if value in map(str, range(1, len(sample.first) + 1)):
        return int(value) - 1
    names = f"one of {[*sample.header][:50]}, or " if sample.header else ""
    raise InputError(
        *(f"{sample.place}: ", Setting(**{option: value}), " is not a column. "),
        f"Give {names}a number from 1 to {len(sample.first)}.",
        fixes=[Fix(**{option: ...})],
    )


def _without_row_numbers(sample: Sample, options: GraphOptions) -> list[int]:
    usable = sample.filled()
    if len(usable) < 3 or (not sample.header and (options.source or options.target)):
        return usable
    first, second, third = usable[:3]
    shared = sample.values(second) & sample.values(third)
    are_nodes = any(map(is_word, shared)) or (sample.header and shared)
    is_index = sample.header and sample.header[first] in ROW_NUMBERS
    return usable[1:] if is_index or (are_nodes and counts(sample.cells(first))) else usable

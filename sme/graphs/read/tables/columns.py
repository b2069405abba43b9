"""Choose which columns of a table hold the nodes and the weights, or ask."""

import re
from itertools import combinations, pairwise
from reprlib import repr as brief
from typing import Any, NamedTuple

import numpy as np

from sme.errors import Fix, InputError, Part, Setting
from sme.graphs.edges import Edges
from sme.graphs.options import GraphOptions
from sme.graphs.read.tables.headers import FEW
from sme.graphs.read.tables.sample import Doubt, Sample, counts
from sme.graphs.read.tables.words import WEIGHTS, is_number, is_word, named_ends, plain, position

ROW_NUMBERS = {"", "Unnamed: 0", "__index_level_0__"}  # what pandas calls a saved index
CYTOSCAPE = {"suid", "sharedname", "interaction"}  # its edge table names edges "a (pp) b"
MEASUREMENT = re.compile(r"[+-]?\d*[.,]\d*[1-9]\d*([eE].*)?$|\d+[-/.]\d+[-/.]\d+")  # or a date
MAX_KINDS = 50  # more words than this in a column are names, not kinds of edges
BY_CHANCE = 0.2  # unrelated columns may share this much of their values
ALIKE = 0.75  # the two columns of a path or a ring share more than this
NAME_THEM = Fix(source=..., target=...)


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
    direction = position("type", header) if header else _arrows(sample)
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
    doubts = () if is_told else _doubts(sample, source, target, free, is_spaced)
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


def _arrows(sample: Sample) -> int | None:
    return next((i for i, cell in enumerate(sample.first) if cell in ("->", "--")), None)


def _without_row_numbers(sample: Sample, options: GraphOptions) -> list[int]:
    usable = sample.filled()
    if len(usable) < 3 or (not sample.header and (options.source or options.target)):
        return usable
    first, second, third = usable[:3]
    shared = sample.values(second) & sample.values(third)
    are_nodes = any(map(is_word, shared)) or (sample.header and shared)
    is_index = sample.header and sample.header[first] in ROW_NUMBERS
    return usable[1:] if is_index or (are_nodes and counts(sample.cells(first))) else usable


def _doubts(
    sample: Sample, source: int, target: int, rest: list[int], is_spaced: bool
) -> tuple[Doubt, ...]:
    """Check two columns that were taken only because they come first."""
    names = [plain(sample.name(end)) for end in (source, target)]
    if names in (["id", "label"], ["id", "name"]):
        raise InputError(
            f"{sample.place}: the columns {sample.name(source)!r} and {sample.name(target)!r} "
            "describe nodes, not edges. Use the table of edges, or name two columns with ",
            *(NAME_THEM, "."),
        )
    if rest and _numbers_edges(sample, source, target, rest[0]):
        raise _question(sample, [(target, rest[0])])
    if is_spaced and rest and not sample.header and _may_be_one_name(sample, source, target, rest):
        question = InputError(
            f"{sample.place}: {' '.join(sample.first[: target + 1])[:80]!r} may be two nodes or "
            "one name with a space. Separate the nodes with tabs or commas, or quote their names. "
            "If they are two nodes, name their columns with ",
            *(NAME_THEM, "."),
        )
        return (Doubt(_share_few, question),)
    are_values = any(sample.holds(end, MEASUREMENT.match) for end in (source, target))
    if (are_values and len(sample.first) > 2) or any(
        _may_hold_nodes(sample, column, source, target) for column in rest
    ):
        pairs = combinations([source, target, *rest][:MAX_KINDS], 2)
        return (Doubt(_share_few, _question(sample, [x for x in pairs if _link(sample, *x)])),)
    return ()


def _numbers_edges(sample: Sample, first: int, second: int, third: int) -> bool:
    """Whether the first column tells the rows apart, and the next two look more like nodes."""
    ids, left, right = (sample.values(column) for column in (first, second, third))
    if not len(ids) == len(sample.rows) > FEW or not all(map(str.isdecimal, ids | left | right)):
        return False
    rises = all(int(a[:99]) < int(b[:99]) for a, b in pairwise(sample.cells(first)))
    is_varied = len(right) > max(len(left) / 2, FEW)
    own, other = len(ids & left) / len(ids | left), len(left & right) / len(left | right)
    return other > own + BY_CHANCE or (rises and is_varied and own < ALIKE)


def _may_be_one_name(sample: Sample, source: int, target: int, rest: list[int]) -> bool:
    halves = sample.values(source) | sample.values(target)
    are_letters = all(len(half) > 1 and re.fullmatch(r"[^\d\s_]+", half) for half in halves)
    is_weight = len(sample.rows) == 1 or sample.holds(rest[0], MEASUREMENT.match)
    return are_letters and not (is_weight and sample.holds(rest[0], is_number))


def _may_hold_nodes(sample: Sample, column: int, source: int, target: int) -> bool:
    """Whether a column has more than a few kinds of words, or ids as in `12 likes 34`."""
    if len(sample.values(column)) <= min(len(sample.values(target)) / 2, MAX_KINDS):
        return False
    is_triple = sample.holds(target, is_word) and sample.holds(source, str.isdecimal)
    return sample.holds(column, is_word) or (is_triple and sample.holds(column, str.isdecimal))


def _link(sample: Sample, first: int, second: int) -> bool:
    """Whether two columns of many words share some, and leave none out."""
    left, right = sample.values(first), sample.values(second)
    has_gaps = not all(map(is_word, left | right))
    return bool(left & right) and not has_gaps and 2 * len(left | right) > len(sample.values(0))


def _share_few(edges: Edges) -> bool:
    is_end = np.zeros((2, len(edges.nodes)), dtype=bool)
    is_end[0, edges.ends[:, 0]] = is_end[1, edges.ends[:, 1]] = True
    return bool(is_end.all(axis=0).sum() < BY_CHANCE * is_end.sum(axis=1).min())


def _question(sample: Sample, likely: list[tuple[int, int]]) -> InputError:
    """A pair of columns is suggested only if no other is as likely."""
    hint: tuple[Part, ...] = ()
    if len(likely) == 1:
        source, target = map(sample.name, likely[0])
        hint = ", such as ", Fix(source=source, target=target)
    return InputError(
        f"{sample.place}: the table does not show which of the columns "
        f"{[cell[:40] for cell in sample.first[:20]]} hold the nodes. Name or number them with ",
        *(NAME_THEM, *hint, "."),
    )

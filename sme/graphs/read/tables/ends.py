"""Ask about two columns that were taken for the nodes only because they come first."""

import re
from collections.abc import Iterator
from itertools import combinations, pairwise

import numpy as np

from sme.errors import Fix, InputError, Part
from sme.graphs.edges import Edges
from sme.graphs.read.tables.sample import FEW, WIDE, Doubt, Sample, counts
from sme.graphs.read.tables.words import ROW_NUMBERS, is_number, is_word, plain

MEASUREMENT = re.compile(r"[+-]?\d*[.,]\d*[1-9]\d*([eE].*)?$|\d+[-/.]\d+[-/.]\d+")  # or a date
MAX_KINDS = 50  # more words than this in a column are names, not kinds of edges
BY_CHANCE = 0.2  # unrelated columns may share this much of their values
ALIKE = 0.75  # the two columns of a path or a ring share more than this
WHICH = "the table does not show which of the columns {} hold the nodes. Name or number them with "
HALVES = (
    "{} may start with two nodes or one name with a space. Separate the nodes with tabs or commas, "
    "or quote their names. If they are two nodes, number their columns with "
)
OF_NODES = "the columns {} describe nodes. Use the table of edges, or name two columns with "


def doubt_ends(
    sample: Sample, columns: list[int], is_spaced: bool, is_list: bool
) -> Iterator[Doubt]:
    """`columns` are those that may hold nodes, with the two that were taken in front."""
    source, target, *rest = columns
    if [plain(sample.name(end)) for end in (source, target)] in (["id", "label"], ["id", "name"]):
        raise _question(sample, OF_NODES, [])
    is_wide = sum(sample.holds(column, is_number) for column in columns[: WIDE + 1]) >= WIDE
    if (is_wide and not is_list) or (rest and _numbers_edges(sample, source, target, rest[0])):
        raise _question(sample, WHICH, columns)
    if source == 1 and _may_count_nodes(sample, target):
        raise _question(sample, WHICH, columns)
    if rest and is_spaced and not sample.header and _are_halves(sample, source, target, rest[0]):
        yield Doubt(_share_few, _question(sample, HALVES, columns))
    are_values = any(sample.holds(end, MEASUREMENT.match) for end in (source, target))
    is_triple = sample.holds(source, str.isdecimal) and sample.holds(target, is_word)
    kinds = min(len(sample.values(target)) / 2, MAX_KINDS)
    if (are_values and len(sample.first) > 2) or any(
        sample.holds(column, is_word) or (is_triple and sample.holds(column, str.isdecimal))
        for column in rest
        if len(sample.values(column)) > kinds
    ):
        yield Doubt(_share_few, _question(sample, WHICH, columns))


def _numbers_edges(sample: Sample, first: int, second: int, third: int) -> bool:
    """Whether the first column tells the rows apart, and the next two look more like nodes."""
    ids, left, right = (sample.values(column) for column in (first, second, third))
    if not len(ids) == len(sample.rows) > FEW or not all(map(str.isdecimal, ids | left | right)):
        return False
    rises = all(int(a[:99]) < int(b[:99]) for a, b in pairwise(sample.cells(first)))
    is_varied = len(right) > max(len(left) / 2, FEW)
    own, other = len(ids & left) / len(ids | left), len(left & right) / len(left | right)
    return other > own + BY_CHANCE or (rises and is_varied and own < ALIKE)


def _may_count_nodes(sample: Sample, target: int) -> bool:
    """Whether what was skipped as row numbers may be nodes, as in `id,parent,depth`."""
    is_few = target > 2 or 2 * len(sample.values(target)) <= len(sample.values(1))
    is_named = sample.first[0] not in ROW_NUMBERS and counts(sample.cells(0))
    return is_few and is_named and sample.holds(1, str.isdecimal)


def _are_halves(sample: Sample, first: int, second: int, third: int) -> bool:
    halves = sample.values(first) | sample.values(second)
    are_letters = all(re.fullmatch(r"[^\d\s_]{2,}", half) for half in halves)
    return are_letters and not sample.holds(
        third, is_number if len(sample.rows) == 1 else MEASUREMENT.match
    )


def _share_few(edges: Edges) -> bool:
    is_end = np.zeros((2, len(edges.nodes)), dtype=bool)
    is_end[0, edges.ends[:, 0]] = is_end[1, edges.ends[:, 1]] = True
    return bool(is_end.all(axis=0).sum() < BY_CHANCE * is_end.sum(axis=1).min())


def _question(sample: Sample, text: str, columns: list[int]) -> InputError:
    """Two columns are suggested if they alone hold nothing but words, many, and share some."""
    words = {i: cells for i in columns[:MAX_KINDS] if all(map(is_word, cells := sample.values(i)))}
    likely = [
        Fix(source=sample.name(i), target=sample.name(j))
        for i, j in combinations(words, 2)
        if words[i] & words[j] and 2 * len(words[i] | words[j]) > len(sample.values(columns[0]))
    ]
    hint: tuple[Part, ...] = (", such as ", *likely) if len(likely) == 1 else ()
    cause = text.format([cell[:40] for cell in sample.first[:20]])
    return InputError(f"{sample.place}: {cause}", Fix(source=..., target=...), *hint, ".")

"""Tell a header from an edge, by its words and by how it differs from the rows below."""

import re
from collections.abc import Sequence

from sme.graphs.table import NUMBER

Row = Sequence[str]

_NOUN = (
    "(?:(?:node|vertex|id|name|label|index|user|person|people|friend|actor|author|character|gene"
    "|protein|interactor|item|page|paper|city|airport|station|word|member|col|column|numeric)s?)"
)
SOURCE = re.compile(f"{_NOUN}*(source|src|from|origin|start|sender){_NOUN}*|{_NOUN}+[1a]{_NOUN}*")
TARGET = re.compile(
    f"{_NOUN}*(target|tgt|dst|dest|destination|to|end|receiver|recipient){_NOUN}*"
    f"|{_NOUN}+[2b]{_NOUN}*"
)
# Words that head a column of nodes without saying which end it is.
EITHER = re.compile(
    f"{_NOUN}+|parent|child|follower|followee|followed|following|citing|cited|neighbou?r|ego|alter"
)
WEIGHTS = ("weight", "weights", "edgeweight", "combinedscore", "value", "score", "count", "w")
FEW_ROWS = 3  # fewer rows than this may all be numbers by chance
NO_VALUE = {"", "na", "nan", "null", "none", "inf", "infinity"}  # cells of data, never headings


def plain(name: str) -> str:
    """Drop case, punctuation and a unit in brackets: " Weight (kg)" is "weight"."""
    return re.sub(r"\s*\(.*\)$|[\W_]", "", name[:100].casefold())


def is_number(cell: str) -> bool:
    return re.fullmatch(NUMBER, cell[:100]) is not None


def find(pattern: re.Pattern[str], row: Row) -> int | None:
    return next((i for i, name in enumerate(row) if pattern.fullmatch(plain(name))), None)


def named_ends(row: Row) -> tuple[int, int] | None:
    """Find the columns whose names say that they are the source and the target."""
    names = [plain(name) for name in row]
    if "source" in names and "target" in names:
        return names.index("source"), names.index("target")
    source, target = find(SOURCE, row), find(TARGET, row)
    return None if source is None or target is None else (source, target)


def is_header(row: Row, below: Sequence[Row]) -> bool:
    if len(row) < 2:
        return False
    if len(row) > 2 and not row[0] and below and below[0][0] in ("0", "1"):
        return True  # pandas and R leave the name of their row numbers empty
    ends = named_ends(row)
    columns = ends or (0, 1)
    names = [row[column] for column in columns]
    nodes = {other[i] for other in below if other != row for i in columns if i < len(other)}
    if any(is_number(name) or name in nodes or name.casefold() in NO_VALUE for name in names):
        return False
    # Among nodes, a few numbers below a word prove little.
    telling = range(0 if len(below) >= FEW_ROWS else 2, len(row))
    if any(_heads_numbers(row, below, column) for column in telling):
        return True
    if nodes and all(is_number(node) for node in nodes if node):
        return True
    if any(map(is_number, row)):
        return False
    # "node1 node2" above "node3 node4" is an edge.
    stems = {name.rstrip("0123456789") for name in names}
    if any(node.rstrip("0123456789") in stems for node in nodes):
        return False
    return ends is not None or all(EITHER.fullmatch(plain(name)) for name in names)


def _heads_numbers(row: Row, below: Sequence[Row], column: int) -> bool:
    name = row[column]
    if not name[:1].isalpha() or plain(name) in NO_VALUE:
        return False
    cells = [other[column] for other in below if column < len(other)]
    numbers = sum(map(is_number, cells))
    return numbers > len(cells) / 2 and (column >= 2 or numbers == len(cells))

"""The words with which people name the columns of edges, and the kinds of cells below them."""

import re
from collections.abc import Sequence

Row = Sequence[str]

_NOUN = (
    "(?:(?:node|vertex|id|name|label|index|user|person|people|friend|actor|author|character|gene"
    "|protein|interactor|item|page|paper|city|airport|station|word|member|col|column|numeric"
    "|endnode|participant|symbol|disease|drug|compound|movie|film|product)s?)"
)
SOURCE = re.compile(f"{_NOUN}*(source|src|from|origin|start|sender){_NOUN}*|{_NOUN}+[1a]{_NOUN}*")
TARGET = re.compile(
    f"{_NOUN}*(target|tgt|dst|dest|destination|to|end|receiver|recipient){_NOUN}*"
    f"|{_NOUN}+[2b]{_NOUN}*"
)
# Words that head a column of nodes without saying which end it is.
EITHER = re.compile(
    f"{_NOUN}+|parent|child|follower|followee|followed|following|citing|cited|neighbou?r|ego|alter"
    r"|(v|x|var|col|column)[012]"  # what R, MATLAB, Excel and polars call unnamed columns
)
WEIGHTS = ("weight", "weights", "edgeweight", "combinedscore", "value", "score", "count", "w")
ROW_NUMBERS = {"", "Unnamed: 0", "__index_level_0__"}  # what pandas calls a saved index
NO_VALUE = {"", "na", "nan", "null", "none", "inf", "infinity", "unknown", "missing"}
NO_BREAK_SPACE = "\xa0"  # in a name, a space
NUMBER = r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?"


def plain(name: str) -> str:
    """Drop case, punctuation and a unit in brackets: " Weight (kg)" is "weight"."""
    return re.sub(r"\s*\(.*\)$|[\W_]", "", name[:100].casefold())


def is_number(cell: str) -> bool:
    return re.fullmatch(NUMBER, cell[:100]) is not None


def is_word(cell: str) -> bool:
    """Whether a cell could be a name: neither a number, a date, nor a stand-in for a value."""
    word = plain(cell)
    return word[:1].isalpha() and word not in NO_VALUE


def named_ends(row: Row) -> tuple[int, int] | None:
    """Find the columns whose names say that they are the source and the target."""
    names = [plain(name) for name in row]
    if "source" in names and "target" in names:
        return names.index("source"), names.index("target")
    source, target = _find(SOURCE, names), _find(TARGET, names)
    if source is None or target is None:
        return None
    counts_from_zero = "1" in names[source] and names[source].replace("1", "0") in names
    return None if counts_from_zero else (source, target)  # as polars names its columns


def position(name: str, header: Row) -> int | None:
    for spell in str, str.casefold, plain:
        if spell(name) and spell(name) in (names := [*map(spell, header)]):
            return names.index(spell(name))
    return None


def _find(pattern: re.Pattern[str], names: Row) -> int | None:
    return next((column for column, name in enumerate(names) if pattern.fullmatch(name)), None)

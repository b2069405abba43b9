"""Find what separates a table's cells."""

import re

from sme.graphs.read.cells import WHITESPACE
from sme.graphs.read.tables.words import is_number

DECLARATION = re.compile(r"sep=([\t;,|])")  # Excel's, on the first line
DECIMAL_COMMA = re.compile(r"[^\s,]+\s+[^\s,]+\s+\S*\d,\d")  # in a third column


def find_separator(lines: list[str]) -> str:
    if declared := DECLARATION.fullmatch(lines[0]):
        return declared[1]
    lines = [re.sub(r'"[^"]*"', "x", line).strip().removesuffix(";") for line in lines]
    found = {separator: [line for line in lines if separator in line] for separator in "\t;,"}
    for separator, having in sorted(found.items(), key=lambda item: -len(item[1])):
        is_decimal = all(map(DECIMAL_COMMA.match, having))
        is_space = separator == "\t" and _mixes_with_spaces(having)
        if 2 * len(having) >= len(lines) and not (is_space or (separator == "," and is_decimal)):
            return separator
    return WHITESPACE


def _mixes_with_spaces(lines: list[str]) -> bool:
    """Whether lines have as many words each, and either only numbers or different many tabs."""
    rows = [line.partition(" #")[0].split() for line in lines]
    are_numbers = all(is_number(cell) for row in rows for cell in row)
    tabs = {line.count("\t") for line in lines}
    return len(set(map(len, rows))) == 1 and (are_numbers or len(tabs) > 1)

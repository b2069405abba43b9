"""Find what separates the cells of an edge list."""

import re

from sme.graphs.read.cells import WHITESPACE
from sme.graphs.read.tables.headers import is_header, is_number


def find_separator(lines: list[str]) -> str:
    lines = [re.sub(r'"[^"]*"', "x", line).strip() for line in lines]
    found = {separator: [line for line in lines if separator in line] for separator in "\t;,"}
    for separator, split_lines in sorted(found.items(), key=lambda item: -len(item[1])):
        if 2 * len(split_lines) >= len(lines) and not _is_incidental(separator, split_lines, lines):
            return separator
    return WHITESPACE


def _is_incidental(separator: str, split_lines: list[str], lines: list[str]) -> bool:
    """Tell whether lines with this character are nevertheless separated by whitespace."""
    if separator != "\t":  # such as a decimal comma in the third column
        pattern = re.compile(rf"[^\s{separator}]+\s+[^\s{separator}]+\s+\S*\d[{separator}]\d")
        return all(map(pattern.match, split_lines))
    first, *below = (line.split("\t") for line in split_lines)
    if split_lines[0] != lines[0] and is_header(first, below):  # under a title
        return False
    lines = [line.partition(" #")[0] for line in lines]
    if len({len(line.split()) for line in lines}) > 1:
        return False
    only_numbers = all(is_number(cell) for line in lines for cell in line.split())
    return only_numbers or len({line.count("\t") for line in lines}) > 1

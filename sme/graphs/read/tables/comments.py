"""What an edge list's comments declare, and when a line may be an edge and no comment."""

import re

from sme.errors import InputError
from sme.graphs.labels import Labels
from sme.graphs.read.cells import WHITESPACE, matches
from sme.graphs.read.tables.layout import Layout
from sme.graphs.read.text import COMMENT_MARKS, Lines

DIRECTED = re.compile(r"[#%]\s*(asym|directed)\b", re.IGNORECASE)  # KONECT and SNAP
BIPARTITE = re.compile(r"%\s*bip(artite)?\b")
HASHTAGS = r"#\w+[\s,;|]+#\w.*"
JOINED = r"[#%][^\s#%][^\s,;|]*[\s,;|]+\S.*"  # as a name with the mark in front would be written


def check_block(lines: Lines, layout: Layout) -> str | None:
    """Refuse a comment that looks like an edge. Return the place of one that could be an edge."""
    if not any(map(lines.has, COMMENT_MARKS)):
        return None
    separator = layout.separator
    pattern = HASHTAGS if separator == WHITESPACE else rf"[#%]\pL[^ {separator}]*[{separator}].*"
    if (unclear := matches(lines.text, pattern)).any():
        raise _comment_or_name(lines.place(int(unclear.argmax())))
    return (
        lines.place(int(joined.argmax())) if (joined := matches(lines.text, JOINED)).any() else None
    )


def check_top(name: str, comments: list[str], layout: Layout | None) -> str | None:
    """Do the same for the comments above the data, unless a header follows or is among them."""
    if any(re.match(HASHTAGS, comment) for comment in comments):
        raise _comment_or_name(name)
    is_first = layout is not None and not layout.header
    return name if is_first and any(re.match(JOINED, comment) for comment in comments) else None


def check_names(places: list[str | None], nodes: Labels) -> None:
    """Where names start with a mark, a comment that could be an edge probably is one."""
    place = next(filter(None, places), None)
    if place and any(node.startswith(COMMENT_MARKS) for node in nodes.tolist()):
        raise _comment_or_name(place)


def _comment_or_name(place: str) -> InputError:
    return InputError(
        f"{place}: a line starts with a # or % that may be a comment or part of a name. "
        "Put a space after the mark of a comment, and quotes around such names."
    )

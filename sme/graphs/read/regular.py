"""Split a block whose rows are all alike with `pyarrow.csv`.

That is two to twenty times as fast as `cells.split` on narrow tables, and slower on wide ones. It
knows no comments, runs of spaces or rows of different widths, and counts no lines.
"""

import re

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from sme.graphs.arrow import Strings
from sme.graphs.read.cells import WHITESPACE, may_have_spaces
from sme.graphs.read.text import Block

COMMENT = re.compile(rb"\n[ \t]*[#%]")


def split_regular(
    block: Block, separator: str, width: int, wanted: list[int]
) -> dict[int, Strings] | None:
    """The wanted columns, with a cell for each line, or None if the block is not regular."""
    content, has_quotes = block.content, b'"' in block.content
    if separator == WHITESPACE:
        separator = "\t" if b"\t" in content else " "
        if b"#" in content or (separator == "\t" and b" " in content):
            return None
    if (b"#" in content or b"%" in content) and COMMENT.search(b"\n" + content):
        return None
    if has_quotes and content.count(b'"') % 2:
        return None
    try:
        table = csv.read_csv(
            pa.BufferReader(content),
            csv.ReadOptions(
                column_names=[*map(str, range(width))],
                use_threads=False,
                block_size=len(content) + 1,
            ),
            csv.ParseOptions(delimiter=separator),
            csv.ConvertOptions(
                column_types=dict.fromkeys(map(str, wanted), pa.string()),
                include_columns=[*map(str, wanted)],
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    if len(table) != len(block.numbers):
        return None
    written = {column: table[str(column)].combine_chunks() for column in wanted}
    if not may_have_spaces(content, separator):
        return written
    cells = {column: pc.utf8_trim_whitespace(written[column]) for column in wanted}
    # Spaces within quotes belong to a name, and pyarrow does not say which cells had them.
    return None if has_quotes and cells != written else cells

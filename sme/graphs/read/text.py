"""Text as blocks of numbered lines, so that a file of any length needs little memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from sme.errors import LimitError
from sme.graphs.arrow import Strings, one_string, take, to_numpy
from sme.graphs.labels import Indices
from sme.graphs.limits import MAX_LINE
from sme.graphs.read.decoding import as_utf8, count_newlines
from sme.graphs.read.streams import Source

MAX_CELL_LINES = 100  # how far before a block's end to look for the opening of a quote
COMMENT_MARKS = "#%"


@dataclass(frozen=True)
class Lines:
    """Some lines of the file `name`, with their numbers from 1."""

    name: str
    text: Strings
    numbers: Indices

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[tuple[int, str]]:
        return zip(self.numbers.tolist(), self.text.to_pylist(), strict=True)

    def __getitem__(self, part: slice) -> "Lines":
        return Lines(self.name, self.text[part], self.numbers[part])

    def place(self, index: int) -> str:
        return f"{self.name}, line {self.numbers[index]}"

    def select(self, chosen: NDArray[np.bool_]) -> "Lines":
        if chosen.all():
            return self
        return Lines(self.name, take(self.text, np.flatnonzero(chosen)), self.numbers[chosen])

    @cached_property
    def content(self) -> bytes:
        """The bytes of all the lines, and perhaps of others."""
        return bytes(self.text.buffers()[2])

    def has(self, character: str) -> bool:
        """Rule a character out at the speed of memory, ahead of slower work that it calls for."""
        return character.encode() in self.content

    def are_data(self, marks: str = COMMENT_MARKS) -> NDArray[np.bool_]:
        """Tell which lines are neither blank nor comments."""
        text = pc.ascii_ltrim_whitespace(self.text)
        chosen: NDArray[np.bool_] = to_numpy(pc.binary_length(text)) > 0
        for mark in filter(self.has, marks):
            chosen &= ~to_numpy(pc.starts_with(text, mark))
        return chosen


@dataclass(frozen=True)
class Block:
    """Whole lines of the file `name` in UTF-8, not yet split."""

    name: str
    content: bytes
    numbers: range

    def lines(self) -> Lines:
        text = pc.split_pattern(one_string(self.content), "\n").values
        return Lines(self.name, text, np.arange(self.numbers.start, self.numbers.stop))


def read_lines(
    source: Source, encoding: str, marks: str = COMMENT_MARKS
) -> tuple[list[str], Iterator[Lines]]:
    """Return the comments at the top of a file, and its lines from the first one of data on."""
    comments, blocks = skip_comments(read_blocks(source, encoding), marks)
    return comments, map(Block.lines, blocks)


def skip_comments(
    blocks: Iterator[Block], marks: str = COMMENT_MARKS
) -> tuple[list[str], Iterator[Block]]:
    comments: list[str] = []
    for block in blocks:
        lines = block.lines()
        are_data = lines.are_data(marks)
        start = int(are_data.argmax()) if are_data.any() else len(lines)
        if not comments:  # one block of them is plenty, and there may be no end to them
            comments = [line.strip() for _, line in lines[:start] if line.strip()]
        if start < len(lines):
            first = Block(block.name, block.content.split(b"\n", start)[-1], block.numbers[start:])
            return comments, chain([first], blocks)
    return comments, iter(())


def read_blocks(source: Source, encoding: str) -> Iterator[Block]:
    number = 1
    for content in _whole_rows(source, encoding):
        count = count_newlines(content) + 1
        yield Block(source.name, content, range(number, number + count))
        number += count


def _whole_rows(source: Source, encoding: str) -> Iterator[bytes]:
    """Cut the text at line ends, outside quotes where that can be told."""
    pieces = as_utf8(source, encoding)
    held = next(pieces)
    for piece in pieces:
        if (end := _last_row_end(held)) >= 0:
            yield held[:end]
        elif len(held) > MAX_LINE:
            raise LimitError(
                f"{source.name}: a line is longer than the limit of {MAX_LINE >> 20} MiB. "
                "Put each edge on a line of its own."
            )
        held = held[end + 1 :] + piece
    yield held.removesuffix(b"\n")


def _last_row_end(content: bytes) -> int:
    end = last = content.rfind(b"\n")
    quotes = content.count(b'"', 0, end) if b'"' in content else 0
    for _ in range(MAX_CELL_LINES):
        if quotes % 2 == 0 or end < 0:
            break
        end, later = content.rfind(b"\n", 0, end), end
        quotes -= content.count(b'"', end + 1, later)
    return end if quotes % 2 == 0 and end >= 0 else last

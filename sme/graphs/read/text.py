"""Text as blocks of numbered lines, so that a file of any length needs little memory."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any, cast

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from sme.errors import InputError, LimitError
from sme.graphs.arrow import Strings, one_string, take, to_numpy
from sme.graphs.labels import Indices
from sme.graphs.limits import MAX_LINE
from sme.graphs.read.decoding import cannot_decode, not_text
from sme.graphs.read.streams import Source

BLOCK = 2**20  # characters: the work on a block stays in the cache, and Python's share is small
MAX_CELL_LINES = 100  # how far past a block's end to look for a closing quote
COMMENT_MARKS = ("#", "%")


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

    def has(self, character: str) -> bool:
        """Rule a character out at the speed of memory, ahead of slower work that it calls for."""
        return character.encode() in self.text.buffers()[2].to_pybytes()

    def are_data(self) -> NDArray[np.bool_]:
        """Tell which lines are neither blank nor comments."""
        text = pc.ascii_ltrim_whitespace(self.text)
        chosen: NDArray[np.bool_] = to_numpy(pc.binary_length(text)) > 0
        for mark in filter(self.has, COMMENT_MARKS):
            chosen &= ~to_numpy(pc.starts_with(text, mark))
        return chosen


def read_lines(source: Source, encoding: str) -> tuple[list[str], Iterator[Lines]]:
    """Return the comments at the top of a file, and the blocks from its first line of data on."""
    comments: list[str] = []
    blocks = _blocks(source, encoding)
    for lines in blocks:
        are_data = lines.are_data()
        start = int(are_data.argmax()) if are_data.any() else len(lines)
        if not comments:  # one block of them is plenty, and there may be no end to them
            comments = [line.strip() for _, line in lines[:start] if line.strip()]
        if start < len(lines):
            return comments, chain([lines[start:]], blocks)
    return comments, iter(())


def _blocks(source: Source, encoding: str) -> Iterator[Lines]:
    number = 1
    for text in _decode(source, encoding):
        try:
            content = text.removeprefix("\ufeff").removesuffix("\n").encode()
        except UnicodeEncodeError as error:  # on the stand-in for a byte that did not decode
            line = number + error.object.count("\n", 0, error.start)
            raise not_text(source.name, line, encoding) from None
        if b"\0" in content:
            line = number + content.count(b"\n", 0, content.index(b"\0"))
            raise not_text(source.name, line, encoding, "a NUL byte shows that ")
        lines = pc.split_pattern(one_string(content), "\n").values
        yield Lines(source.name, lines, np.arange(number, number + len(lines)))
        number += len(lines)


def _decode(source: Source, encoding: str) -> Iterator[str]:
    """Cut the text into blocks of whole lines, with every kind of line end as a newline."""
    try:
        stream = io.TextIOWrapper(cast(Any, source), encoding, errors="surrogateescape")
        while text := stream.read(BLOCK):
            for _ in range(MAX_CELL_LINES):
                text += (rest := stream.readline(MAX_LINE))
                if len(rest) == MAX_LINE:
                    raise LimitError(
                        f"{source.name}: a line is longer than the limit of {MAX_LINE:,} "
                        "characters. Put each edge on a line of its own."
                    )
                if '"' not in text or text.count('"') % 2 == 0:
                    break
            yield text
    except InputError:
        raise
    except (LookupError, ValueError) as error:
        raise cannot_decode(source.name, error) from None

"""How results print, in a terminal and in a notebook."""

import html
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence


class Printable(ABC):
    """A result that has a description and a table."""

    @abstractmethod
    def describe(self) -> str:
        """What was read, and how accurate the result is."""

    @abstractmethod
    def table(self) -> str: ...

    def __repr__(self) -> str:
        return f"{self.describe()}\n{self.table()}"

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"


def align(rows: Sequence[Sequence[str]], text_column: int | None = None) -> str:
    """Line up the cells: numbers to the right, and one column of text to the left."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    line = "  ".join(
        f"{{:{'<' if i == text_column else '>'}{width}}}" for i, width in enumerate(widths)
    )
    return "\n".join(line.format(*row).rstrip() for row in rows)


def from_log(log_value: float) -> str:
    """The number with this logarithm, also past float64."""
    try:
        return f"{math.exp(log_value):.6g}"
    except OverflowError:
        exponent, fraction = divmod(log_value / math.log(10), 1)
        return f"{10**fraction:.6g}e+{exponent:.0f}"


def harmless(label: object) -> str:
    """Keep a label's control characters from acting on the terminal."""
    text = str(label)
    return text if text.isprintable() else repr(text)


def method(probes: int, device: str) -> str:
    return f"{probes:,} probes on {device}" if probes else "exact"


def square_table(names: Sequence[str], numbers: Iterable[Iterable[float]]) -> str:
    """A matrix whose rows are named and numbered, and whose columns are numbered alike."""
    header = ["", "", *(str(number + 1) for number in range(len(names)))]
    rows = zip(header[2:], names, numbers, strict=True)
    return align([header, *([k, name, *(f"{x:.4g}" for x in row)] for k, name, row in rows)], 1)

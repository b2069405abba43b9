"""Excel and OpenDocument workbooks. A sheet is read as its CSV would be, by the same rules."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any
from zipfile import ZipFile

from sme.errors import Fix, InputError
from sme.graphs.graph import Graph
from sme.graphs.limits import check_bytes, check_held
from sme.graphs.options import GraphOptions
from sme.graphs.read.streams import Source
from sme.graphs.read.tables import reader

try:
    from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum
except ImportError:
    raise InputError("Workbooks need Python 3.11 or later. Save the sheet as CSV.") from None

SHEET_NAMES = {"edge": "(?i)(?<!knowl)edge|link|matrix", "node": "(?i)node|vert"}


def read(source: Source, options: GraphOptions) -> Graph:
    text = as_text(source, options.sheet, "edge")
    return reader.read(text, replace(options, encoding="utf-8"))


def as_text(source: Source, asked: str | None, subject: str) -> Source:
    """The sheet of that name, or the only one with a table, or the one named for `subject`."""
    content = source.read()
    with _parsing(source.name):
        if content.startswith(b"PK"):
            unpacked = sum(member.file_size for member in ZipFile(io.BytesIO(content)).infolist())
            check_bytes(source.name, stored=len(content), unpacked=unpacked)
            check_held(source.name, unpacked)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        name = _choose(source.name, book, asked, subject)
        rows = _sheet(book, name).iter_rows(preserve_errors=True)
        text = io.TextIOWrapper(written := io.BytesIO(), "utf-8", newline="")
        writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
        for row in rows:
            writer.writerow(map(_cell, row))
            check_bytes(source.name, stored=len(content), unpacked=written.tell())
        text.detach().seek(0)
    return Source(written, f"{source.name}, sheet {name!r}")


@contextmanager
def _parsing(name: str) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic of the Rust library is no Exception
        raise InputError(
            f"{name}: cannot read the workbook ({error}). Save it again, or its sheet as CSV."
        ) from None


def _choose(origin: str, book: Any, asked: str | None, subject: str) -> str:
    if asked in book.sheet_names:
        return str(asked)
    names: list[str] = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    if asked is None:
        named = [name for name in names if re.search(SHEET_NAMES[subject], name)]
        if len(named) != 1 and len(names) > 1:
            named = [name for name in names if _sheet(book, name).width > 1]
        if len(names := named or names[:1]) == 1:
            return names[0]
    if subject == "node":
        raise InputError(
            f"{origin}: the nodes may be in any of the sheets {names[:20]}. Name theirs Nodes."
        )
    raise InputError(
        f"{origin}: choose one of the sheets {names[:20]} with ",
        *(Fix(sheet=...), "."),
        fixes=[Fix(sheet=name) for name in names[:5]],
    )


def _sheet(book: Any, name: str) -> Any:
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _cell(value: object) -> str | float:
    """A sheet holds whole numbers as floats, and shows no spaces around a text."""
    if isinstance(value, int | float):
        return int(value) if float(value).is_integer() and abs(value) < 2**53 else value
    return value.value if isinstance(value, CellError) else str(value).strip()

"""Turn a file's bytes into text."""

import io
import re
import sys
from collections.abc import Iterator
from html.entities import html5
from typing import Any

import numpy as np

from sme.errors import Fix, InputError
from sme.graphs.limits import SMALL_TEXT, check_bytes, check_held
from sme.graphs.read.streams import Source

PIECE = 2**20  # characters: the work on so many stays in the cache, and Python's share is small
ENTITY = re.compile(r"&(?:#([0-9]{1,7})|#[xX]([0-9a-fA-F]{1,6})|(\w{1,32}));")
SURROGATES = range(0xD800, 0xE000)  # halves of characters, which no encoder accepts


def decode(stream: Any, name: str, encoding: str, errors: str = "surrogateescape") -> Iterator[str]:
    """Pieces of text, without a byte-order mark, and with every kind of line end as a newline."""
    try:
        text = io.TextIOWrapper(stream, encoding, errors)
        yield text.read(PIECE).removeprefix("\ufeff")
        yield from iter(lambda: text.read(PIECE), "")
    except InputError:
        raise
    except (LookupError, ValueError) as error:
        raise not_text(f"{name}: cannot decode the text ({error})") from None


def as_utf8(source: Source, encoding: str) -> Iterator[bytes]:
    """The pieces of a file's text as UTF-8. A byte that is no text is refused with its line."""
    line = 1
    for text in decode(source, source.name, encoding):
        try:
            content, fault = text.encode(), text.find("\0")
        except UnicodeEncodeError as error:  # on the stand-in for a byte that did not decode
            fault = error.start
        if fault >= 0:
            line += text.count("\n", 0, fault)
            raise not_text(f"{source.name}, line {line}: this is not {encoding} text")
        line += count_newlines(content)
        yield content


def count_newlines(content: bytes) -> int:
    """Five times as fast as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(content, np.uint8) == ord("\n")))


def read_text(source: Source, encoding: str) -> str:
    """The whole text of a format that is parsed in Python."""
    content = bytearray()
    for piece in as_utf8(source, encoding):
        content += piece
        check_held(source.name, len(content))
        check_bytes(source.name, stored=source.stored, unpacked=len(content), small=SMALL_TEXT)
    return content.decode()


def not_text(cause: str) -> InputError:
    return InputError(
        f"{cause}. Save it as UTF-8, or name its encoding, such as ",
        *(Fix(encoding="cp1252"), " or ", Fix(encoding="utf-16"), "."),
    )


def unescape(text: str) -> str:
    """Replace entities such as &#34;. `html.unescape` would also change "R&regulation"."""
    return ENTITY.sub(_character, text) if "&" in text else text


def _character(entity: re.Match[str]) -> str:
    decimal, hexadecimal, name = entity.groups()
    if name:
        return html5.get(f"{name};", entity[0])
    code = int(decimal) if decimal else int(hexadecimal, 16)
    return chr(code) if code <= sys.maxunicode and code not in SURROGATES else entity[0]

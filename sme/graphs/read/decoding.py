"""Turn a file's bytes into text."""

import re
import sys
from html.entities import html5

from sme.errors import InputError
from sme.graphs.read.streams import Source

ENCODING_ADVICE = 'Save it as UTF-8, or name its encoding, such as encoding="cp1252" or "utf-16".'
ENTITY = re.compile(r"&(?:#([0-9]{1,7})|#[xX]([0-9a-fA-F]{1,6})|(\w{1,32}));")
SURROGATES = range(0xD800, 0xE000)  # halves of characters, which no encoder accepts


def read_text(source: Source, encoding: str) -> str:
    """The whole text, without a byte-order mark, and with every kind of line end as a newline."""
    text = decode(source.name, source.read(), encoding)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def decode(name: str, content: bytes, encoding: str, errors: str = "strict") -> str:
    try:
        return content.decode(encoding, errors).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        raise not_text(name, content.count(b"\n", 0, error.start) + 1, encoding) from None
    except (LookupError, ValueError) as error:
        raise cannot_decode(name, error) from None


def not_text(name: str, line: int, encoding: str, sign: str = "") -> InputError:
    return InputError(f"{name}, line {line}: {sign}this is not {encoding} text. {ENCODING_ADVICE}")


def cannot_decode(name: str, error: Exception) -> InputError:
    return InputError(f"{name}: cannot decode the text ({error}). {ENCODING_ADVICE}")


def unescape(text: str) -> str:
    """Replace entities such as &#34;. `html.unescape` would also change "R&regulation"."""
    return ENTITY.sub(_character, text) if "&" in text else text


def _character(entity: re.Match[str]) -> str:
    decimal, hexadecimal, name = entity.groups()
    if name:
        return html5.get(f"{name};", entity[0])
    code = int(decimal) if decimal else int(hexadecimal, 16)
    return chr(code) if code <= sys.maxunicode and code not in SURROGATES else entity[0]

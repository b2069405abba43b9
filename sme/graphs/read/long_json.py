"""Parse JSON of any length within a small multiple of its text.

As Python objects, JSON takes twenty times its size. So a long list is only checked, and parsed
again a batch at a time whenever it is gone through.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from sme.graphs.limits import check_depth, check_unlisted

SHORT = 2**22  # characters of a value that is parsed at once
BATCH = 2**18
SPACE = re.compile(r"[ \t\n\r]*")
_scan = json.JSONDecoder().raw_decode


class LongList:
    """`parts` are items, and slices of the text that hold several."""

    def __init__(self, text: str, parts: list[Any]) -> None:
        self._text, self._parts = text, parts

    def __iter__(self) -> Iterator[Any]:
        for part in self._parts:
            yield from json.loads(f"[{self._text[part]}]") if isinstance(part, slice) else [part]


def parse(name: str, text: str) -> Any:
    """Raises ValueError for what is not JSON."""
    if len(text) <= SHORT:
        return from_json(text.encode())
    parser = _Parser(name, text)
    value, end = parser.value(parser.skip(0), 0)
    if parser.skip(end) < len(text):
        raise json.JSONDecodeError("trailing characters", text, end)
    return value


class _Parser:
    def __init__(self, name: str, text: str) -> None:
        self._name, self._text, self._held = name, text, 0

    def skip(self, at: int) -> int:
        return SPACE.match(self._text, at).end()  # type: ignore[union-attr]

    def value(self, at: int, depth: int) -> tuple[Any, int]:
        """The value that starts at `at`, and its end."""
        if (end := self._end_if_short(at)) is not None:
            self._held += end - at
            check_unlisted(self._name, self._held)
            return from_json(self._text[at:end].encode()), end
        check_depth(self._name, depth)
        return (self._list if self._text[at] == "[" else self._object)(at, depth + 1)

    def _end_if_short(self, at: int) -> int | None:
        if not self._text.startswith(("[", "{"), at):
            return _scan(self._text, at)[1]
        for size in 2**8, 2**13, BATCH:
            with suppress(json.JSONDecodeError, RecursionError):
                return at + _scan(self._text[at : at + size])[1]
        return None

    def _object(self, at: int, depth: int) -> tuple[dict[str, Any], int]:
        members, mark = {}, ","
        while mark == ",":
            key, at = self.value(self.skip(at + 1), depth)
            if not isinstance(key, str):
                raise json.JSONDecodeError("expected a key", self._text, at)
            members[key], at = self.value(self.skip(self._expect(at, ":")[1] + 1), depth)
            mark, at = self._expect(at, ",}")
        return members, at + 1

    def _list(self, at: int, depth: int) -> tuple[LongList, int]:
        parts, mark = [], ","
        while mark == ",":
            start = self.skip(at + 1)
            part, at = self._batch(start) or self.value(start, depth)
            parts.append(part)
            mark, at = self._expect(at, ",]")
        return LongList(self._text, parts), at + 1

    def _batch(self, start: int) -> tuple[slice, int] | None:
        """As many short items as make a batch: up to a likely end of one, or else one by one."""
        text, stop = self._text, start + BATCH
        closing = {"[": "]", "{": "}"}.get(text[start : start + 1], "")
        end = text.rfind(f"{closing},", start, stop) + len(closing)
        with suppress(ValueError):
            if end > start and from_json(f"[{text[start:end]}]".encode()):
                return slice(start, end), end
        end = at = start
        while at < stop and (found := self._end_if_short(at)) is not None:
            end, at = found, self.skip(found)
            if not text.startswith(",", at):
                break
            at = self.skip(at + 1)
        return (slice(start, end), end) if from_json(f"[{text[start:end]}]".encode()) else None

    def _expect(self, at: int, marks: str) -> tuple[str, int]:
        at = self.skip(at)
        if not self._text.startswith(tuple(marks), at):
            raise json.JSONDecodeError(f"expected one of {marks}", self._text, at)
        return self._text[at], at

"""Bytes from any stream, seekable or not: decompressed, bounded, and with their start in view."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable
from typing import Any

from sme.errors import InputError
from sme.graphs.limits import check_bytes

HEAD_BYTES = 4096  # enough to see a format's signature behind a few lines of comments

COMPRESSIONS: dict[bytes, Callable[[Any], io.BufferedIOBase]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d(1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
COMPRESSED_SUFFIX = re.compile(r"\.(gz|bz2|xz)$")


class Source(io.RawIOBase):
    """A stream whose `head` can be looked at before it is read. Closing it closes nothing else."""

    def __init__(self, stream: Any, name: str, packed: "Source | None" = None) -> None:
        self.name = name
        self._stream = stream
        self._packed = packed or self
        self._count = 0
        self.head = b""
        while more := self._fetch(HEAD_BYTES - len(self.head)):  # a pipe may give less than asked
            self.head += more
        self._unread = io.BytesIO(self.head)

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1, /) -> bytes:
        if size < 0:
            return b"".join(iter(lambda: self.read(2**20), b""))
        return self._unread.read(size) or self._fetch(size)

    def _fetch(self, size: int) -> bytes:
        try:
            data: bytes = self._stream.read(size)
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise InputError(
                f"{self.name}: the file is damaged or cut short ({error}). Get a new copy."
            ) from None
        self._count += len(data)
        check_bytes(self.name, stored=self._packed._count, unpacked=self._count)
        return data


def unpack(stream: Any, name: str) -> Source:
    """Open a stream, through its decompressor if it has one."""
    source = Source(stream, name)
    for signature, decompress in COMPRESSIONS.items():
        if re.match(signature, source.head):
            return Source(decompress(source), name, packed=source)
    return source

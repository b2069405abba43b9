"""Bytes from any stream, seekable or not: decompressed, bounded, and with their start in view."""

import bz2
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable
from tarfile import TarError
from typing import Any
from zipfile import BadZipFile

from sme.errors import InputError
from sme.graphs.limits import check_bytes, check_held

HEAD_BYTES = 2**16  # enough to see a format's signature behind a licence, and how lines differ
DAMAGE = OSError, EOFError, zlib.error, lzma.LZMAError, BadZipFile, TarError


def _open_zstandard(stream: Any) -> Any:
    import pyarrow

    return pyarrow.CompressedInputStream(pyarrow.PythonFile(stream, "r"), "zstd")


COMPRESSIONS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d(1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"\x28\xb5\x2f\xfd": _open_zstandard,
}
COMPRESSED_SUFFIX = re.compile(r"\.(gz|bz2|xz|zst)$")


class Source(io.RawIOBase):
    """A stream whose `head` can be looked at before it is read. Closing it closes nothing else."""

    def __init__(self, stream: Any, name: str, packed: "Source | None" = None) -> None:
        self.name = name
        self._stream = stream
        self._packed = packed
        self._count = 0
        self.head = b""
        while more := self._fetch(HEAD_BYTES - len(self.head)):  # a pipe may give less than asked
            self.head += more
        self._unread = io.BytesIO(self.head)

    @property
    def packed(self) -> "Source":
        """The file as it is stored, against whose size the content is bounded."""
        return self._packed or self

    @property
    def stored(self) -> int:
        """The bytes read so far, before decompression."""
        return self.packed._count

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1, /) -> bytes:
        if size >= 0:
            return self._unread.read(size) or self._fetch(size)
        content = io.BytesIO()
        while content.write(self.read(2**20)):
            check_held(self.name, content.tell())
        return content.getvalue()

    def _fetch(self, size: int) -> bytes:
        try:
            data: bytes = self._stream.read(size)
        except DAMAGE as error:
            raise damaged(self.name, error) from None
        self._count += len(data)
        check_bytes(self.name, stored=self.stored, unpacked=self._count)
        return data


def damaged(name: str, error: Exception) -> InputError:
    return InputError(f"{name}: the file is damaged or cut short ({error}). Get a new copy.")


def unpack(stream: Any, name: str, packed: Source | None = None) -> Source:
    """Open a stream, through its decompressor if it has one."""
    source = Source(stream, name, packed)
    for signature, decompress in COMPRESSIONS.items():
        if re.match(signature, source.head):
            return Source(decompress(source), name, source.packed)
    return source

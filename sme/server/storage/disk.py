"""Write so that it lasts, and say plainly when the disk refuses."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sme.core import packing
from sme.errors import StorageError


@contextmanager
def writing() -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.OperationalError) as error:
        raise StorageError(
            f"The server cannot write to its data folder ({getattr(error, 'strerror', error)}). "
            "Delete stored graphs, or free space on its disk."
        ) from error


def flush(path: Path) -> None:
    """Return once a file's content, or a folder's list of names, is on the disk."""
    if os.name == "nt" and path.is_dir():  # Windows opens no folders, and journals their names
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def save(value: Any, path: Path) -> None:
    """Pack a value into an existing file. If that is gone, so is the need for it."""
    with writing():
        with path.open("r+b") as stream:
            packing.write(value, stream)
        flush(path)

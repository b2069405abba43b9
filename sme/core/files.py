"""Write a file without putting the one that is there at risk."""

import os
import shutil
from collections.abc import Collection
from io import BytesIO
from pathlib import Path

from sme.errors import InputError


def check_suffix(path: Path, suffixes: Collection[str]) -> None:
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: the name must end in {' or '.join(suffixes)}.")


def replace_file(path: Path, content: BytesIO) -> None:
    """Write beside the file and then rename, so that a full disk destroys nothing."""
    target = path.resolve()
    partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        try:
            with partial.open("wb") as stream:
                if target.exists():
                    shutil.copymode(target, partial)
                stream.write(content.getbuffer())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise cannot_write(path, error) from error


def cannot_write(place: object, error: OSError) -> InputError:
    return InputError(f"{place} cannot be written: {error.strerror}.")

"""The command line's inputs and outputs."""

import os
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from sme.errors import InputError
from sme.graphs import Graph, GraphOptions, as_graph, read_stream


def read(file: str, options: GraphOptions) -> Graph:
    if file == "-":
        return read_stream(sys.stdin.buffer, "standard input", options)
    return as_graph(file, options)


@contextmanager
def writing(path: Path | None, suffixes: Collection[str], inputs: list[str]) -> Iterator[BinaryIO]:
    """Standard output, or a file that replaces `path` only once it is whole.

    Enter this before the work, so that a bad path is reported at once.
    """
    if path is None:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: the name must end in {' or '.join(suffixes)}.")
    if path.exists() and any(Path(name).exists() and path.samefile(name) for name in inputs):
        raise InputError(f"{path} is the input. Give the output another name.")
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as stream:
            yield stream
        partial.replace(path)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from error
    finally:
        if partial.exists():
            partial.unlink()

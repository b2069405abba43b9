"""The command line's inputs and outputs."""

import os
import re
import sys
import warnings
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from sme.core.files import cannot_write, check_suffix, replace_file
from sme.errors import InputError
from sme.graphs import Graph, GraphOptions, as_graphs, read_streams

if TYPE_CHECKING:
    from matplotlib.axes import Axes

PLOT_SUFFIXES = ".png", ".svg", ".pdf"
MISSING_GLYPH = "Glyph .* missing|Matplotlib currently does not support"
NO_FONT = "The plot's font lacks some letters of the labels. Set font.family in a matplotlibrc."


def read(file: str, options: GraphOptions) -> Graph:
    graphs = read_all([file], options)[1]
    if len(graphs) != 1:
        raise InputError(f"{file} holds {len(graphs)} matrices, and this command takes one.")
    return graphs[0]


def read_all(files: list[str], options: GraphOptions) -> tuple[list[str], list[Graph]]:
    """The graphs of the files, and a name for each. A file may hold a stack of them."""
    if files.count("-") > 1:
        raise InputError("Standard input holds one file. Give - only once.")
    names: list[str] = []
    graphs: list[Graph] = []
    for file in files:
        if file != "-":
            found = as_graphs(file, options)
        elif sys.stdin:
            found = read_streams(sys.stdin.buffer, "standard input", options)
        else:
            raise InputError("Standard input is closed. Give a file's name.")
        if isinstance(found, list):
            names += [f"{file}[{place}]" for place in range(len(found))]
        else:
            names.append(file)
        graphs += found if isinstance(found, list) else [found]
    return names, graphs


def note(text: str) -> None:
    if sys.stderr:  # print() would otherwise fall back to standard output
        print(text, file=sys.stderr)


@contextmanager
def writing(path: Path | None, suffixes: Collection[str], inputs: list[str]) -> Iterator[BinaryIO]:
    """A stream whose content goes to `path`, or to standard output, once the work has succeeded.

    Enter this before the work, so that a bad path is reported at once.
    """
    if path:
        _check_output(path, suffixes, inputs)
    yield (content := BytesIO())
    if path:
        replace_file(path, content)
        return
    try:
        with open(sys.stdout.fileno(), "wb", closefd=False) as stream:
            stream.write(content.getbuffer())
    except BrokenPipeError:
        pass  # the reader, such as head, has seen enough
    except OSError as error:
        raise cannot_write("Standard output", error) from error


@contextmanager
def plotting(path: Path | None, inputs: list[str]) -> Iterator["Axes | None"]:
    """Axes that are saved to `path` afterwards, if there is one."""
    if path is None:
        yield None
        return
    from sme import plots

    with writing(path, PLOT_SUFFIXES, inputs) as stream:
        figure = plots.Figure(figsize=(7, 4.5), dpi=150, layout="constrained")
        yield figure.subplots()
        with warnings.catch_warnings(record=True) as caught:
            warnings.filterwarnings("always", MISSING_GLYPH)
            figure.savefig(stream, format=path.suffix[1:].lower())
    for text in dict.fromkeys(
        NO_FONT if re.match(MISSING_GLYPH, str(x.message)) else str(x.message) for x in caught
    ):
        note(f"sme: {text}")


def _check_output(path: Path, suffixes: Collection[str], inputs: list[str]) -> None:
    check_suffix(path, suffixes)
    if os.path.isdir(path) or not os.access(path.resolve().parent, os.W_OK):  # noqa: PTH112
        raise InputError(
            f"{path} cannot be written. Name a file in a folder that you may write to."
        )
    check_not_input(path, inputs)


def check_not_input(path: Path, inputs: Iterable[str]) -> None:
    for name in inputs:
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(0) if name == "-" else Path(name).stat()):
                raise InputError(f"{path} is the input. Give the output another name.")

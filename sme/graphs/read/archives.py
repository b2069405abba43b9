"""The one graph file in a zip or tar archive, as Network Repository, KONECT and pandas make."""

import io
import re
import tarfile
import zipfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from sme.errors import InputError
from sme.graphs.read.streams import DAMAGE, Source, damaged, unpack

# What is published beside a graph: notes, pictures, and KONECT's and Pajek's data on nodes.
ASIDES = re.compile(
    r"(?i)\.|readme|licen[cs]e|(meta|ent|rel)\.|.*\.(html?|md|pdf|png|jpe?g|bib|clu|vec|nam|per)$"
)
NAMED = {
    "edge": re.compile(
        r"(?i)(?<!knowl)edge|links|^out\.|_A\.txt$|\.(graphml|gexf|gml|net|paj|mtx|graph|sif|adjlist|cyjs|cites)(\.\w+)?$"
    ),
    "node": re.compile(r"(?i)node|vert"),
}


def open_member(source: Source, subject: str, is_zip: bool) -> Source:
    """Nothing is written to disk, so a member's path and links do not matter."""
    content = io.BytesIO(source.read())
    try:
        members = _zip_members(content) if is_zip else _tar_members(content)
        name = _choose(source.name, members, subject)
        member = members[name]()
    except InputError:
        raise
    except (*DAMAGE, RuntimeError, ValueError, OverflowError) as error:
        raise damaged(source.name, error) from None
    return unpack(member, f"{source.name}/{name if name.isprintable() else '?'}", source.packed)


def _zip_members(content: io.BytesIO) -> dict[str, Callable[[], Any]]:
    archive = zipfile.ZipFile(content)
    return {name: partial(archive.open, name) for name in archive.namelist() if name[-1:] != "/"}


def _tar_members(content: io.BytesIO) -> dict[str, Callable[[], Any]]:
    archive = tarfile.TarFile(fileobj=content)
    return {file.name: partial(archive.extractfile, file) for file in archive if file.isreg()}


def _choose(origin: str, names: Iterable[str], subject: str) -> str:
    files = [name for name in names if not ASIDES.match(PurePosixPath(name).name)]
    # SuiteSparse names the main matrix after its folder.
    titled = [name for name in files if (path := PurePosixPath(name)).name == f"{path.parent}.mtx"]
    named = [name for name in files if NAMED[subject].search(PurePosixPath(name).name)]
    for candidates in files, titled, named:
        if len(candidates) == 1:
            return candidates[0]
    raise InputError(
        f"{origin}: the archive holds {files[:10]}, not one graph file. Extract the one to use."
    )

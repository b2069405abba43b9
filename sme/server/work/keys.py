"""The names under which work that is already done is found again."""

import functools
import hashlib
import json
from dataclasses import fields
from importlib.metadata import version
from pathlib import Path
from typing import Any

import sme
from sme import kernels
from sme.core.options import declared
from sme.graphs import GraphOptions
from sme.measures import registry
from sme.server.work.records import UPLOAD, Source, Work

# The other options of GraphOptions say how to read a file, and are spent once it is a graph.
AFTER_READING = {"weighted", "duplicates", "directed", "undirected"}
FOR_FILES = {option.name for option in declared(GraphOptions)} - AFTER_READING
FOR_UPLOADS = FOR_FILES | {"directed", "undirected"}  # a stored graph remembers these


def reading_options(work: Work) -> dict[str, Any]:
    names = FOR_UPLOADS if work.kind == UPLOAD else FOR_FILES
    return {name: value for name, value in work.options.items() if name in names}


def option_names(work: Work) -> set[str]:
    if work.kind == UPLOAD:
        return set()
    return {option.name for option in fields(registry.find(work.kind).options)}


def reading(source: Source, work: Work) -> str:
    """All but a file's content that decides what graph it gives. Its name may show its format."""
    table = work.node_table and (work.node_table.name, work.node_table.sha256)
    return _digest(source.name, reading_options(work), table)


def task(work: Work) -> str:
    """What is to be done. Two jobs with the same task need one run."""
    graphs = [source.graph or (source.sha256, reading(source, work)) for source in work.sources]
    return _digest(work.kind, graphs, work.sizes, work.options | _operands(work), work.keep)


def result(work: Work, devices: object) -> str:
    """A result's file: a digest of the graphs, of every option's value and of where it runs."""
    options = registry.find(work.kind).options(**work.options)
    values = {
        option.name: getattr(options, option.name)
        for option in declared(type(options))
        if option.name not in FOR_FILES
    }
    graphs = [source.graph for source in work.sources]
    return f"result-{_digest(work.kind, graphs, work.sizes, values | _operands(work), devices)}"


def _operands(work: Work) -> dict[str, Any]:
    return {option: (file.name, file.sha256) for option, file in work.operands.items()}


def _digest(*parts: object) -> str:
    text = json.dumps([code(), *parts], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


@functools.cache
def code() -> str:
    """A digest of the code that computes. A version number would miss installs from git."""
    package = Path(sme.__file__).parent
    digest = hashlib.sha256(f"{version('numpy')} {version('scipy')}".encode())
    for path in sorted([*package.rglob("*.py"), *Path(kernels.__file__).parent.rglob("*.cl")]):
        digest.update(path.read_bytes())
    return digest.hexdigest()

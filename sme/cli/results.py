"""What the commands share: read one graph, compute, and write the result."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Annotated

import typer

from sme import export
from sme.cli.files import note, read, writing
from sme.graphs import Graph, GraphOptions
from sme.results.node_scores import Centrality

File = Annotated[str, typer.Argument(metavar="FILE", help="A graph file, or - for standard input.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, as the server does.")]
Output = Annotated[
    Path | None, typer.Option("--output", "-o", help="Write a .csv, .json or .npz file.")
]
Plot = Annotated[Path | None, typer.Option(help="Draw the result to a .png, .svg or .pdf file.")]


def run(
    file: str,
    options: GraphOptions,
    compute: Callable[[Graph], export.Kind],
    as_json: bool,
    output: Path | None,
    top: int | None = None,
    suffixes: Collection[str] = export.SUFFIXES,
) -> export.Kind:
    """Read one graph, compute, and write the result in the form that was asked for."""
    with writing(output, suffixes, [file]) as stream:
        graph = read(file, options)
        result = compute(graph)
        note(result.describe())
        if suffix := output_format(output, as_json):
            export.write(result, graph, stream, suffix, top, options)
        else:
            table = result.table(top) if isinstance(result, Centrality) else result.table()
            stream.write(f"{table}\n".encode())
    return result


def output_format(output: Path | None, as_json: bool) -> str | None:
    return output.suffix.lower() if output else ".json" if as_json else None

"""What the commands share: read one graph, compute, and write the result."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from sme import export
from sme.cli.files import note, read, writing
from sme.graphs import Graph, GraphOptions
from sme.ranking import Centrality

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
) -> export.Kind:
    """Read one graph, compute, and write the result in the form that was asked for."""
    with writing(output, (".csv", ".json", ".npz"), [file]) as stream:
        graph = read(file, options)
        result = compute(graph)
        note(result.describe())
        match output_format(output, as_json):
            case ".csv":
                export.write_csv(result, stream, top)
            case ".npz":
                export.write_npz(result, stream)
            case ".json":
                export.write_json(export.to_report(result, graph, top), stream)
            case _:
                table = result.table(top) if isinstance(result, Centrality) else result.table()
                stream.write(f"{table}\n".encode())
    return result


def output_format(output: Path | None, as_json: bool) -> str | None:
    return output.suffix.lower() if output else ".json" if as_json else None

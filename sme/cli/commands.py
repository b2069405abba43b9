"""The commands."""

import dataclasses
import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from sme import backends, export
from sme.centrality import CentralityOptions, compute_centrality
from sme.cli.files import read, writing
from sme.cli.flags import with_flags

app = typer.Typer(
    help="Subgraph centrality for large graphs, to a stated accuracy.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

File = Annotated[str, typer.Argument(metavar="FILE", help="A graph file, or - for standard input.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, as the server does.")]


@app.command()
@with_flags
def centrality(
    file: File,
    options: CentralityOptions,
    top: Annotated[
        int | None,
        typer.Option(
            min=0, help=f"The rows to give. By default {export.DEFAULT_TOP}, and all with -o."
        ),
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Give the whole ranking.")] = False,
    as_json: AsJson = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write a .csv, .json or .npz file.")
    ] = None,
) -> None:
    """Rank the nodes of a graph by subgraph centrality."""
    count = None if everything else export.DEFAULT_TOP if top is None and not output else top
    with writing(output, (".csv", ".json", ".npz"), [file]) as stream:
        graph = read(file, options)
        result = compute_centrality(graph, options)
        print(result.describe(), file=sys.stderr)
        match output.suffix.lower() if output else ".json" if as_json else None:
            case ".csv":
                export.write_csv(result, stream, count)
            case ".npz":
                export.write_npz(result, stream)
            case ".json":
                stream.write(f"{json.dumps(export.to_report(result, graph.id, count))}\n".encode())
            case _:
                stream.write(f"{result.table(count)}\n".encode())


@app.command()
def devices(as_json: AsJson = False) -> None:
    """List the devices. The first that works is the default."""
    found = backends.devices()
    if as_json:
        print(json.dumps([dataclasses.asdict(device) for device in found]))
    else:
        print(*found, sep="\n")


@app.command()
def serve(
    host: Annotated[
        str, typer.Option(help="Any address but loopback needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    token: Annotated[
        str | None,
        typer.Option(envvar="SME_TOKEN", help="The bearer token that requests must send."),
    ] = None,
) -> None:
    """Serve the HTTP API."""
    from sme import server

    server.serve(host, port, token)

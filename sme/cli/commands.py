"""The commands."""

import dataclasses
import json
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer

from sme import backends, display, export
from sme.centrality import CentralityOptions, compute_centrality
from sme.cli.files import note, plotting, read, writing
from sme.cli.flags import with_flags
from sme.errors import InputError
from sme.graphs import Graph, GraphOptions
from sme.ranking import Centrality
from sme.spectra import DistanceOptions, SpectrogramOptions, compute_spectrograms, distances_between
from sme.traces import EstradaOptions, HeatOptions, compute_estrada_index, compute_heat_traces

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

File = Annotated[str, typer.Argument(metavar="FILE", help="A graph file, or - for standard input.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, as the server does.")]
Output = Annotated[
    Path | None, typer.Option("--output", "-o", help="Write a .csv, .json or .npz file.")
]
Plot = Annotated[Path | None, typer.Option(help="Draw the result to a .png, .svg or .pdf file.")]


def _show_version(asked: bool) -> None:
    if asked:
        print(version("sme-graph"))
        raise typer.Exit


@app.callback()
def overview(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Centralities and spectra of large graphs, to a stated accuracy."""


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
    output: Output = None,
) -> None:
    """Rank the nodes of a graph by subgraph centrality."""
    if top is not None and (everything or _format(output, as_json) == ".npz"):
        raise InputError("--all and an .npz file hold every node. Leave out --top.")
    count = export.DEFAULT_TOP if top is None and not (everything or output) else top
    _run(file, options, lambda graph: compute_centrality(graph, options), as_json, output, count)


@app.command()
@with_flags
def spectrogram(
    file: File,
    options: SpectrogramOptions,
    as_json: AsJson = False,
    output: Output = None,
    plot: Plot = None,
) -> None:
    """Count a graph's eigenvalues in bins."""
    with plotting(plot, [file]) as axes:
        result = _run(
            file, options, lambda graph: compute_spectrograms([graph], options)[0], as_json, output
        )
        if axes:
            result.plot(axes)


@app.command()
@with_flags
def compare(
    files: Annotated[
        list[str], typer.Argument(metavar="FILE FILE...", help="Two or more graph files.")
    ],
    options: DistanceOptions,
    as_json: AsJson = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write a .csv or .json file.")
    ] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw the distances as a heat map.")] = None,
    overlay: Annotated[Path | None, typer.Option(help="Draw the spectra over each other.")] = None,
) -> None:
    """Give the distances between the spectra of graphs."""
    if len(files) < 2 or files.count("-") > 1:
        raise InputError(
            "Name at least two files to compare. One of them may be - for standard input."
        )
    with (
        plotting(plot, files) as map_axes,
        plotting(overlay, files) as overlay_axes,
        writing(output, (".csv", ".json"), files) as stream,
    ):
        graphs = [read(file, options) for file in files]
        spectra = compute_spectrograms(graphs, SpectrogramOptions(**vars(options)))
        distances, names = distances_between(spectra), list(map(display.harmless, files))
        note(
            "\n".join(f"{name}: {found.graph}" for name, found in zip(names, spectra, strict=True))
        )
        match _format(output, as_json):
            case ".json":
                export.write_json(export.to_comparison(files, graphs, spectra, distances), stream)
            case ".csv":
                export.write_distances_csv(files, distances, stream)
            case _:
                stream.write(f"{display.square_table(names, distances)}\n".encode())
        if map_axes or overlay_axes:
            from sme import plots

            short = [Path(name).name for name in names]
            short = short if len(set(short)) == len(set(names)) else names
            if map_axes:
                plots.distances(distances, short, map_axes)
            if overlay_axes:
                plots.overlay(dict(zip(short, spectra, strict=True)), overlay_axes)


@app.command()
@with_flags
def heat_trace(
    file: File,
    options: HeatOptions,
    as_json: AsJson = False,
    output: Output = None,
    plot: Plot = None,
) -> None:
    """Give the trace of exp(−tL) over a range of times: the NetLSD signature."""
    with plotting(plot, [file]) as axes:
        result = _run(
            file, options, lambda graph: compute_heat_traces([graph], options)[0], as_json, output
        )
        if axes:
            result.plot(axes)


@app.command()
@with_flags
def estrada_index(
    file: File, options: EstradaOptions, as_json: AsJson = False, output: Output = None
) -> None:
    """Give the trace of exp(βA)."""
    _run(file, options, lambda graph: compute_estrada_index(graph, options), as_json, output)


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


def _run(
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
        match _format(output, as_json):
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


def _format(output: Path | None, as_json: bool) -> str | None:
    return output.suffix.lower() if output else ".json" if as_json else None

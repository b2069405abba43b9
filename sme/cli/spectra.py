"""The commands on a graph's spectrum."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from sme import export
from sme.cli.files import note, plotting, read, writing
from sme.cli.flags import with_flags
from sme.cli.results import AsJson, File, Output, Plot, output_format, run
from sme.errors import InputError
from sme.graphs import Graph
from sme.graphs.sets import Chosen
from sme.measures.spectra import (
    DistanceOptions,
    SpectrogramOptions,
    compute_spectrograms,
    distances_between,
)
from sme.measures.traces import HeatOptions, compute_heat_traces
from sme.results import display
from sme.results.estimates import HeatTrace
from sme.results.spectrogram import Spectrogram


@with_flags
def spectrogram(
    file: File,
    options: SpectrogramOptions,
    as_json: AsJson = False,
    output: Output = None,
    plot: Plot = None,
) -> None:
    """Count a graph's eigenvalues in bins."""
    _run_and_plot(file, options, compute_spectrograms, as_json, output, plot)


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
        match output_format(output, as_json):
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


@with_flags
def heat_trace(
    file: File,
    options: HeatOptions,
    as_json: AsJson = False,
    output: Output = None,
    plot: Plot = None,
) -> None:
    """Give the trace of exp(−tL) over a range of times: the NetLSD signature."""
    _run_and_plot(file, options, compute_heat_traces, as_json, output, plot)


def _run_and_plot(
    file: str,
    options: Chosen,
    compute: Callable[[list[Graph], Chosen], list[Spectrogram] | list[HeatTrace]],
    as_json: bool,
    output: Path | None,
    plot: Path | None,
) -> None:
    def compute_one(graph: Graph) -> Spectrogram | HeatTrace:
        return compute([graph], options)[0]

    with plotting(plot, [file]) as axes:
        result = run(file, options, compute_one, as_json, output)
        if axes:
            result.plot(axes)

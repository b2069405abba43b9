"""The command that compares devices."""

from pathlib import Path
from typing import Annotated

import typer

from sme import export
from sme.cli.files import note, plotting, read, writing
from sme.cli.flags import File, Plot, with_flags
from sme.energy import EnergyOptions, compute_energy


@with_flags
def energy(
    file: File,
    options: EnergyOptions,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write a .json file.")
    ] = None,
    plot: Plot = None,
) -> None:
    """Compare the time and the energy that each device takes to rank a graph."""
    with plotting(plot, [file]) as axes, writing(output, [".json"], [file]) as stream:
        report = compute_energy(read(file, options), options)
        note(report.describe())
        if as_json or output:
            export.write_json(report.to_dict(), stream)
        else:
            stream.write(f"{report.table()}\n".encode())
        if axes and (figure := axes.get_figure(root=True)):
            figure.clear()
            report.plot(figure)

"""The figure of a comparison of devices."""

import itertools
from typing import TYPE_CHECKING

import numpy as np

from sme import plots

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from sme.energy.report import EnergyReport, Run

TRACE_POINTS = 400
TRACE_INCHES = 3


def draw(report: "EnergyReport", figure: plots.Figure | None) -> plots.Figure:
    if figure is None:
        from matplotlib import pyplot

        figure = pyplot.figure(layout="constrained")
    runs = [run for run in report.runs if run.seconds is not None]
    has_energy = any(run.joules is not None for run in runs)
    height = 1.2 + 0.45 * len(runs)
    figure.set_size_inches(10, height + TRACE_INCHES * has_energy)
    if has_energy:
        grid = figure.add_gridspec(2, 2, height_ratios=[TRACE_INCHES, height])
        _traces(figure.add_subplot(grid[0, :]), report, runs)
        times = figure.add_subplot(grid[1, 0])
        energies = figure.add_subplot(grid[1, 1], sharey=times)
        energies.tick_params(labelleft=False)
        _bars(energies, runs, "joules", "energy to solution, J")
    else:
        times = figure.subplots()
        times.set_title("No energy was measured", loc="left")
    _bars(times, runs, "seconds", "time to solution, s")
    times.set_yticks(range(len(runs)), [f"{run.label}\n{run.method}" for run in runs], size=8)
    times.invert_yaxis()
    return figure


def _bars(ax: "Axes", runs: list["Run"], name: str, label: str) -> None:
    for place, run in enumerate(runs):
        if (value := getattr(run, name)) is not None:
            spread, hatch = getattr(run, f"{name}_spread"), "//" if run.emulated else None
            bar = ax.barh(place, value, xerr=spread, color=f"C{place}", hatch=hatch)
            ax.bar_label(bar, fmt="%.3g", padding=3)
    ax.set_xlabel(label)
    ax.margins(x=0.15)


def _traces(ax: "Axes", report: "EnergyReport", runs: list["Run"]) -> None:
    """Each run's repeats are shaded in the colour of its bars."""
    start, end = report.idle.start, runs[-1].spans[-1].end
    for trace, style in zip(report.traces, itertools.cycle(["-", "--", ":", "-."])):
        inside = trace.times[(start <= trace.times) & (trace.times <= end)]
        if len(moments := inside[:: len(inside) // TRACE_POINTS + 1]) > 1:
            watts = trace.watts_between(moments)
            ax.stairs(watts, moments - start, baseline=None, color="k", ls=style, label=trace.name)
    for place, run in enumerate(runs):
        for span in np.subtract(run.spans, start):
            ax.axvspan(*span, color=f"C{place}", alpha=0.25, linewidth=0)
    ax.set(xlabel="time, s", ylabel="power, W", ylim=(0, None))
    ax.legend(fontsize=8)

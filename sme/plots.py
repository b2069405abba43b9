"""Plots of results. Each draws on `ax`, or on a new figure, and returns the axes."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from sme.core.arrays import FloatArray
from sme.errors import SmeError

try:
    from matplotlib.axes import Axes
    from matplotlib.collections import LineCollection
    from matplotlib.figure import Figure as Figure
except ImportError as error:
    raise SmeError('Plots need matplotlib. Install it, or sme\'s extra "plot".') from error

if TYPE_CHECKING:
    from sme.graphs.write.drawing import Drawing
    from sme.results.estimates import HeatTrace
    from sme.results.spectrogram import Spectrogram

MAX_NAMED = 40  # more names than this would overlap on an axis
MAX_LETTERS = 28  # of a node's name; a longer one would squeeze the plot
MAX_LINEAR = 30  # up to this count, a bin of one eigenvalue shows on a linear axis
LOG_VALUE = "log of subgraph centrality"


def ranking(names: Sequence[str], logs: FloatArray, ax: Axes | None = None) -> Axes:
    """A dot for each node's logarithm, since the values span many orders and may pass float64."""
    ax = ax or _new_axes()
    ranks, is_named = range(1, len(names) + 1), len(names) <= MAX_NAMED
    ax.plot(logs, ranks, "o" if is_named else "-")
    if is_named:
        ax.set_yticks(ranks, list(map(_short, names)), fontsize="small")
    ax.set(xlabel=LOG_VALUE, ylabel="" if is_named else "rank", ylim=(len(names) + 0.7, 0.3))
    ax.grid(axis="y", alpha=0.3)
    return ax


def subgraph(
    names: Sequence[str], logs: FloatArray, drawing: "Drawing", ax: Axes | None = None
) -> Axes:
    """The top nodes, coloured by their values and sized by their ranks."""
    ax = ax or _new_axes()
    segments = list(drawing.positions[drawing.edges])
    ax.add_collection(LineCollection(segments, colors="0.78", linewidths=0.6, zorder=0))
    x, y = drawing.positions.T
    sizes = np.linspace(160, 30, len(names)) * min(1, MAX_NAMED / max(len(names), 1))
    dots = ax.scatter(x, y, sizes, logs, edgecolors="white")
    for name, place in zip(names[:MAX_NAMED], drawing.positions.tolist(), strict=False):
        ax.annotate(
            _short(name), place, (0, 7), textcoords="offset points", ha="center", size="x-small"
        )
    ax.figure.colorbar(dots, ax=ax, label=LOG_VALUE, shrink=0.7)
    ax.margins(0.08)
    ax.set_axis_off()
    return ax


def spectrogram(result: "Spectrogram", ax: Axes | None = None, label: str | None = None) -> Axes:
    """The counts, on a logarithmic axis unless all are small, with bars of two standard errors."""
    ax = ax or _new_axes()
    bars = ax.stairs(
        result.counts, result.edges, fill=True, alpha=0.6, label=label and _plain(label)
    )
    middles, shown = (result.edges[1:] + result.edges[:-1]) / 2, result.counts > 0.5
    if result.probes:
        errors = 2 * result.stderr[shown]
        ax.errorbar(
            middles[shown],
            result.counts[shown],
            errors,
            fmt="none",
            color=bars.get_facecolor(),
            alpha=1,
        )
    top = max(ax.dataLim.ymax, 1)  # of the earlier spectrograms on these axes too
    if top > MAX_LINEAR:
        ax.set(ylim=(0.5, 2 * top), yscale="log")
    else:
        ax.set(yscale="linear", ylim=(0, 1.1 * top))
        ax.locator_params(axis="y", integer=True)
    ax.set(xlabel=_eigenvalue_label(result), ylabel="eigenvalues in the bin")
    return ax


def overlay(results: Mapping[str, "Spectrogram"], ax: Axes | None = None) -> Axes:
    """Several spectra as densities, so that graphs of different sizes can be compared."""
    ax = ax or _new_axes()
    lines, least = [], np.inf
    for result in results.values():
        unit = 1 / max(result.graph.nodes, 1) / np.diff(result.edges)
        lines.append(ax.stairs(result.counts * unit, result.edges, linewidth=1.5))
        least = min(least, unit.min() / 2)
        ax.set_xlabel(_eigenvalue_label(result))
    ax.set(yscale="log", ylabel="density of eigenvalues", ylim=(least, None))
    ax.legend(lines, map(_plain, results))
    return ax


def distances(
    matrix: FloatArray, names: Sequence[str] | None = None, ax: Axes | None = None
) -> Axes:
    """A heat map of the matrix from `spectral_distances`."""
    ax = ax or _new_axes()
    ax.figure.colorbar(ax.imshow(matrix, vmin=0), ax=ax, label="spectral distance")
    if names and len(names) <= MAX_NAMED:
        labels = list(map(_plain, names))
        ax.set_xticks(range(len(names)), labels, rotation=40, ha="right")
        ax.set_yticks(range(len(names)), labels)
    return ax


def heat_trace(result: "HeatTrace", ax: Axes | None = None) -> Axes:
    ax = ax or _new_axes()
    ax.loglog(result.times, result.values)
    ax.set(xlabel="time", ylabel="heat trace")
    return ax


def _new_axes() -> Axes:
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def _eigenvalue_label(result: "Spectrogram") -> str:
    return f"eigenvalue of the {result.matrix.replace('_', ' ').replace('lap', 'Lap')} matrix"


def _short(name: str) -> str:
    return _plain(name if len(name) <= MAX_LETTERS else f"{name[: MAX_LETTERS - 1]}…")


def _plain(name: str) -> str:
    """matplotlib would read text between dollar signs as a formula."""
    return name.replace("$", r"\$")

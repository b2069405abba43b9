"""Plots of results. Each draws on `ax`, or on a new figure, and returns the axes."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from sme.arrays import FloatArray
from sme.errors import SmeError

try:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Figure
except ImportError as error:
    raise SmeError('Plots need matplotlib. Install it, or sme\'s extra "plot".') from error

if TYPE_CHECKING:
    from sme.estimates import HeatTrace
    from sme.spectrum import Spectrogram

MAX_NAMED = 40  # more names than this would overlap on an axis


def spectrogram(result: "Spectrogram", ax: Axes | None = None, label: str | None = None) -> Axes:
    """The counts on a logarithmic axis, with bars of two standard errors."""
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
    ax.set_ylim(0.5, max(2 * result.counts.max(), ax.get_ylim()[1], 2))
    ax.set(yscale="log", xlabel=_eigenvalue_label(result), ylabel="eigenvalues in the bin")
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


def _plain(name: str) -> str:
    """matplotlib would read text between dollar signs as a formula."""
    return name.replace("$", r"\$")

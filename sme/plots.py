"""Plots of results. Each draws on `ax`, or on a new figure, and returns the axes."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from sme.core.arrays import FloatArray
from sme.errors import InputError, SmeError
from sme.results import display
from sme.results.curves import HeatTrace, Spectrogram
from sme.results.scalars import Scalar

try:
    from matplotlib.axes import Axes
    from matplotlib.collections import LineCollection
    from matplotlib.figure import Figure as Figure
except ImportError as error:
    raise SmeError('Plots need matplotlib. Install it, or sme\'s extra "plot".') from error

if TYPE_CHECKING:
    from sme.graphs.write.drawing import Drawing
    from sme.results.result import Columns

MAX_NAMED = 40  # more names than this would overlap on an axis
MAX_LETTERS = 28  # of a node's name; a longer one would squeeze the plot
MAX_LINEAR = 30  # up to this count, a bin of one eigenvalue shows on a linear axis
BAND = 2  # standard errors on either side of an estimate


def ranking(
    names: Sequence[str],
    logs: FloatArray,
    ax: Axes | None = None,
    measure: str = "Value",
    settled: int | None = None,
) -> Axes:
    """A dot for each logarithm, since the values span many orders and may pass float64.

    Past the `settled` ranks the dots are hollow, and the line that stands for many is dotted.
    """
    ax = ax or _new_axes()
    ranks, is_named = np.arange(1, len(names) + 1), len(names) <= MAX_NAMED
    (line,) = ax.plot(logs[:settled], ranks[:settled], "o" if is_named else "-")
    if settled is not None and settled < len(names):
        look: Any = {"color": line.get_color(), "fillstyle": "none", "label": "rank not settled"}
        ax.plot(logs[settled:], ranks[settled:], "o" if is_named else ":", **look)
        ax.legend(loc="lower right")
    if is_named:
        ax.set_yticks(ranks, _marked(names, settled), fontsize="small")
    ax.set(xlabel=_log_of(measure), ylabel="" if is_named else "rank", ylim=(len(names) + 0.7, 0.3))
    ax.grid(axis="y", alpha=0.3)
    return ax


def subgraph(
    names: Sequence[str],
    logs: FloatArray,
    drawing: "Drawing",
    ax: Axes | None = None,
    measure: str = "Value",
    settled: int | None = None,
) -> Axes:
    """The top nodes, coloured by their values and sized by their ranks."""
    ax = ax or _new_axes()
    segments = list(drawing.positions[drawing.edges])
    ax.add_collection(LineCollection(segments, colors="0.78", linewidths=0.6, zorder=0))
    x, y = drawing.positions.T
    sizes = np.linspace(160, 30, len(names)) * min(1, MAX_NAMED / max(len(names), 1))
    dots = ax.scatter(x, y, sizes, logs, edgecolors="white")
    for name, place in zip(
        _marked(names[:MAX_NAMED], settled), drawing.positions.tolist(), strict=False
    ):
        ax.annotate(name, place, (0, 7), textcoords="offset points", ha="center", size="x-small")
    ax.figure.colorbar(dots, ax=ax, label=_log_of(measure), shrink=0.7)
    ax.margins(0.08)
    ax.set_axis_off()
    return ax


def spectrogram(result: Spectrogram, ax: Axes | None = None, label: str | None = None) -> Axes:
    """The counts, on a logarithmic axis unless all are small, with bars of two standard errors."""
    ax = ax or _new_axes()
    bars = ax.stairs(
        result.counts, result.edges, fill=True, alpha=0.6, label=label and _plain(label)
    )
    middles, shown = (result.edges[1:] + result.edges[:-1]) / 2, result.counts > 0.5
    if result.probes:
        errors = BAND * result.stderr[shown]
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


def overlay(
    results: Mapping[str, Spectrogram | Sequence[Spectrogram]], ax: Axes | None = None
) -> Axes:
    """Several spectra as densities, so that graphs of different sizes can be compared.

    A spectrum has a band of two standard errors. A list of spectra in the same bins, such as the
    draws of a null model, shows as their mean with a band of two standard deviations.
    """
    ax = ax or _new_axes()
    lines, least = [], np.inf
    for name, given in results.items():
        group = list(given) if isinstance(given, Sequence) else [given]
        if not group or any(not np.array_equal(each.edges, group[0].edges) for each in group):
            raise InputError(
                f"The spectra of {name!r} must have the same bins. Compute them as one list."
            )
        edges = group[0].edges
        units = np.outer([1 / max(each.graph.nodes, 1) for each in group], 1 / np.diff(edges))
        densities = units * [each.counts for each in group]
        spread = densities.std(axis=0, ddof=1) if len(group) > 1 else units[0] * group[0].stderr
        mean, least = densities.mean(axis=0), min(least, units.min() / 2)
        lines.append(ax.stairs(mean, edges, linewidth=1.5))
        low, high = np.maximum(mean - BAND * spread, 0), mean + BAND * spread
        look: Any = {"color": lines[-1].get_edgecolor(), "alpha": 0.25, "linewidth": 0}
        ax.stairs(high, edges, baseline=low, fill=True, **look)
        ax.set_xlabel(_eigenvalue_label(group[0]))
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


def heat_trace(result: HeatTrace, ax: Axes | None = None) -> Axes:
    ax = ax or _new_axes()
    ax.loglog(result.times, result.values)
    ax.set(xlabel="time", ylabel="heat trace")
    return ax


def together(results: Sequence[Any], names: Sequence[str], ax: Axes | None = None) -> Axes:
    """Results of one measure in one plot, such as those of a list of graphs."""
    ax, names = ax or _new_axes(), display.without_folders(names)
    if len(results) == 1:
        results[0].plot(ax)
    elif isinstance(results[0], Scalar):
        scalars(results, names, ax)
    elif isinstance(results[0], Spectrogram):
        overlay(dict(zip(names, results, strict=True)), ax)
    else:
        handles = [result.plot(ax).lines[-1] for result in results]
        ax.legend(handles, map(_plain, names))
    return ax


def scalars(
    results: Sequence[Scalar], names: Sequence[str] | None = None, ax: Axes | None = None
) -> Axes:
    """The values of one graph against β, or those of several against their names."""
    is_sweep = all(each.graph == results[0].graph for each in results) and len(results) == len(
        {each.beta for each in results} - {None}
    )
    values, stderr = np.array([(each.value, each.stderr) for each in results]).T
    x = [each.beta for each in results] if is_sweep else range(len(results))
    ax = points(x, values, stderr, ("β" if is_sweep else "graph", results[0].measure), ax)
    if not is_sweep and len(results) <= MAX_NAMED:
        labels = map(_plain, names or map(str, x))
        ax.set_xticks(range(len(results)), list(labels), rotation=40, ha="right")
    return ax


def points(
    x: Any, values: FloatArray, stderr: FloatArray, labels: tuple[str, str], ax: Axes | None = None
) -> Axes:
    """Estimates with bars of two standard errors."""
    ax = ax or _new_axes()
    ax.errorbar(x, values, BAND * stderr, fmt="o", capsize=3)
    ax.set(xlabel=labels[0], ylabel=labels[1])
    return ax


def columns(table: "Columns", ax: Axes | None = None) -> Axes:
    """Each column of numbers against its rows' places."""
    ax = ax or _new_axes()
    numbers = {name: column for name, column in table.items() if column.dtype.kind == "f"}
    lines = [ax.plot(column, ".")[0] for column in numbers.values()]
    if 1 < len(lines) <= MAX_NAMED:
        ax.legend(lines, map(_plain, numbers))
    ax.set(xlabel="row", ylabel="value")
    return ax


def _new_axes() -> Axes:
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def _eigenvalue_label(result: Spectrogram) -> str:
    return f"eigenvalue of the {result.matrix.replace('_', ' ').replace('lap', 'Lap')} matrix"


def _log_of(measure: str) -> str:
    return f"{measure} (natural logarithm)"


def _marked(names: Sequence[str], settled: int | None) -> list[str]:
    return [
        display.marked(_short(name), settled is None or place < settled)
        for place, name in enumerate(names)
    ]


def _short(name: str) -> str:
    return _plain(name if len(name) <= MAX_LETTERS else f"{name[: MAX_LETTERS - 1]}…")


def _plain(name: str) -> str:
    """matplotlib would read text between dollar signs as a formula."""
    return name.replace("$", r"\$")

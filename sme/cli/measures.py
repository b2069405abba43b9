"""The command of each measure in the registry."""

import inspect
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

from sme import export
from sme.cli.files import note, plotting, read_all, writing
from sme.cli.flags import AsJson, Plot, output_format, with_flags
from sme.errors import InputError
from sme.graphs import Graph
from sme.graphs.limits import MAX_DRAWN
from sme.measures.shared.declaration import Measure
from sme.measures.shared.options import RunOptions
from sme.results import display
from sme.results.node_scores import DRAWN_NODES, Centrality
from sme.results.ranking import PLOTTED_ROWS, Ranking
from sme.results.result import View

Files = Annotated[
    list[str], typer.Argument(metavar="FILE", help="Graph files, or - for standard input.")
]
Top = Annotated[
    int | None,
    typer.Option(
        min=0, help=f"The rows to give. By default {export.DEFAULT_TOP}, and all with -o."
    ),
]
Everything = Annotated[bool, typer.Option("--all", help="Give the whole ranking.")]
Subgraph = Annotated[
    Path | None, typer.Option(help="Draw the top nodes and their edges, like --plot.")
]
Overlay = Annotated[Path | None, typer.Option(help="Draw the spectra over each other.")]


def command(measure: Measure) -> Callable[..., None]:
    """The flags for output are those that suit the measure's result."""
    kind = measure.result
    output = typer.Option("--output", "-o", help=f"Write a file: {', '.join(kind.suffixes)}.")
    flags: list[tuple[str, Any, Any, bool]] = [
        ("files", Files, inspect.Parameter.empty, True),
        ("options", measure.options, inspect.Parameter.empty, True),
        ("top", Top, None, issubclass(kind, Ranking)),
        ("everything", Everything, False, issubclass(kind, Ranking)),
        ("as_json", AsJson, False, True),
        ("output", Annotated[Path | None, output], None, True),
        ("plot", Plot, None, True),
        ("subgraph", Subgraph, None, issubclass(kind, Centrality)),
        ("overlay", Overlay, None, measure.is_joint),
    ]

    def run(**given: Any) -> None:
        _run(measure, **given)

    run.__doc__ = measure.summary
    vars(run)["__signature__"] = inspect.Signature(
        [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=value, annotation=flag)
            for name, flag, value, suits in flags
            if suits
        ]
    )
    return with_flags(run)


def _run(
    measure: Measure,
    files: list[str],
    options: RunOptions,
    as_json: bool,
    output: Path | None,
    top: int | None = None,
    everything: bool = False,
    **figures: Path | None,
) -> None:
    suffix = output_format(output, as_json)
    if top is not None and (everything or suffix == ".npz"):
        raise InputError("--all and an .npz file hold every row. Leave out --top.")
    is_cut = issubclass(measure.result, Ranking) and not (everything or output)
    count = export.DEFAULT_TOP if top is None and is_cut else top
    with ExitStack() as stack:
        axes = {name: stack.enter_context(plotting(figures[name], files)) for name in figures}
        stream = stack.enter_context(writing(output, measure.result.suffixes, files))
        names, graphs = read_all(files, options)
        if measure.is_joint and len(graphs) < 2:
            raise InputError("Name at least two files. One of them may be - for standard input.")
        entries = measure.entries(measure.compute(graphs, options), graphs, names)
        if suffix:
            export.write(entries, stream, suffix, View(count), options)
        else:
            stream.write(f"{_tables(entries, count)}\n".encode())
        for text in dict.fromkeys(_titled(entry, entry.result.describe()) for entry in entries):
            note(text)
        if any(axes.values()):
            _draw(entries, graphs, None if everything else top, everything, **axes)


def _titled(entry: export.Entry, text: str) -> str:
    return text if entry.name is None else f"{display.harmless(entry.name)}: {text}"


def _tables(entries: Sequence[export.Entry], count: int | None) -> str:
    """Scalars go into one table. Other results get one each, under what tells them apart."""
    if len(entries) == 1:
        return entries[0].result.table(count)
    if entries[0].result.shape_name == "scalar":
        return display.table(display.stacked(list(export.joined(entries))))
    return "\n\n".join(f"{entry.title}\n{entry.result.table(count)}" for entry in entries)


def _draw(
    entries: Sequence[export.Entry],
    graphs: list[Graph],
    top: int | None,
    everything: bool,
    plot: Any,
    subgraph: Any = None,
    overlay: Any = None,
) -> None:
    from sme import plots

    first: Any = entries[0].result
    if isinstance(first, Ranking):
        if len(entries) > 1:
            raise InputError(
                "A plot shows one ranking. Give one graph, and one value of each option."
            )
        if plot:
            first.plot(plot, len(first.log_values) if everything else top or PLOTTED_ROWS)
    elif plot:
        plots.together(
            [entry.result for entry in entries], [entry.title for entry in entries], plot
        )
    if subgraph:
        first.plot_subgraph(graphs[0], subgraph, min(top or DRAWN_NODES, MAX_DRAWN))
    if overlay:
        plots.overlay(dict(zip(first.short_names, first.spectra, strict=True)), overlay)

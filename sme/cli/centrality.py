"""The commands on exp(βA)."""

from pathlib import Path
from typing import Annotated

import typer

from sme import export
from sme.cli.files import plotting
from sme.cli.flags import with_flags
from sme.cli.results import AsJson, File, Output, Plot, output_format, run
from sme.errors import InputError
from sme.graphs import Graph
from sme.graphs.limits import MAX_DRAWN
from sme.measures.centrality import CentralityOptions, compute_centrality
from sme.measures.traces import EstradaOptions, compute_estrada_index
from sme.results.node_scores import DRAWN_NODES, PLOTTED_ROWS, Centrality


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
        Path | None,
        typer.Option("--output", "-o", help="Write a .csv, .json, .npz or .graphml file."),
    ] = None,
    plot: Plot = None,
    subgraph: Annotated[
        Path | None, typer.Option(help="Draw the top nodes and their edges, like --plot.")
    ] = None,
) -> None:
    """Rank the nodes of a graph by subgraph centrality."""
    if top is not None and (everything or output_format(output, as_json) == ".npz"):
        raise InputError("--all and an .npz file hold every node. Leave out --top.")
    count = export.DEFAULT_TOP if top is None and not (everything or output) else top
    with plotting(plot, [file]) as ranking_axes, plotting(subgraph, [file]) as subgraph_axes:

        def compute(graph: Graph) -> Centrality:
            result = compute_centrality(graph, options)
            if ranking_axes:
                result.plot(ranking_axes, graph.num_nodes if everything else top or PLOTTED_ROWS)
            if subgraph_axes:
                result.plot_subgraph(graph, subgraph_axes, min(top or DRAWN_NODES, MAX_DRAWN))
            return result

        run(file, options, compute, as_json, output, count, export.RANKING_SUFFIXES)


@with_flags
def estrada_index(
    file: File, options: EstradaOptions, as_json: AsJson = False, output: Output = None
) -> None:
    """Give the trace of exp(βA)."""
    run(file, options, lambda graph: compute_estrada_index(graph, options), as_json, output)

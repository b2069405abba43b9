"""The commands on exp(βA)."""

from typing import Annotated

import typer

from sme import export
from sme.centrality import CentralityOptions, compute_centrality
from sme.cli.flags import with_flags
from sme.cli.results import AsJson, File, Output, output_format, run
from sme.errors import InputError
from sme.traces import EstradaOptions, compute_estrada_index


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
    if top is not None and (everything or output_format(output, as_json) == ".npz"):
        raise InputError("--all and an .npz file hold every node. Leave out --top.")
    count = export.DEFAULT_TOP if top is None and not (everything or output) else top
    run(file, options, lambda graph: compute_centrality(graph, options), as_json, output, count)


@with_flags
def estrada_index(
    file: File, options: EstradaOptions, as_json: AsJson = False, output: Output = None
) -> None:
    """Give the trace of exp(βA)."""
    run(file, options, lambda graph: compute_estrada_index(graph, options), as_json, output)

"""The spectrogram: a histogram of a graph's eigenvalues."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import Field, FiniteFloat

from sme.backends.session import Session
from sme.errors import InputError
from sme.estimators.distributions import pooled
from sme.estimators.spectra import spectra
from sme.graphs import Graph
from sme.graphs.sets import side_by_side
from sme.graphs.symmetric import MatrixKind, graph_matrix, known_bounds
from sme.measures.shared.declaration import measure
from sme.measures.shared.network import Network
from sme.measures.shared.options import RunOptions
from sme.results.curves import Spectrogram

MAX_BINS = 1000
MAX_LOCAL_NODES = 4096


@dataclass(frozen=True, kw_only=True)
class DistanceOptions(RunOptions):
    matrix: Annotated[MatrixKind, Field(description="Whose eigenvalues to take.")] = "adjacency"
    rtol: Annotated[
        float,
        Field(ge=1e-4, lt=1, description="The Wasserstein-1 error, over the spectrum's width."),
    ] = 3e-4


@dataclass(frozen=True)
class SpectrogramOptions(DistanceOptions):
    bins: Annotated[
        Annotated[int, Field(ge=1, le=MAX_BINS)]
        | Annotated[list[FiniteFloat], Field(min_length=2, max_length=MAX_BINS + 1)],
        Field(description="The number of bins, or their edges."),
    ] = 50
    _: KW_ONLY
    nodes: Annotated[
        Annotated[list[Any], Field(max_length=MAX_LOCAL_NODES)] | None,
        Field(description="The nodes whose local density to add."),
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.bins, list) and not (np.diff(self.bins) > 0).all():
            raise InputError("The edges given as bins must rise. Sort them, and drop repeats.")

    def by_row(self, graph: Graph) -> dict[str, Any]:
        return {"nodes": graph.positions(self.nodes).tolist()} if self.nodes else {}


@measure("Spectrogram", SpectrogramOptions, Spectrogram, batched=True, signed=True)
def spectrogram(
    networks: list[Network], options: SpectrogramOptions, session: Session
) -> list[Spectrogram]:
    """Count a graph's eigenvalues in bins.

    One pass of Chebyshev moments serves all bins. Components of up to 3,072 nodes are exact. The
    graphs of a list share their bins.

    >>> from sme import Graph
    >>> spectrogram(Graph.from_edges([(0, 1), (1, 2), (2, 0)]), bins=[-2, 0, 3]).counts
    array([2., 1.])

    Reference: Dong, Benson and Bindel, "Network Density of States", KDD 2019.
    """
    chosen = [each.graph.positions(options.nodes or []) for each in networks]
    matrix = graph_matrix(side_by_side([each.adjacency for each in networks]), options.matrix)
    sizes, known = [each.graph.num_nodes for each in networks], known_bounds(options.matrix)
    found = spectra(matrix, sizes, known, options.bins, options.rtol, session)
    if isinstance(options.bins, int):
        edges = pooled([each.distribution for each in found]).quiet_edges(options.bins)
    else:
        edges = np.array(options.bins)
    return [
        Spectrogram(
            edges,
            *spectrum.counts(edges),
            nodes=network.graph.nodes[rows].tolist(),
            local=spectrum.local(rows, edges),
            distribution=spectrum.distribution,
            matrix=options.matrix,
            moments=spectrum.num_moments,
            **network.facts(session, spectrum.num_probes),
        )
        for network, spectrum, rows in zip(networks, found, chosen, strict=True)
    ]

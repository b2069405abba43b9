"""The spectrogram: a histogram of a graph's eigenvalues."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import Field, FiniteFloat

from sme.backends.session import Session
from sme.core.arrays import FloatArray, IntArray
from sme.errors import InputError
from sme.estimators.density import DensityEstimator
from sme.estimators.distributions import Distribution
from sme.graphs import Graph
from sme.graphs.sets import side_by_side
from sme.graphs.symmetric import MatrixKind, graph_matrix, known_bounds
from sme.linalg.pattern.components import Part, split_graphs
from sme.measures.declaration import measure
from sme.measures.network import Network
from sme.measures.options import RunOptions
from sme.results.curves import Spectrogram

EXACT_SIZE = 2048  # LAPACK then takes about as long as the probes would
MAX_BINS = 1000
MAX_LOCAL_NODES = 4096
MIN_MOMENTS_PER_BIN = 4  # the kernel is then narrower than half a bin
# Over rtol, the moments for each bin: 16 by default, which misplace about 1%.
BIN_RESOLUTION = 0.005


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

    One pass of Chebyshev moments serves all bins. Components of up to 2,048 nodes are exact. The
    graphs of a list share their bins.

    >>> from sme import Graph
    >>> spectrogram(Graph.from_edges([(0, 1), (1, 2), (2, 0)]), bins=[-2, 0, 3]).counts
    array([2., 1.])

    Reference: Dong, Benson and Bindel, "Network Density of States", KDD 2019.
    """
    chosen = [each.graph.positions(options.nodes or []) for each in networks]
    matrix = graph_matrix(side_by_side([each.adjacency for each in networks]), options.matrix)
    parts = split_graphs(matrix, [each.graph.num_nodes for each in networks], EXACT_SIZE)
    spectra = [_Spectrum(part, options, session) for part in parts]
    if isinstance(options.bins, int):
        edges = _pooled([each.distribution for each in spectra]).quiet_edges(options.bins)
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
        for network, spectrum, rows in zip(networks, spectra, chosen, strict=True)
    ]


def _pooled(distributions: list[Distribution]) -> Distribution:
    """The spectrum of all the graphs together."""
    smooth = [each for each in distributions if len(each.grid)]
    grid = np.unique(np.concatenate([[], *(each.grid for each in smooth)]))
    masses = [np.interp(grid, each.grid, each.cumulative) for each in smooth]
    eigenvalues = np.sort(np.concatenate([each.eigenvalues for each in distributions]))
    return Distribution(eigenvalues, grid, sum(masses, np.zeros_like(grid)))


class _Spectrum:
    """What is known of one graph's eigenvalues, before any bins are chosen."""

    def __init__(self, part: Part, options: SpectrogramOptions, session: Session) -> None:
        smoothed = None
        if part.rest is not None:
            self._estimator = DensityEstimator(part.rest, known_bounds(options.matrix), session)
            per_bin = max(MIN_MOMENTS_PER_BIN, BIN_RESOLUTION / options.rtol)
            moments = self._estimator.moments_for(options.bins, per_bin)
            smoothed = self._estimator.estimate(options.rtol, moments)
            part = part if smoothed else part.solved()
        table = smoothed.mean_table() if smoothed else (np.empty(0), np.empty(0))
        self._part, self._smoothed = part, smoothed
        self.distribution = Distribution(part.eigenvalues, *table)
        self.num_moments, self.num_probes = smoothed.moments.shape if smoothed else (0, 0)

    def counts(self, edges: FloatArray) -> tuple[FloatArray, FloatArray]:
        counts: FloatArray = np.histogram(self._part.eigenvalues, edges)[0].astype(float)
        if not self._smoothed:
            return counts, np.zeros_like(counts)
        estimated, stderr = self._smoothed.counts(edges)
        return counts + estimated, stderr

    def local(self, chosen: IntArray, edges: FloatArray) -> FloatArray:
        rows, order = np.unique(chosen, return_inverse=True)
        local = self._part.local_shares(rows, edges)
        if self._smoothed and (sampled := (places := self._part.places_in_rest(rows)) >= 0).any():
            measures = self._estimator.local(places[sampled], self.num_moments)
            local[sampled] = np.maximum(np.diff(measures.below(edges), axis=0), 0).T
        return local[order]

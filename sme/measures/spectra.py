"""Spectrograms, and the distances between them."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import Field, FiniteFloat

from sme.backends.session import Session
from sme.core.arrays import FloatArray, IntArray
from sme.core.options import accepts
from sme.errors import InputError, LimitError
from sme.estimators.density import DensityEstimator
from sme.estimators.distributions import Distribution, wasserstein_distances
from sme.graphs import Graph, GraphLike, as_graph
from sme.graphs.sets import for_each, side_by_side
from sme.graphs.symmetric import MatrixKind, graph_matrix, known_bounds
from sme.linalg.pattern.components import Part, split_graphs
from sme.measures.options import RunOptions
from sme.results.spectrogram import Spectrogram

EXACT_SIZE = 2048  # LAPACK then takes about as long as the probes would
MAX_BINS = 1000
MAX_LOCAL_NODES = 4096
MAX_COMPARED = 20_000  # the distances then take 3 GB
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


@accepts(SpectrogramOptions)
def spectrogram(graph: GraphLike | Sequence[GraphLike], options: SpectrogramOptions) -> Any:
    """Estimate the histogram of a graph's eigenvalues. A list of graphs gives a list of results.

    One pass of Chebyshev moments serves all bins. Components of up to 2,048 nodes are exact.

    >>> spectrogram(Graph.from_edges([(0, 1), (1, 2), (2, 0)]), bins=[-2, 0, 3]).counts
    array([2., 1.])

    Reference: Dong, Benson and Bindel, "Network Density of States", KDD 2019.
    """
    return for_each(graph, options, compute_spectrograms)


def compute_spectrograms(graphs: list[Graph], options: SpectrogramOptions) -> list[Spectrogram]:
    chosen = [graph.positions(options.nodes or []) for graph in graphs]
    with options.session() as session:
        matrix = graph_matrix(
            side_by_side([graph.matrix(options) for graph in graphs]), options.matrix
        )
        parts = split_graphs(matrix, [graph.num_nodes for graph in graphs], EXACT_SIZE)
        return [
            _spectrogram(*each, options, session)
            for each in zip(graphs, parts, chosen, strict=True)
        ]


def _spectrogram(
    graph: Graph, part: Part, chosen: IntArray, options: SpectrogramOptions, session: Session
) -> Spectrogram:
    num_bins = options.bins if isinstance(options.bins, int) else len(options.bins) - 1
    smoothed = None
    if part.rest is not None:
        estimator = DensityEstimator(part.rest, known_bounds(options.matrix), session)
        per_bin = max(MIN_MOMENTS_PER_BIN, BIN_RESOLUTION / options.rtol)
        smoothed = estimator.estimate(options.rtol, estimator.moments_for(options.bins, per_bin))
        part = part if smoothed else part.solved()
    table = smoothed.mean_table() if smoothed else (np.empty(0), np.empty(0))
    distribution = Distribution(part.eigenvalues, *table)

    edges = (
        distribution.quiet_edges(num_bins)
        if isinstance(options.bins, int)
        else np.array(options.bins)
    )
    counts: FloatArray = np.histogram(part.eigenvalues, edges)[0].astype(float)
    stderr: FloatArray = np.zeros(num_bins)
    rows, order = np.unique(chosen, return_inverse=True)
    local = part.local_shares(rows, edges)
    num_moments = num_probes = 0
    if smoothed:
        estimated, stderr = smoothed.counts(edges)
        counts = counts + estimated
        num_moments, num_probes = smoothed.moments.shape
        if (sampled := (places := part.places_in_rest(rows)) >= 0).any():
            measures = estimator.local(places[sampled], num_moments)
            local[sampled] = np.maximum(np.diff(measures.below(edges), axis=0), 0).T
    return Spectrogram(
        edges=edges,
        counts=counts,
        stderr=stderr,
        nodes=graph.nodes[chosen].tolist(),
        local=local[order],
        distribution=distribution,
        matrix=options.matrix,
        probes=num_probes,
        moments=num_moments,
        device=session.backend.name,
        graph=graph.summary(options),
    )


Comparable = GraphLike | Spectrogram


@accepts(DistanceOptions)
def spectral_distance(first: Comparable, second: Comparable, options: DistanceOptions) -> float:
    """The Wasserstein-1 distance between the spectra of two graphs, of any sizes.

    Either may be a spectrogram that is already there.

    >>> spectral_distance(Graph.from_edges([(0, 1)]), Graph.from_edges([(0, 0)]))
    1.0
    """
    return float(compute_distances([first, second], options)[0, 1])


@accepts(DistanceOptions)
def spectral_distances(graphs: Sequence[Comparable], options: DistanceOptions) -> FloatArray:
    """The matrix of `spectral_distance` between all the graphs. Small ones are batched."""
    return compute_distances(graphs, options)


def compute_distances(
    given: Sequence[Comparable],
    options: DistanceOptions,
    compute: Callable[[list[Graph], SpectrogramOptions], list[Spectrogram]] = compute_spectrograms,
) -> FloatArray:
    if len(given) > MAX_COMPARED:
        raise LimitError(
            f"{len(given):,} graphs are more than the limit of {MAX_COMPARED:,}. Compare fewer."
        )
    graphs = [as_graph(each, options) for each in given if not isinstance(each, Spectrogram)]
    found = iter(compute(graphs, SpectrogramOptions(**vars(options))) if graphs else [])
    return distances_between(
        [each if isinstance(each, Spectrogram) else next(found) for each in given]
    )


def distances_between(spectra: Sequence[Spectrogram]) -> FloatArray:
    if len(kinds := {each.matrix for each in spectra}) > 1:
        raise InputError(
            f"The spectra are of different matrices: {sorted(kinds)}. Set the same matrix for all."
        )
    if not all(each.graph.nodes for each in spectra):
        raise InputError("A graph of no nodes has no spectrum to compare. Leave it out.")
    return (
        wasserstein_distances([each.distribution for each in spectra])
        if spectra
        else np.zeros((0, 0))
    )

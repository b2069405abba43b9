"""The Wasserstein-1 distances between the spectra of graphs."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sme.core.arrays import FloatArray
from sme.core.options import accepts
from sme.errors import Fix, InputError, LimitError
from sme.estimators.distributions import wasserstein_distances
from sme.graphs import GraphLike
from sme.measures import registry
from sme.measures.shared.declaration import Measure
from sme.measures.shared.network import Network
from sme.measures.spectrogram import DistanceOptions, SpectrogramOptions
from sme.results.comparison import Comparison
from sme.results.curves import Spectrogram

MAX_COMPARED = 20_000  # the distances then take 3 GB

Comparable = GraphLike | Spectrogram


@accepts(DistanceOptions)
def spectral_distance(first: Comparable, second: Comparable, options: DistanceOptions) -> float:
    """The Wasserstein-1 distance between the spectra of two graphs, of any sizes.

    Either may be a spectrogram that is already there.

    >>> from sme import Graph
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
    spectrograms: Callable[[list[Any], SpectrogramOptions], Any] | None = None,
) -> FloatArray:
    if len(given) > MAX_COMPARED:
        raise LimitError(
            f"{len(given):,} graphs are more than the limit of {MAX_COMPARED:,}. Compare fewer."
        )
    graphs = [each for each in given if not isinstance(each, Spectrogram)]
    compute = spectrograms or registry.find("spectrogram").call
    found = iter(compute(graphs, SpectrogramOptions(**vars(options))))
    return _between([each if isinstance(each, Spectrogram) else next(found) for each in given])


def _between(spectra: Sequence[Spectrogram]) -> FloatArray:
    if len(kinds := {each.matrix for each in spectra}) > 1:
        raise InputError(
            f"The spectra are of different matrices: {sorted(kinds)}. Set the same ",
            *(Fix(matrix=...), " for all."),
        )
    if not all(each.graph.nodes for each in spectra):
        raise InputError("A graph of no nodes has no spectrum to compare. Leave it out.")
    if not spectra:
        return np.zeros((0, 0))
    return wasserstein_distances([each.distribution for each in spectra])


def _compare(networks: list[Network], options: DistanceOptions) -> list[Comparison]:
    if len(networks) < 2:
        raise InputError(
            "Give at least two graphs: stored ones (?graph=ID&graph=ID), or the files of a form "
            "(curl -F file=@a.txt -F file=@b.txt)."
        )
    spectra = registry.find("spectrogram").formula(networks, SpectrogramOptions(**vars(options)))
    return [Comparison(spectra, _between(spectra))]


COMPARE = Measure(
    "spectral_distances",
    "Spectral distances",
    "The Wasserstein-1 distances between the spectra of graphs.",
    DistanceOptions,
    Comparison,
    _compare,
    signed=True,
)

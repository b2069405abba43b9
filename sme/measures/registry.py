"""The computations that a server runs: one table for its routes, its workers and the client."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from sme.core import packing
from sme.core.arrays import FloatArray
from sme.errors import InputError
from sme.graphs import Graph
from sme.measures.centrality import CentralityOptions, compute_centrality
from sme.measures.features import FeatureOptions, Features, compute_features
from sme.measures.options import RunOptions
from sme.measures.spectra import (
    DistanceOptions,
    SpectrogramOptions,
    compute_spectrograms,
    distances_between,
)
from sme.measures.traces import (
    EstradaOptions,
    HeatOptions,
    compute_estrada_index,
    compute_heat_traces,
)
from sme.results.estimates import EstradaIndex, HeatTrace
from sme.results.node_scores import Centrality
from sme.results.spectrogram import Spectrogram

Compute = Callable[[list[Graph], Any], list[Any]]


class Kind(NamedTuple):
    """`compute` gives a `result` for each graph, or for a comparison one for all."""

    options: type[RunOptions]
    compute: Compute
    result: Any
    summary: str

    def run(self, graphs: list[Graph], options: RunOptions) -> list[Any]:
        """The results without their graphs' labels, which whoever reads them has already."""
        labels = {id(graph.nodes) for graph in graphs}
        return [
            replace(found, nodes=None) if id(getattr(found, "nodes", None)) in labels else found
            for found in self.compute(graphs, options)
        ]

    def revive(self, packed: Any, graph: Graph) -> Any:
        """One result of `run`, after packing, with its labels back."""
        if packed.get("nodes", ()) is None:
            packed = packed | {"nodes": graph.nodes}
        return packing.revive(self.result, packed)


@dataclass(frozen=True)
class Comparison:
    spectra: list[Spectrogram]
    distances: FloatArray


def _compare(graphs: list[Graph], options: DistanceOptions) -> list[Comparison]:
    if len(graphs) < 2:
        raise InputError(
            "Give at least two graphs: stored ones (?graph=ID&graph=ID), or the files of a form "
            "(curl -F file=@a.txt -F file=@b.txt)."
        )
    spectra = compute_spectrograms(graphs, SpectrogramOptions(**vars(options)))
    return [Comparison(spectra, distances_between(spectra))]


def _each(compute: Callable[[Graph, Any], Any]) -> Compute:
    return lambda graphs, options: [compute(graph, options) for graph in graphs]


KINDS = {
    "centrality": Kind(
        CentralityOptions,
        _each(compute_centrality),
        Centrality,
        "Rank the nodes by subgraph centrality",
    ),
    "spectrogram": Kind(
        SpectrogramOptions, compute_spectrograms, Spectrogram, "Count the eigenvalues in bins"
    ),
    "heat-trace": Kind(
        HeatOptions, compute_heat_traces, HeatTrace, "The trace of exp(−tL) at each time"
    ),
    "estrada-index": Kind(
        EstradaOptions, _each(compute_estrada_index), EstradaIndex, "The trace of exp(βA)"
    ),
    "features": Kind(
        FeatureOptions, compute_features, Features, "Structural features of each node"
    ),
    "compare": Kind(
        DistanceOptions, _compare, Comparison, "The Wasserstein-1 distances between spectra"
    ),
}

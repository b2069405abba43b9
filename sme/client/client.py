"""The library's calls, run on a server."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import quote

import httpx

from sme.backends import DeviceInfo
from sme.client.connection import WAIT_SECONDS, Connection
from sme.core import packing
from sme.core.arrays import FloatArray
from sme.core.options import accepts, declared
from sme.core.progress import reporting
from sme.errors import InputError
from sme.graphs import Graph, GraphLike, GraphOptions, as_graph
from sme.graphs.sets import for_each, side_by_side
from sme.measures.centrality import CentralityOptions
from sme.measures.features import FeatureOptions, WalkOptions, feature_arrays
from sme.measures.options import RunOptions
from sme.measures.registry import KINDS
from sme.measures.spectra import Comparable, DistanceOptions, SpectrogramOptions, compute_distances
from sme.measures.traces import EstradaOptions, HeatOptions
from sme.results.estimates import EstradaIndex
from sme.results.node_scores import Centrality
from sme.results.spectrogram import Spectrogram

RETRY_SECONDS = 120  # enough for a server to restart
MAX_SEPARATE = 8  # more graphs than this travel side by side, as one upload


class Client:
    """Talks to `sme serve`. Graphs are read here, so results carry the caller's own labels.

    Args:
        url: The server, such as "http://localhost:8000".
        token: The server's `--token`, if it has one.
        http: A client to send with, for proxies, certificates and the like.
        retry_seconds: How long to keep trying while the server is busy or restarting.
    """

    def __init__(
        self,
        url: str,
        token: str | None = None,
        http: httpx.Client | None = None,
        retry_seconds: float = RETRY_SECONDS,
    ) -> None:
        self.connection = Connection(url, token, http, retry_seconds)

    @accepts(CentralityOptions)
    def subgraph_centrality(self, graph: GraphLike, options: CentralityOptions) -> Centrality:
        """As `sme.subgraph_centrality`. `device` names one of the server's devices."""
        result: Centrality = self._run("centrality", [as_graph(graph, options)], options)[0]
        return result

    @accepts(SpectrogramOptions)
    def spectrogram(
        self, graph: GraphLike | Sequence[GraphLike], options: SpectrogramOptions
    ) -> Any:
        """As `sme.spectrogram`."""
        return for_each(graph, options, self._spectrograms)

    @accepts(DistanceOptions)
    def spectral_distance(
        self, first: Comparable, second: Comparable, options: DistanceOptions
    ) -> float:
        """As `sme.spectral_distance`."""
        return float(compute_distances([first, second], options, self._spectrograms)[0, 1])

    @accepts(DistanceOptions)
    def spectral_distances(
        self, graphs: Sequence[Comparable], options: DistanceOptions
    ) -> FloatArray:
        """As `sme.spectral_distances`."""
        return compute_distances(graphs, options, self._spectrograms)

    @accepts(HeatOptions)
    def heat_trace(self, graph: GraphLike | Sequence[GraphLike], options: HeatOptions) -> Any:
        """As `sme.heat_trace`."""
        return for_each(graph, options, partial(self._run, "heat-trace"))

    @accepts(EstradaOptions)
    def estrada_index(self, graph: GraphLike, options: EstradaOptions) -> EstradaIndex:
        """As `sme.estrada_index`."""
        result: EstradaIndex = self._run("estrada-index", [as_graph(graph, options)], options)[0]
        return result

    @accepts(FeatureOptions)
    def node_features(self, graph: GraphLike | Sequence[GraphLike], options: FeatureOptions) -> Any:
        """As `sme.node_features`."""
        return feature_arrays(graph, options, partial(self._run, "features"))

    @accepts(WalkOptions)
    def random_walk_returns(
        self, graph: GraphLike | Sequence[GraphLike], options: WalkOptions
    ) -> Any:
        """As `sme.random_walk_returns`."""
        chosen = FeatureOptions(["random_walk"], **vars(options))
        return feature_arrays(graph, chosen, partial(self._run, "features"))

    def devices(self) -> list[DeviceInfo]:
        return [
            packing.revive(DeviceInfo, device)
            for device in self.connection.send("GET", "devices").json()
        ]

    def stored_graphs(self) -> list[dict[str, Any]]:
        """What the server has, newest first, as `GET /v1/graphs` describes it."""
        found: list[dict[str, Any]] = []
        while page := self.connection.send("GET", "graphs", params={"offset": len(found)}).json():
            found += page
        return found

    def delete_graph(self, graph_id: str) -> None:
        """Delete one of `stored_graphs` from the server, with its results."""
        self.connection.send("DELETE", f"graphs/{quote(graph_id, safe='')}")

    def close(self) -> None:
        self.connection.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _spectrograms(self, graphs: list[Graph], options: SpectrogramOptions) -> list[Spectrogram]:
        """The server knows nodes by their rows, so graphs that differ in those go separately."""
        groups = defaultdict(list)
        for place, graph in enumerate(graphs):
            groups[tuple(graph.positions(options.nodes or []).tolist())].append(place)
        found = {}
        for rows, places in groups.items():
            sent, members = replace(options, nodes=list(rows) or None), [graphs[i] for i in places]
            for place, result in zip(places, self._run("spectrogram", members, sent), strict=True):
                found[place] = replace(result, nodes=graphs[place].nodes[list(rows)].tolist())
        return [found[place] for place in range(len(graphs))]

    def _run(self, kind: str, graphs: list[Graph], options: RunOptions) -> list[Any]:
        """Upload the finished matrices, to which the options for reading no longer apply."""
        if getattr(options, "cluster", None) is not None:
            raise InputError("A server chooses its own cluster. Leave out cluster=.")
        chosen = {
            option.name: value
            for option in declared(type(options))
            if option not in declared(GraphOptions)
            and (value := getattr(options, option.name)) is not option.default
        }
        order = {"kind": kind, "options": chosen | {"weighted": True}, "wait": WAIT_SECONDS}
        matrices = [graph.matrix(options) for graph in graphs]
        if len(graphs) > MAX_SEPARATE:
            matrices = [side_by_side(matrices)]
            order["sizes"] = [graph.num_nodes for graph in graphs]
        with reporting(options.progress) as progress:
            order["graphs"] = [self.connection.store(matrix, progress) for matrix in matrices]
            progress.begin("waiting for the server", 1)
            answer = self.connection.packed("POST", "jobs", progress=progress, json=order)
            progress.advance(1)
        found = map(KINDS[kind].revive, answer, graphs)
        return [
            replace(result, graph=graph.summary(options))
            for result, graph in zip(found, graphs, strict=True)
        ]

"""The library's calls, run on a server."""

import io
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, BinaryIO, cast

import httpx
import numpy as np
from scipy.sparse import save_npz

from sme import errors, export
from sme.arrays import FloatArray
from sme.backends import DeviceInfo
from sme.centrality import CentralityOptions
from sme.estimates import EstradaIndex, HeatTrace
from sme.graphs import Graph, GraphLike, GraphOptions, as_graph
from sme.graphs.sets import for_each
from sme.options import accepts, declared
from sme.progress import reporting
from sme.ranking import Centrality
from sme.run import RunOptions
from sme.spectra import Comparable, DistanceOptions, SpectrogramOptions, compute_distances
from sme.spectrum import Spectrogram
from sme.traces import EstradaOptions, HeatOptions

CONNECT_SECONDS = 10  # an answer may take any time, but a connection may not


class Client:
    """Talks to `sme serve`. Graphs are read here, so results carry the caller's own labels.

    Args:
        url: The server, such as "http://localhost:8000".
        token: The server's `--token`, if it has one.
        http: A client to send with, for proxies, certificates and the like.
    """

    def __init__(
        self, url: str, token: str | None = None, http: httpx.Client | None = None
    ) -> None:
        self._url = (url if "://" in url else f"http://{url}").rstrip("/").removesuffix("/v1")
        if token and not (token.isascii() and token.isprintable()):
            raise errors.InputError("The token must be printable ASCII, as an HTTP header is.")
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._http = http or httpx.Client(timeout=httpx.Timeout(None, connect=CONNECT_SECONDS))
        self._owns_http = http is None

    @accepts(CentralityOptions)
    def subgraph_centrality(self, graph: GraphLike, options: CentralityOptions) -> Centrality:
        """As `sme.subgraph_centrality`. `device` names one of the server's devices."""
        graph = as_graph(graph, options)
        return self._compute("centrality", Centrality, graph, options, nodes=graph.nodes)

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
        return for_each(
            graph,
            options,
            lambda graphs, _: [self._compute("heat-trace", HeatTrace, g, options) for g in graphs],
        )

    @accepts(EstradaOptions)
    def estrada_index(self, graph: GraphLike, options: EstradaOptions) -> EstradaIndex:
        """As `sme.estrada_index`."""
        return self._compute("estrada-index", EstradaIndex, as_graph(graph, options), options)

    def devices(self) -> list[DeviceInfo]:
        return [DeviceInfo(**device) for device in self._send("GET", "devices").json()]

    def close(self) -> None:
        if self._owns_http:
            self._http.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _spectrograms(self, graphs: list[Graph], options: SpectrogramOptions) -> list[Spectrogram]:
        found = []
        for graph in graphs:
            rows = graph.positions(options.nodes or [])  # the server knows nodes by their rows
            sent = replace(options, nodes=rows.tolist() or None)
            found.append(
                self._compute(
                    "spectrogram", Spectrogram, graph, sent, nodes=graph.nodes[rows].tolist()
                )
            )
        return found

    def _compute(
        self, route: str, kind: type[export.Kind], graph: Graph, options: RunOptions, **own: Any
    ) -> export.Kind:
        """Upload the finished matrix, to which the options for reading no longer apply."""
        matrix = graph.matrix(options)
        query = {
            option.name: option.as_text(value)
            for option in declared(type(options))
            if option not in declared(GraphOptions)
            and (value := getattr(options, option.name)) is not None
        }
        if (matrix.data == 1).all():
            sent: Any = matrix.astype(np.int8)
        else:
            sent, query["weighted"] = matrix, "true"
        with tempfile.TemporaryFile() as body, reporting(options.progress) as progress:
            progress.begin("waiting for the server", 1)
            save_npz(cast(BinaryIO, body), sent, compressed=False)
            body.seek(0)
            answer = self._send("POST", route, export.NPZ_MEDIA_TYPE, params=query, content=body)
            progress.advance(1)
        return export.read_npz(
            kind, io.BytesIO(answer.content), graph=graph.summary(options), **own
        )

    def _send(
        self, method: str, route: str, accept: str = "application/json", **request: Any
    ) -> httpx.Response:
        headers = {**self._headers, "Accept": accept}
        try:
            response = self._http.request(
                method, f"{self._url}/v1/{route}", headers=headers, **request
            )
        except (httpx.TransportError, httpx.InvalidURL) as error:
            raise errors.ServerError(
                f"No answer from {self._url}: {error}. Is `sme serve` running there?"
            ) from error
        media_type = response.headers.get("Content-Type", "")
        if media_type == errors.PROBLEM_MEDIA_TYPE:
            problem = response.json()
            raise errors.from_problem_type(problem.get("type"))(problem.get("detail"))
        if not response.is_success or media_type != accept:
            raise errors.ServerError(
                f"{self._url} answered {response.status_code} {response.reason_phrase}, "
                "and not as an sme server would. Check the address."
            )
        return response

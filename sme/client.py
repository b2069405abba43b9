"""The library's calls, run on a server."""

import io
import tempfile
from typing import Any, BinaryIO, cast

import httpx
import numpy as np
from scipy.sparse import save_npz

from sme import errors, export
from sme.arrays import Matrix
from sme.backends import DeviceInfo
from sme.centrality import CentralityOptions
from sme.graphs import GraphLike, GraphOptions, as_graph
from sme.options import accepts, declared
from sme.ranking import Centrality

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
        self._url = (url if "://" in url else f"http://{url}").rstrip("/")
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._http = http or httpx.Client(timeout=httpx.Timeout(None, connect=CONNECT_SECONDS))
        self._owns_http = http is None

    @accepts(CentralityOptions)
    def subgraph_centrality(self, graph: GraphLike, options: CentralityOptions) -> Centrality:
        """As `sme.subgraph_centrality`. `device` names one of the server's devices."""
        graph = as_graph(graph, options)
        answer = self._compute("centrality", graph.matrix(options), options)
        return export.read_npz(answer, graph.nodes, graph.summary(options))

    def devices(self) -> list[DeviceInfo]:
        return [DeviceInfo(**device) for device in self._send("GET", "devices").json()]

    def close(self) -> None:
        if self._owns_http:
            self._http.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _compute(self, route: str, matrix: Matrix, options: GraphOptions) -> BinaryIO:
        """Upload the finished matrix, to which the options for reading no longer apply."""
        weighted = bool((matrix.data != 1).any())
        query: dict[str, Any] = {
            option.name: value
            for option in declared(type(options))
            if option not in declared(GraphOptions)
            and (value := getattr(options, option.name)) is not None
        }
        with tempfile.TemporaryFile() as body:
            save_npz(
                cast(BinaryIO, body),
                matrix if weighted else matrix.astype(np.int8),
                compressed=False,
            )
            body.seek(0)
            query["weighted"] = weighted
            answer = self._send("POST", route, export.NPZ_MEDIA_TYPE, params=query, content=body)
        return io.BytesIO(answer.content)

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

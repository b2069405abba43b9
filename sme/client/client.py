"""The library's calls, run on a server."""

from collections.abc import Callable, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import httpx

from sme.backends import DeviceInfo
from sme.client import orders
from sme.client.connection import WAIT_SECONDS, Connection
from sme.core import packing
from sme.core.arrays import FloatArray
from sme.core.options import accepts
from sme.errors import InputError
from sme.graphs import GraphLike, GraphOptions
from sme.measures import registry
from sme.measures.features import FeatureOptions, WalkOptions, feature_arrays
from sme.measures.shared.declaration import Measure, exposed
from sme.measures.spectral_distances import Comparable, compute_distances, of_two
from sme.measures.spectrogram import DistanceOptions

RETRY_SECONDS = 120  # enough for a server to restart


class Client:
    """Talks to `sme serve`. It has a method for each measure, with the library's arguments.

    A graph is read here, so results carry the caller's own labels. In its place may stand the id of
    a graph that the server has. `device` names one of the server's devices.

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

    if TYPE_CHECKING:

        def __getattr__(self, measure: str) -> Callable[..., Any]: ...

    @accepts(DistanceOptions)
    def spectral_distance(
        self, first: Comparable, second: Comparable, options: DistanceOptions
    ) -> float:
        """As `sme.spectral_distance`."""
        return of_two(self.spectral_distances([first, second], **vars(options)))

    @accepts(DistanceOptions)
    def spectral_distances(
        self, graphs: Sequence[Comparable], options: DistanceOptions
    ) -> FloatArray:
        """As `sme.spectral_distances`."""
        spectrograms = partial(orders.call, self.connection, registry.find("spectrogram"))
        return compute_distances(graphs, options, spectrograms)

    @accepts(FeatureOptions)
    def node_features(self, graph: GraphLike | Sequence[GraphLike], options: FeatureOptions) -> Any:
        """As `sme.node_features`."""
        compute = partial(orders.call, self.connection, registry.find("features"))
        return feature_arrays(graph, options, compute)

    @accepts(WalkOptions)
    def random_walk_returns(
        self, graph: GraphLike | Sequence[GraphLike], options: WalkOptions
    ) -> Any:
        """As `sme.random_walk_returns`."""
        return self.node_features(graph, ["random_walk"], **vars(options))

    def devices(self) -> list[DeviceInfo]:
        return [
            packing.revive(DeviceInfo, device)
            for device in self.connection.send("GET", "devices").json()
        ]

    @accepts(GraphOptions)
    def store_graph(self, path: str | PathLike[str], options: GraphOptions) -> str:
        """Upload a graph file to be kept, and give its id. The server reads it."""
        query = orders.as_query(GraphOptions, orders.chosen(options)) | {"wait": WAIT_SECONDS}
        named = {"file": path, "node_table": options.node_table}
        try:
            paths = {
                field: Path(name).expanduser() for field, name in named.items() if name is not None
            }
            files = {field: (each.name, each.read_bytes()) for field, each in paths.items()}
        except (OSError, TypeError) as error:
            raise InputError(f"store_graph takes the paths of files: {error}.") from None
        return str(self.connection.send("POST", "graphs", params=query, files=files).json()["id"])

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


def _method(measure: Measure) -> Any:
    def method(client: Client, given: Any, options: Any) -> Any:
        return orders.call(client.connection, measure, given, options)

    method.__name__, method.__qualname__ = measure.name, f"Client.{measure.name}"
    method.__doc__ = f"As `sme.{measure.name}`. {measure.summary}"
    return exposed(measure, method, "self")


for _measure in registry.every():
    if not hasattr(Client, _measure.name):
        setattr(Client, _measure.name, _method(_measure))

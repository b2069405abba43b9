"""`RemoteNeighborLoader`: the batches of `NeighborLoader`, drawn by a server."""

import copy
import hashlib
import re
import tempfile
import weakref
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch_geometric.data import Data

from sme.client import Client
from sme.client.connection import CHUNK_BYTES
from sme.errors import InputError
from sme.gnn.attributes import as_data, as_weights, classify_whole, in_edges, to_numpy, weight_kinds
from sme.gnn.loader import Draw, Made
from sme.gnn.seeds import UNSUPPORTED, SeedLoader, as_tensors, neighbor_options, refuse
from sme.sampling.sizes import FixedSizeOptions
from sme.sampling.tables import Kinds, write_npz

KEPT_BACK = "nodes", "n_id", "e_id", "batch"  # these names mean something else to the server
# Weights that cannot travel under their own name or type take one of these tables.
WEIGHTS = {"node": "node_sampling_weights", "edge": "edge_sampling_weights"}


class RemoteNeighborLoader(SeedLoader):
    """Yields what a `NeighborLoader` with the same arguments and seed yields, and the `features`.

    Args:
        server: The address of `sme serve`, or a `Client`.
        data: A graph, which is uploaded unless the server has it, or the id of a stored one.
        tables: With an id, which of the graph's attached tables to use, if it has several.
        features: Kinds of `sme.node_features`. Each becomes an attribute of its name.
        prefetch: So many batches are under way at once. Threads do that, in place of workers.

    Attributes:
        graph, tables: The ids on the server, where both stay until they are deleted.
    """

    def __init__(
        self,
        server: str | Client,
        data: Any,
        num_neighbors: list[int],
        input_nodes: Any = None,
        *,
        replace: bool = False,
        subgraph_type: str = "directional",
        disjoint: bool = False,
        weight_attr: str | None = None,
        transform: Callable[[Data], Data] | None = None,
        is_sorted: bool = False,
        filter_per_worker: bool | None = None,
        directed: bool = True,
        feature_store: None = None,
        seed: int | None = None,
        fixed_size: FixedSizeOptions | None = None,
        token: str | None = None,
        tables: str | None = None,
        features: Sequence[str] | None = ("centrality",),
        prefetch: int = 4,
        **kwargs: Any,
    ) -> None:
        refuse(**{name: kwargs.pop(name, None) for name in UNSUPPORTED})
        if feature_store is not None:
            raise InputError("feature_store is not supported: the server sends x. Leave it out.")
        if prefetch < 1:
            raise InputError(f"prefetch={prefetch} is not allowed: it is at least 1.")
        self.options = neighbor_options(num_neighbors, replace, subgraph_type, disjoint, directed)
        self.prefetch = prefetch
        self._connection = (
            server if isinstance(server, Client) else Client(server, token)
        ).connection
        if not isinstance(server, Client):
            weakref.finalize(self, self._connection.close)

        is_stored = isinstance(data, str) and re.fullmatch("[0-9a-f]{32}", data)
        source = data if is_stored else as_data(data)
        num_nodes = self._get(f"graphs/{data}")["nodes"] if is_stored else source.num_nodes
        super().__init__(input_nodes, num_nodes, transform, seed, fixed_size, **kwargs)
        # What the server does not hold is added to each batch here.
        self._rest = Data(edge_index=torch.empty(2, 0, dtype=torch.long))
        self._rest_kinds: Kinds = {}
        self.graph: str = data
        self.tables = tables
        if not is_stored:
            self.graph, self.tables, weight_attr = self._upload(source, weight_attr)

        attached = {each["id"]: each["kinds"] for each in self._get(f"graphs/{self.graph}/tables")}
        if self.tables is None and len(attached) == 1:
            [self.tables] = attached  # named now, so that another upload cannot change the run
        features = [features] if isinstance(features, str) else list(features or ())
        self._kinds = {
            **dict.fromkeys(features, "node"),
            **attached.get(self.tables, {}),
            **self._kinds,
        }
        self._request = vars(self.options) | {"weight_attr": weight_attr, "features": features}
        self._request["tables"] = self.tables
        self._fetch([], 0, timeout=None)  # the server checks all this, and computes the features

    def _get(self, route: str) -> Any:
        return self._connection.send("GET", route).json()

    def _upload(self, data: Data, weights: str | None) -> tuple[str, str, str | None]:
        """The ids of the graph and its tables, and the name of the weights among those."""
        assumed = weight_kinds(data, weights)
        kinds, edges = classify_whole(data, assumed), in_edges(data)
        arrays, self._rest = {"edge_index": to_numpy(data.edge_index)}, copy.copy(data)
        for key, kind in kinds.items():
            if kind != "graph" and key not in (*KEPT_BACK, *assumed) and _travels(data, key):
                arrays[key] = to_numpy(self._rest.pop(key))
        self._rest_kinds = {key: kind for key, kind in kinds.items() if key not in arrays}
        if table := WEIGHTS.get(self._rest_kinds.get(weights or "", "graph")):
            arrays[table], weights = as_weights(data[weights]), table

        graph = self._connection.store(edges.undirected(), keep=True)
        with tempfile.TemporaryFile() as file:
            write_npz(arrays, file)
            file.seek(0)
            digest = hashlib.sha256()
            while chunk := file.read(CHUNK_BYTES):
                digest.update(chunk)
            for known in self._get(f"graphs/{graph}/tables"):
                if digest.hexdigest().startswith(known["id"]):
                    return graph, known["id"], weights
            answer = self._connection.send(
                "POST", f"graphs/{graph}/tables", body=file, timeout=None
            )
        return graph, answer.json()["id"], weights

    def _fetch(self, seeds: list[int], seed: int, **options: Any) -> dict[str, Any]:
        wanted = self._request | {"seeds": seeds, "seed": seed}
        route = f"graphs/{self.graph}/samples"
        fields: dict[str, Any] = self._connection.packed("POST", route, json=wanted, **options)
        # All arrays view one buffer. Labels that a script collects must not keep all of it.
        arrays = [key for key, part in fields.items() if isinstance(part, np.ndarray)]
        smaller = sorted(arrays, key=lambda key: fields[key].nbytes)[:-1]
        return fields | {key: fields[key].copy() for key in smaller}

    def _make(self, draw: Draw) -> tuple[dict[str, Any], Draw]:
        return self._fetch(self._seeds[draw.items].tolist(), draw.seed), draw

    def _made(self) -> Iterator[Any]:
        return _prefetched(self._make, iter(self._draws), self.prefetch)

    def _finish(self, made: Any) -> Made:
        fields, draw = made
        fields = {key: value for key, value in fields.items() if key not in WEIGHTS.values()}
        return self._assemble(self._rest, self._rest_kinds, as_tensors(fields), draw)


def _travels(data: Data, key: str) -> bool:
    """Whether an attribute is rows of numbers that NumPy knows, with no gradient to keep."""
    value = data[key]
    if isinstance(value, Tensor):
        is_plain = not (value.requires_grad or value.is_complex() or value.dtype == torch.bfloat16)
    else:
        is_plain = isinstance(value, np.ndarray) and value.dtype.kind in "biuf"
    return is_plain and key.isidentifier() and data.__cat_dim__(key, value) == 0


def _prefetched(make: Callable[[Draw], Any], draws: Iterator[Draw], depth: int) -> Iterator[Any]:
    pool, under_way = ThreadPoolExecutor(depth), deque[Future[Any]]()
    try:
        for draw in draws:
            under_way.append(pool.submit(make, draw))
            if len(under_way) > depth:
                yield under_way.popleft().result()
        while under_way:
            yield under_way.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)

"""Transforms that add structural features to a PyG graph.

A small graph is solved on the host, without opening a device, so that a data set of them is quick
in any worker process.
"""

from contextlib import nullcontext
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import torch
from torch_geometric.transforms import BaseTransform

from sme.backends.threads import serial_blas
from sme.core.arrays import FloatArray, IntArray, Matrix
from sme.errors import Fix, InputError
from sme.estimators.features import dense
from sme.estimators.features.log_centrality import (
    components,
    log_centralities,
    log_communicabilities,
    squashed,
)
from sme.gnn.attributes import edge_indices, edge_stores, store_of
from sme.gnn.flat import Flat
from sme.graphs import as_graph
from sme.graphs.convert.walked import listed_arcs, summed
from sme.graphs.graph import OneWayError
from sme.measures.features import (
    FeatureOptions,
    WalkOptions,
    check_table,
    random_walk_returns,
)
from sme.measures.shared.options import RunOptions

UNTHREADED_SIZE = 64  # BLAS starts no threads for such products, and holding it back takes time
DENSE_SIZE = 300  # up to this many nodes, dense products beat setting up sparse ones
HOST_SIZE = 512  # up to this many, a device would gain too little to be worth starting
LINK_PREFIXES = {
    "edge_label_index": "link",
    "pos_edge_label_index": "pos_link",
    "neg_edge_label_index": "neg_link",
}

Chosen = TypeVar("Chosen", bound=RunOptions)


class AddRandomWalkPE(BaseTransform):  # type: ignore[misc]
    """Add each node's chances of being back after 1, 2, … `walk_length` random steps.

    It takes the place of PyG's transform of this name. A step follows an outgoing arc, chosen in
    proportion to `edge_weight` if there is one. In `HeteroData`, walks cross the types.

    Args:
        walk_length: The number of columns.
        attr_name: Where to put them. None appends them to `x`.
        rtol, seed, device: As in `sme.random_walk_returns`.
    """

    def __init__(
        self,
        walk_length: int,
        attr_name: str | None = "random_walk_pe",
        *,
        rtol: float = WalkOptions.rtol,
        seed: int = WalkOptions.seed,
        device: str | None = None,
    ) -> None:
        self._options = WalkOptions(walk_length, rtol=rtol, seed=seed, device=device)
        self.walk_length, self.attr_name = self._options.walk_length, attr_name

    def forward(self, data: Any) -> Any:
        flat = Flat(data)
        size, ends, weights = listed_arcs(flat.data, self._options)
        check_table(size, self.walk_length)
        solve = self._small if size <= DENSE_SIZE else self._large
        columns = solve(size, ends, weights)
        for name, rows in flat.rows.items():
            _attach(data, name, columns[rows], self.attr_name)
        return data

    def _small(self, size: int, ends: IntArray, weights: FloatArray) -> FloatArray:
        sources, targets = ends
        chances = weights / np.maximum(np.bincount(sources, weights), np.finfo(float).tiny)[sources]
        steps: Any = np.bincount(sources * size + targets, chances, size * size)
        steps = steps.astype(np.float32).reshape(size, size)  # enough, since nothing cancels
        with serial_blas() if size > UNTHREADED_SIZE else nullcontext():
            return dense.power_diagonals(steps, self.walk_length)

    def _large(self, size: int, ends: IntArray, weights: FloatArray) -> FloatArray:
        options = _placed(replace(self._options, weighted=True), size)
        return np.asarray(random_walk_returns(summed(size, ends, weights), **vars(options)))

    def __repr__(self) -> str:
        return _describe(self, self._options, walk_length=self.walk_length)


class AddSubgraphCentrality(BaseTransform):  # type: ignore[misc]
    """Add each node's log subgraph centrality at several β, scaled into [0, 1).

    Args:
        beta: One β or several. By default 0.25, 0.5 and 1.
        attr_name: Where to put the columns. None appends them to `x`, scaled to match it.
        options: As in `sme.node_features`, such as `raw`, `weighted`, `undirected` and `rtol`.
    """

    def __init__(
        self, beta: Any = None, attr_name: str | None = "subgraph_centrality", **options: Any
    ) -> None:
        self._options = FeatureOptions(["centrality"], beta=beta, **options)
        self.beta, self.attr_name = self._options.columns["centrality"], attr_name

    def forward(self, data: Any) -> Any:
        options, flat = self._options, Flat(data, self._options.weight)
        matrix = as_graph(flat.data, options).matrix(options)
        logs = _log_centralities(matrix, self.beta, options)
        owners = components(matrix)
        columns = logs if options.raw else squashed(logs, owners)
        for name, rows in flat.rows.items():
            own, store = columns[rows], store_of(data, name)
            if not options.raw and self.attr_name is None and "x" in store:
                own = own * _typical_entries(_features(store), owners[rows])[owners[rows], None]
            _attach(data, name, own, self.attr_name)
        return data

    def __repr__(self) -> str:
        return _describe(self, self._options, beta=self.beta.tolist())


class AddCommunicability(BaseTransform):  # type: ignore[misc]
    """Add how well walks join the ends of each edge, and of each candidate link.

    With G = exp(βA), the value is 1 / (1 − log c) for c = G[i, j] / √(G[i, i]·G[j, j]). It runs
    from 0, where no walk joins the two, to 1. A is made of `edge_index` alone.

    Args:
        beta: One β or several, each for a column. By default 0.25, 0.5 and 1.
        attr_name: The columns become `edge_{attr_name}`, and those of `edge_label_index`
            `link_{attr_name}`. For `pos_edge_label_index` that begins with `pos_`, and so on.
        edges: False leaves the edges out.
        options: As for `AddSubgraphCentrality`. `raw` gives log G[i, j].

    Reference: Estrada and Hatano, "Communicability in complex networks", 2008.
    """

    def __init__(
        self,
        beta: Any = None,
        attr_name: str = "communicability",
        edges: bool = True,
        **options: Any,
    ) -> None:
        if not isinstance(attr_name, str):
            raise InputError(f"attr_name={attr_name!r} is not allowed. Pass a name.")
        self._options = FeatureOptions(["centrality"], beta=beta, **options)
        self.beta, self.attr_name, self.edges = (
            self._options.columns["centrality"],
            attr_name,
            edges,
        )

    def forward(self, data: Any) -> Any:
        options, flat = self._options, Flat(data, self._options.weight)
        try:
            matrix = as_graph(flat.data, options).matrix(options)
        except OneWayError as error:
            if not any(key in own for own in edge_stores(data).values() for key in LINK_PREFIXES):
                raise
            raise OneWayError(
                "Some edges go one way only. A split that holds out one direction of an edge is "
                "given away by the other, so give RandomLinkSplit is_undirected=True, or "
                "rev_edge_types for HeteroData. Only if the graph had one-way edges before the "
                "split, pass ",
                Fix(undirected=True),
                ".",
            ) from error
        prefixes = LINK_PREFIXES | ({"edge_index": "edge"} if self.edges else {})
        wanted = {
            (name, f"{prefix}_{self.attr_name}"): flat.pairs(name, store[key], key)
            for name, store in edge_stores(data).items()
            for key, prefix in prefixes.items()
            if key in store
        }
        if not wanted:
            raise InputError("There is no edge_label_index, and edges=False leaves nothing to add.")
        columns = self._columns(matrix, torch.cat(list(wanted.values()), dim=1).numpy().T)
        parts = torch.split(_as_tensor(columns, data), [own.shape[1] for own in wanted.values()])
        for (name, key), part in zip(wanted, parts, strict=True):
            store_of(data, name)[key] = part.clone()
        return data

    def _columns(self, matrix: Matrix, pairs: IntArray) -> FloatArray:
        options = self._options
        with _placed(options, matrix.shape[0]).session() as session:
            logs = log_communicabilities(matrix, pairs, self.beta, options.rtol, session)
        if options.raw:
            return logs
        own = _log_centralities(matrix, self.beta, options)
        return np.asarray(1 / (1 - np.minimum(logs - own[pairs].mean(axis=1), 0)))

    def __repr__(self) -> str:
        return _describe(self, self._options, beta=self.beta.tolist(), edges=self.edges)


def _placed(options: Chosen, size: int) -> Chosen:
    on_host = options.device is None and size <= HOST_SIZE
    return replace(options, device="scipy") if on_host else options


def _log_centralities(matrix: Matrix, betas: FloatArray, options: FeatureOptions) -> FloatArray:
    if 0 < (size := matrix.shape[0]) <= HOST_SIZE:
        with serial_blas():
            logs = dense.log_exp_diagonals(matrix.toarray(), betas)
        if not np.isnan(logs).any():
            return logs
    with _placed(options, size).session() as session:
        return log_centralities(matrix, betas, options.rtol, session).values


def _features(store: Any) -> torch.Tensor:
    try:
        x = torch.as_tensor(store.x)
    except (TypeError, ValueError) as error:
        raise InputError("x is no table of numbers. Make it one, or pass an attr_name.") from error
    return x[:, None] if x.dim() == 1 else x


def _typical_entries(x: torch.Tensor, owners: IntArray) -> FloatArray:
    """Each component's root mean square of nonzero entries. Larger columns would drown them."""
    x = x.detach().nan_to_num(0, 0, 0)
    x = x if x.is_floating_point() else x.float()
    norms = torch.linalg.vector_norm(x, dim=1, dtype=torch.float64).cpu().numpy()
    counts = np.bincount(owners, x.count_nonzero(dim=1).cpu().numpy())
    return np.where(counts, np.sqrt(np.bincount(owners, norms**2) / counts.clip(1)), 1)


def _attach(data: Any, name: str, features: FloatArray, attr_name: str | None) -> None:
    store, columns = store_of(data, name), _as_tensor(features, data)
    if attr_name is not None or "x" not in store:
        store[attr_name or "x"] = columns
        return
    x = _features(store)
    dtype = x.dtype if x.is_floating_point() else columns.dtype  # integers would round them to 0
    store.x = torch.cat([x.to(dtype), columns.to(x.device, dtype)], dim=-1)


def _as_tensor(features: FloatArray, data: Any) -> torch.Tensor:
    device = next(iter(edge_indices(data).values())).device
    return torch.from_numpy(np.ascontiguousarray(features, np.float32)).to(device)


def _describe(transform: Any, options: object, **leading: object) -> str:
    """PyG compares this text to tell whether a stored data set was made by another transform."""
    chosen = {
        name: value
        for name, value in vars(options).items()
        if value != getattr(type(options), name) and name not in ("kinds", "progress")
    }
    settings = leading | chosen | {"attr_name": transform.attr_name}
    return f"{type(transform).__name__}({', '.join(f'{k}={v!r}' for k, v in settings.items())})"

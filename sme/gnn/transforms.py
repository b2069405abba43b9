"""Transforms that add structural features to a PyG graph.

A small graph is solved on the host, without opening a device, so that a data set of them is quick
in any worker process.
"""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from torch_geometric.transforms import BaseTransform

from sme.backends.session import Session
from sme.backends.threads import serial_blas
from sme.core.arrays import FloatArray, IntArray
from sme.errors import InputError
from sme.estimators.features import dense
from sme.estimators.features.log_centrality import log_centralities, squashed
from sme.estimators.features.returns import mixed_returns, step_mixes
from sme.graphs import GraphOptions, as_graph
from sme.graphs.convert.objects import from_pyg
from sme.graphs.sparse import canonical
from sme.graphs.weights import Unusable
from sme.measures.features import FeatureOptions, WalkOptions, check_table
from sme.measures.options import RunOptions

UNTHREADED_SIZE = 64  # BLAS starts no threads for such products, and holding it back takes time
DENSE_SIZE = 300  # up to this many nodes, dense products beat setting up sparse ones
HOST_SIZE = 512  # up to this many, a device would gain too little to be worth starting
SYMMETRY = 1e-6  # an arc and its mirror image whose weights are this close differ by rounding
_UNWEIGHTED = GraphOptions()


class AddRandomWalkPE(BaseTransform):  # type: ignore[misc]
    """Add each node's chances of being back after 1, 2, … `walk_length` random steps.

    It takes the place of PyG's transform of this name. A step follows an outgoing arc, chosen in
    proportion to `edge_weight` if there is one.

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
        size, ends, weights = _arcs(data)
        check_table(size, self.walk_length)
        solve = self._small if size <= DENSE_SIZE else self._large
        return _attach(data, solve(size, ends, weights), self.attr_name)

    def _small(self, size: int, ends: IntArray, weights: FloatArray) -> FloatArray:
        sources, targets = ends
        chances = weights / np.maximum(np.bincount(sources, weights), np.finfo(float).tiny)[sources]
        steps: Any = np.bincount(sources * size + targets, chances, size * size)
        steps = steps.astype(np.float32).reshape(size, size)  # enough, since nothing cancels
        with serial_blas() if size > UNTHREADED_SIZE else nullcontext():
            return dense.power_diagonals(steps, self.walk_length)

    def _large(self, size: int, ends: IntArray, weights: FloatArray) -> FloatArray:
        matrix = canonical("The graph", csr_array((weights, tuple(ends)), shape=(size, size)))
        directed = (abs(matrix - matrix.T) > SYMMETRY * matrix).nnz > 0
        mixes = [step_mixes(self.walk_length)]
        with _session(self._options, size) as session:
            return mixed_returns(matrix, mixes, self._options.rtol, session, directed).values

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
        options = self._options
        matrix = as_graph(_homogeneous(data), options).matrix(options)
        size = matrix.shape[0]
        logs: FloatArray = np.array(np.nan)
        if 0 < size <= HOST_SIZE:
            with serial_blas():
                logs = dense.log_exp_diagonals(matrix.toarray(), self.beta)
        if np.isnan(logs).any():
            with _session(options, size) as session:
                logs = log_centralities(matrix, self.beta, options.rtol, session).values
        if not options.raw:
            owners = np.zeros(len(logs), int) if data.batch is None else data.batch.cpu().numpy()
            logs = squashed(logs, owners)
            if self.attr_name is None and data.x is not None:
                logs *= _typical_entries(_features(data), owners)[owners, None]
        return _attach(data, logs, self.attr_name)

    def __repr__(self) -> str:
        return _describe(self, self._options, beta=self.beta.tolist())


def _session(options: RunOptions, size: int) -> AbstractContextManager[Session]:
    on_host = options.device is None and size <= HOST_SIZE
    return (replace(options, device="scipy") if on_host else options).session()


def _homogeneous(data: Any) -> Any:
    if not hasattr(data, "edge_index"):
        raise InputError(
            f"A {type(data).__name__} has no single edge_index. Pass a Data; for a heterogeneous "
            "graph, call to_homogeneous() first."
        )
    return data


def _arcs(data: Any) -> tuple[int, IntArray, FloatArray]:
    """The number of nodes, the rows of sources and targets, and weights of at most 1."""
    edges = from_pyg(_homogeneous(data), _UNWEIGHTED)
    if data.edge_weight is None:
        return len(edges.nodes), edges.ends.T, np.ones(len(edges.ends))
    if isinstance(edges.weights, Unusable):
        raise InputError(f"{edges.weights.cause}. Fix it, or leave out edge_weight.")
    if (edges.weights < 0).any():
        raise InputError(f"{edges.origin}: a weight is negative. Fix it, or leave out edge_weight.")
    return len(edges.nodes), edges.ends.T, edges.weights / (edges.weights.max(initial=0) or 1)


def _features(data: Any) -> torch.Tensor:
    try:
        x = torch.as_tensor(data.x)
    except (TypeError, ValueError) as error:
        raise InputError("x is no table of numbers. Make it one, or pass an attr_name.") from error
    return x[:, None] if x.dim() == 1 else x


def _typical_entries(x: torch.Tensor, owners: IntArray) -> FloatArray:
    """Each graph's root mean square of nonzero entries: columns far above would drown the rest."""
    x = x.detach().nan_to_num(0, 0, 0)
    x = x if x.is_floating_point() else x.float()
    norms = torch.linalg.vector_norm(x, dim=1, dtype=torch.float64).cpu().numpy()
    counts = np.bincount(owners, x.count_nonzero(dim=1).cpu().numpy())
    return np.where(counts, np.sqrt(np.bincount(owners, norms**2) / counts.clip(1)), 1)


def _attach(data: Any, features: FloatArray, attr_name: str | None) -> Any:
    columns = torch.from_numpy(np.ascontiguousarray(features, np.float32))
    if attr_name is not None or data.x is None:
        data[attr_name or "x"] = columns.to(data.edge_index.device)
        return data
    x = _features(data)
    dtype = x.dtype if x.is_floating_point() else columns.dtype  # integers would round them to 0
    data.x = torch.cat([x.to(dtype), columns.to(x.device, dtype)], dim=-1)
    return data


def _describe(transform: Any, options: object, **leading: object) -> str:
    """PyG compares this text to tell whether a stored data set was made by another transform."""
    chosen = {
        name: value
        for name, value in vars(options).items()
        if value != getattr(type(options), name) and name not in ("kinds", "progress")
    }
    settings = leading | chosen | {"attr_name": transform.attr_name}
    return f"{type(transform).__name__}({', '.join(f'{k}={v!r}' for k, v in settings.items())})"

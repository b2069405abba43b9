"""Functions of large symmetric matrices, estimated from Chebyshev series on random probes."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sme import export as export
    from sme import functions as functions
    from sme import plots as plots
    from sme.backends import DeviceInfo as DeviceInfo
    from sme.backends import devices as devices
    from sme.client import Client as Client
    from sme.energy import EnergyReport as EnergyReport
    from sme.energy import compare_energy as compare_energy
    from sme.graphs import Graph as Graph
    from sme.graphs import read_graph as read_graph
    from sme.measures.centrality import subgraph_centrality as subgraph_centrality
    from sme.measures.features import Features as Features
    from sme.measures.features import node_features as node_features
    from sme.measures.features import random_walk_returns as random_walk_returns
    from sme.measures.matrix_functions import apply as apply
    from sme.measures.matrix_functions import diagonal as diagonal
    from sme.measures.matrix_functions import entries as entries
    from sme.measures.matrix_functions import trace as trace
    from sme.measures.spectra import spectral_distance as spectral_distance
    from sme.measures.spectra import spectral_distances as spectral_distances
    from sme.measures.spectra import spectrogram as spectrogram
    from sme.measures.traces import estrada_index as estrada_index
    from sme.measures.traces import heat_trace as heat_trace
    from sme.results.estimates import Estimate as Estimate
    from sme.results.estimates import EstradaIndex as EstradaIndex
    from sme.results.estimates import HeatTrace as HeatTrace
    from sme.results.estimates import Trace as Trace
    from sme.results.node_scores import Centrality as Centrality
    from sme.results.spectrogram import Spectrogram as Spectrogram

from sme.errors import (
    BusyError,
    CancelledError,
    DeviceError,
    InputError,
    LimitError,
    NotFoundError,
    ServerError,
    SmeError,
    StorageError,
    ToleranceError,
)

# Each name loads its module on first use, so that a program pays only for what it calls.
_HOMES = {
    "Centrality": "results.node_scores",
    "Client": "client",
    "DeviceInfo": "backends",
    "Graph": "graphs",
    "devices": "backends",
    "read_graph": "graphs",
    "subgraph_centrality": "measures.centrality",
    "EnergyReport": "energy",
    "compare_energy": "energy",
    "Estimate": "results.estimates",
    "EstradaIndex": "results.estimates",
    "HeatTrace": "results.estimates",
    "Trace": "results.estimates",
    "Features": "measures.features",
    "node_features": "measures.features",
    "random_walk_returns": "measures.features",
    "apply": "measures.matrix_functions",
    "diagonal": "measures.matrix_functions",
    "entries": "measures.matrix_functions",
    "trace": "measures.matrix_functions",
    "spectral_distance": "measures.spectra",
    "spectral_distances": "measures.spectra",
    "spectrogram": "measures.spectra",
    "Spectrogram": "results.spectrogram",
    "estrada_index": "measures.traces",
    "heat_trace": "measures.traces",
}
__all__ = [
    "BusyError",
    "CancelledError",
    "DeviceError",
    "InputError",
    "LimitError",
    "NotFoundError",
    "ServerError",
    "SmeError",
    "StorageError",
    "ToleranceError",
]
__all__ += _HOMES


def __getattr__(name: str) -> Any:
    if name in ("export", "functions", "plots"):
        return importlib.import_module(f"sme.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'sme' has no attribute {name!r}")
    return getattr(importlib.import_module(f"sme.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

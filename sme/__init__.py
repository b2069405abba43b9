"""Functions of large symmetric matrices, estimated from Chebyshev series on random probes."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sme import export as export
    from sme import functions as functions
    from sme import plots as plots
    from sme.backends import DeviceInfo as DeviceInfo
    from sme.backends import devices as devices
    from sme.centrality import subgraph_centrality as subgraph_centrality
    from sme.client import Client as Client
    from sme.energy import EnergyReport as EnergyReport
    from sme.energy import compare_energy as compare_energy
    from sme.estimates import Estimate as Estimate
    from sme.estimates import EstradaIndex as EstradaIndex
    from sme.estimates import HeatTrace as HeatTrace
    from sme.estimates import Trace as Trace
    from sme.features import Features as Features
    from sme.features import node_features as node_features
    from sme.features import random_walk_returns as random_walk_returns
    from sme.funm import apply as apply
    from sme.funm import diagonal as diagonal
    from sme.funm import entries as entries
    from sme.funm import trace as trace
    from sme.graphs import Graph as Graph
    from sme.graphs import read_graph as read_graph
    from sme.ranking import Centrality as Centrality
    from sme.spectra import spectral_distance as spectral_distance
    from sme.spectra import spectral_distances as spectral_distances
    from sme.spectra import spectrogram as spectrogram
    from sme.spectrum import Spectrogram as Spectrogram
    from sme.traces import estrada_index as estrada_index
    from sme.traces import heat_trace as heat_trace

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
    "Centrality": "ranking",
    "Client": "client",
    "DeviceInfo": "backends",
    "Graph": "graphs",
    "devices": "backends",
    "read_graph": "graphs",
    "subgraph_centrality": "centrality",
    "EnergyReport": "energy",
    "compare_energy": "energy",
    "Estimate": "estimates",
    "EstradaIndex": "estimates",
    "HeatTrace": "estimates",
    "Trace": "estimates",
    "Features": "features",
    "node_features": "features",
    "random_walk_returns": "features",
    "apply": "funm",
    "diagonal": "funm",
    "entries": "funm",
    "trace": "funm",
    "spectral_distance": "spectra",
    "spectral_distances": "spectra",
    "spectrogram": "spectra",
    "Spectrogram": "spectrum",
    "estrada_index": "traces",
    "heat_trace": "traces",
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

"""Functions of large symmetric matrices, estimated from Chebyshev series on random probes."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sme.backends import DeviceInfo as DeviceInfo
    from sme.backends import devices as devices
    from sme.centrality import subgraph_centrality as subgraph_centrality
    from sme.client import Client as Client
    from sme.graphs import Graph as Graph
    from sme.graphs import read_graph as read_graph
    from sme.ranking import Centrality as Centrality

from sme.errors import DeviceError, InputError, LimitError, ServerError, SmeError, ToleranceError

# Each name loads its module on first use, so that a program pays only for what it calls.
_HOMES = {
    "Centrality": "ranking",
    "Client": "client",
    "DeviceInfo": "backends",
    "Graph": "graphs",
    "devices": "backends",
    "read_graph": "graphs",
    "subgraph_centrality": "centrality",
}
__all__ = ["DeviceError", "InputError", "LimitError", "ServerError", "SmeError", "ToleranceError"]
__all__ += _HOMES


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sme' has no attribute {name!r}")
    return getattr(importlib.import_module(f"sme.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

"""Find the measures. A file is imported only when its measure is asked for."""

import functools
import importlib
import pkgutil
from typing import TYPE_CHECKING, Any

from sme import measures

if TYPE_CHECKING:
    from sme.measures.shared.declaration import Measure

# The routes and commands that are not the library's name with hyphens.
_SHORT = {
    "subgraph_centrality": "centrality",
    "spectral_distances": "compare",
    "node_features": "features",
}
_SHAPES = "nodes", "pairs", "scalar", "curve", "other"

_entered: dict[str, "Measure"] = {}


def enter(measure: "Measure") -> None:
    _entered[measure.route] = measure


def route(name: str) -> str:
    return _SHORT.get(name, name.replace("_", "-"))


def find(name: str) -> "Measure":
    """The measure with this route. Raises KeyError if there is none."""
    if name not in _entered:
        for module in _modules():
            if route(module) == name:
                _load(module)
    return _entered[name]


def every() -> list["Measure"]:
    """All measures by their results' shapes, subgraph centrality first."""
    for module in _modules():
        _load(module)
    return sorted(
        _entered.values(),
        key=lambda each: (
            _SHAPES.index(each.result.shape_name),
            each.route != "centrality",
            each.name,
        ),
    )


def names() -> list[str]:
    """The files that are named for a function of the library."""
    return [module for module in _modules() if module != "features"]


@functools.cache
def _modules() -> list[str]:
    found = pkgutil.iter_modules(measures.__path__)
    return [module.name for module in found if module.name not in ("registry", "shared")]


def _load(module: str) -> Any:
    return importlib.import_module(f"{measures.__name__}.{module}")

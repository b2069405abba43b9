"""Collect a graph from a format that lists nodes by id, and edges between ids, with attributes."""

import math
import re
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from reprlib import repr as brief
from typing import Any

import numpy as np

from sme.errors import InputError
from sme.graphs.edges import Edges
from sme.graphs.graph import Graph, build
from sme.graphs.labels import label_array
from sme.graphs.options import GraphOptions
from sme.graphs.read.tables.words import WEIGHTS, plain
from sme.graphs.weights import Weights, checked, no_weights

NAMES = ("label", "name")
SERIAL = re.compile(r"(n\d+::)*n?\d+(\.0)?")  # the ids that igraph, yEd and Gephi make up


class Attribute:
    """The values of the attribute that the user chose, or else of the usual ones."""

    def __init__(self, chosen: str | None, usual: Sequence[str]) -> None:
        self._values: dict[str, dict[Any, Any]] = {
            plain(name): {} for name in (usual if chosen is None else [chosen])
        }
        self.seen: dict[str, dict[Any, Any] | None] = {}

    def add(self, owner: Hashable, attributes: Mapping[str, Any]) -> None:
        for name, value in attributes.items():
            if name not in self.seen:
                self.seen[name] = self._values.get(plain(name))
            if (values := self.seen[name]) is not None and value != "":
                values[owner] = value

    def in_use(self) -> Iterator[dict[Any, Any]]:
        """Each candidate's values by their owners, the most usual first."""
        return filter(None, self._values.values())


class Listing:
    """Messages place an edge by its `number`, which counts the `unit`."""

    def __init__(self, origin: str, options: GraphOptions, unit: str = "line") -> None:
        self._origin, self._options, self._unit = origin, options, unit
        self._rows: dict[Hashable, int] = {}
        self._names = Attribute(options.label, NAMES)
        self._ends: list[Hashable] = []
        self._numbers: list[int] = []
        self._arcs: list[bool] = []
        self._weights = Attribute(options.weight, WEIGHTS)

    def add_node(self, id: Hashable, attributes: Mapping[str, Any]) -> None:
        if id is None:
            raise InputError(f"{self._origin}: node {len(self._rows) + 1} has no id. Give it one.")
        if id in self._rows:
            raise InputError(f"{self._origin}: two nodes have the id {brief(id)}. Change one.")
        self._rows[id] = len(self._rows)
        self._names.add(id, attributes)

    def add_edge(
        self, number: int, ends: Sequence[Hashable], attributes: Mapping[str, Any], is_arc: bool
    ) -> None:
        if None in ends:
            raise InputError(
                f"{self._origin}, {self._unit} {number}: the edge needs a source and a target. "
                "Add them, or remove it."
            )
        self._weights.add(len(self._numbers), attributes)
        self._ends += ends
        self._numbers.append(number)
        self._arcs.append(is_arc)

    def add_default(self, name: str, value: str | None) -> None:
        """Give an edge attribute's value on edges that lack it."""
        self._weights.add(None, {name: value or ""})

    def build(self, *, directed: bool | None = False, prefer_ids: bool = False) -> Graph:
        """`directed` makes every edge an arc, and None says that the file may not tell.

        With `prefer_ids`, only serial ids yield to names.
        """
        rows = self._rows or {id: row for row, id in enumerate(dict.fromkeys(self._ends))}
        try:
            ends = np.fromiter(map(rows.__getitem__, self._ends), np.int32).reshape(-1, 2)
        except KeyError as error:
            raise InputError(
                f"{self._place(self._ends.index(error.args[0]) // 2)}: no node has the id "
                f"{brief(error.args[0])}. Add the node, or remove the edge."
            ) from None
        nodes = label_array(self._labels(list(rows), prefer_ids))
        arcs = directed or np.array(self._arcs, dtype=bool)
        marks = None if directed is None and not np.any(arcs) else arcs
        return build(Edges(self._origin, nodes, ends, self._checked_weights(), marks))

    def _place(self, edge: int) -> str:
        return f"{self._origin}, {self._unit} {self._numbers[edge]}"

    def _labels(self, ids: list[Hashable], prefer_ids: bool) -> list[Hashable]:
        chosen = self._options.label
        are_names = prefer_ids and not all(SERIAL.fullmatch(str(id)) for id in ids)
        if chosen == "id" or (chosen is None and are_names) or not ids:
            return ids
        for values in self._names.in_use():
            names = {id: x for id, x in values.items() if isinstance(x, str | int)}
            if chosen or 2 * len(set(names.values())) > len(names):  # or else they are classes
                return _distinct(ids, names)
        if chosen is None:
            return ids
        raise InputError(
            f"{self._origin}: no node has the attribute label={chosen!r}. "
            f"Give one of {[*{'id': 0, **self._names.seen}][:20]}."
        )

    def _checked_weights(self) -> Weights:
        """As in networkx, an edge without the attribute or a default has weight 1."""
        written = next(self._weights.in_use(), {})
        if not written and self._numbers:
            others = [*self._weights.seen][:20]
            return no_weights(self._origin, f"Name one of {others}" if others else None)
        default = written.pop(None, 1)
        values = np.full(len(self._numbers), _as_float(default))
        values[list(written)] = list(map(_as_float, written.values()))
        return checked(values, lambda edge: (self._place(edge), written.get(edge, default)))


def several_graphs(origin: str) -> InputError:
    return InputError(f"{origin}: the file holds several graphs. Save the one to use on its own.")


def _distinct(ids: list[Hashable], names: Mapping[Hashable, Hashable]) -> list[Hashable]:
    """A node without a name keeps its id, and nodes that share one get their ids behind it."""
    labels = [names.get(id, id) for id in ids]
    counts = Counter(labels)
    labels = [x if counts[x] == 1 else f"{x} ({id})" for x, id in zip(labels, ids, strict=True)]
    return labels if len(set(labels)) == len(ids) else ids


def _as_float(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        return math.nan
    except OverflowError:
        return math.inf

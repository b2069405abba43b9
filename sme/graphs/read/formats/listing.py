"""Collect a graph from a format that lists nodes by id, and edges between ids, with attributes."""

import math
import re
from array import array
from collections.abc import Hashable, Iterator, Mapping, Sequence
from reprlib import repr as brief
from typing import Any, Generic, TypeVar

import numpy as np

from sme.errors import Fix, InputError, Setting
from sme.graphs.convert.sides import build_list
from sme.graphs.edges import Edges
from sme.graphs.graph import Graph
from sme.graphs.labels import distinct_names, in_rising_order, label_array
from sme.graphs.options import GraphOptions
from sme.graphs.read.tables.words import WEIGHTS, plain
from sme.graphs.weights import Weights, checked, no_weights

NAMES = ("label", "name")
SERIAL = re.compile(r"(n\d+::)*n?\d+(\.0)?")  # the ids that igraph, yEd and Gephi make up


class Numbers:
    """An attribute of edges, held as floats. The edge None stands for the default."""

    def __init__(self) -> None:
        self.edges, self.values = array("q"), array("d")
        self.default: Any = None
        self.bad: dict[int, Any] = {}  # the first that is no weight, as it was written

    def __setitem__(self, edge: int | None, value: Any) -> None:
        if edge is None:
            self.default = value
            return
        self.edges.append(edge)
        self.values.append(number := _as_float(value))
        if not self.bad and not math.isfinite(number):
            self.bad[edge] = value

    def __bool__(self) -> bool:
        return bool(self.edges) or self.default is not None


Store = TypeVar("Store", Numbers, dict[Hashable, Any])


class Attribute(Generic[Store]):
    """The values of the attribute that the user chose, or else of the usual ones."""

    def __init__(self, chosen: str | None, usual: Sequence[str], store: type[Store]) -> None:
        names = usual if chosen is None else [chosen]
        self._stores: dict[str, Store] = {plain(name): store() for name in names}
        self.seen: dict[str, Store | None] = {}

    def add(self, owner: Any, attributes: Mapping[str, Any]) -> None:
        for name, value in attributes.items():
            if name not in self.seen:
                self.seen[name] = self._stores.get(plain(name))
            if (store := self.seen[name]) is not None and value != "":
                store[owner] = value

    def in_use(self) -> Iterator[Store]:
        """Each candidate's values, the most usual first."""
        return filter(None, self._stores.values())


class Listing:
    """Messages place an edge by its `number`, which counts the `unit`."""

    def __init__(self, origin: str, options: GraphOptions, unit: str = "line") -> None:
        self._origin, self._options, self._unit = origin, options, unit
        self._rows: dict[Hashable, int] = {}
        self._names = Attribute[dict[Hashable, Any]](options.label, NAMES, dict)
        self.used: dict[Hashable, int] = {}  # the ids that edges name, as they first appear
        self._ends, self._numbers, self._arcs = array("i"), array("q"), bytearray()
        self._weights = Attribute(options.weight, WEIGHTS, Numbers)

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
        for end in ends:
            self._ends.append(self.used.setdefault(end, len(self.used)))
        self._numbers.append(number)
        self._arcs.append(is_arc)

    def add_default(self, name: str, value: str | None) -> None:
        """Give an edge attribute's value on edges that lack it."""
        self._weights.add(None, {name: value or ""})

    def build(
        self, *, directed: bool | None = False, prefer_ids: bool = False, **notes: Any
    ) -> Graph:
        """`directed` makes every edge an arc, and None says that the file may not tell.

        With `prefer_ids`, only serial ids yield to names.
        """
        rows = self._rows or self.used
        try:
            ends = np.fromiter(map(rows.__getitem__, self.used), np.int32)[np.asarray(self._ends)]
        except KeyError as error:
            edge = self._ends.index(self.used[error.args[0]]) // 2
            raise InputError(
                f"{self._place(edge)}: no node has the id {brief(error.args[0])}. "
                "Add the node, or remove the edge."
            ) from None
        nodes = label_array(self._labels(list(rows), prefer_ids))
        nodes, ends = (nodes, ends) if self._rows else in_rising_order(nodes, ends)
        arcs = directed or np.frombuffer(self._arcs, dtype=bool)
        marks = None if directed is None and not np.any(arcs) else arcs
        edges = Edges(self._origin, nodes, ends.reshape(-1, 2), self._checked_weights(), marks)
        return build_list(edges, self._options.bipartite and not self._rows, **notes)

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
                return distinct_names(ids, names)
        if chosen is None:
            return ids
        raise InputError(
            *(f"{self._origin}: no node has the attribute ", Setting(label=chosen), ". "),
            f"Give one of {[*{'id': 0, **self._names.seen}][:20]}.",
            fixes=[Fix(label=...)],
        )

    def _checked_weights(self) -> Weights:
        """As in networkx, an edge without the attribute or a default has weight 1."""
        written = next(self._weights.in_use(), Numbers())
        if not written and self._numbers:
            others = [*self._weights.seen][:20]
            return no_weights(self._origin, f"Name one of {others}" if others else None)
        default = 1 if written.default is None else written.default
        values = np.full(len(self._numbers), _as_float(default))
        values[np.asarray(written.edges)] = written.values
        return checked(values, lambda edge: (self._place(edge), written.bad.get(edge, default)))


def several_graphs(origin: str) -> InputError:
    return InputError(f"{origin}: the file holds several graphs. Save the one to use on its own.")


def _as_float(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        return math.nan
    except OverflowError:
        return math.inf

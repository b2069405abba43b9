"""What a measure declares, and how any measure is run."""

import functools
import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Concatenate, Literal, ParamSpec, TypeAlias, TypeVar

import numpy as np

from sme.core import packing
from sme.core.arrays import IntArray
from sme.core.options import Trait, accepts, declared
from sme.errors import Fix, InputError, Setting
from sme.export import Entry
from sme.graphs import Graph, GraphLike, NegativeWeightError, OneWayError
from sme.graphs.sets import for_each
from sme.graphs.symmetric import as_is, as_square, as_symmetric
from sme.measures import registry
from sme.measures.shared.network import Network
from sme.measures.shared.options import RunOptions
from sme.results.comparison import Comparison
from sme.results.result import Result

P = ParamSpec("P")
Found = TypeVar("Found", bound=Result)
Arcs: TypeAlias = Literal["never", "optional", "always"]
Compute: TypeAlias = Callable[[list[Graph], Any], list[Any]]


@dataclass(frozen=True)
class Measure:
    """One computation, for every way in. Making it enters it in the registry.

    Attributes:
        name: That of the library's function, and of the client's method.
        formula: From networks and options to a result for each network and each β, in that order.
        arcs: Whether it takes one-way arcs. "always" takes an unmarked edge list as arcs too.
        signed: Whether it takes negative weights.
        weighted: Whether it uses the weights without being asked.
        subject: "matrix" takes a symmetric matrix as it is, and no list of them.
        networkx: The functions of networkx that it stands in for.
    """

    name: str
    title: str
    summary: str
    options: type[RunOptions]
    result: type[Result]
    formula: Callable[[list[Network], Any], list[Any]]
    arcs: Arcs = "never"
    signed: bool = False
    weighted: bool = False
    subject: Literal["graph", "matrix"] = "graph"
    networkx: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        registry.enter(self)

    @property
    def route(self) -> str:
        """The name of its command and its route."""
        return registry.route(self.name)

    @property
    def is_joint(self) -> bool:
        """Whether all the graphs together give one result."""
        return self.result is Comparison

    def call(self, given: Any, options: RunOptions, compute: Compute | None = None) -> Any:
        """A result for a graph, and a list for a list of graphs, or of β, or of lists for both."""

        def grouped(graphs: list[Any], options: RunOptions) -> list[Any]:
            return options.grouped((compute or self.compute)(graphs, options))

        if self.subject == "matrix":
            return grouped([as_square(given, options)], options)[0]
        return for_each(given, options, grouped)

    def compute(self, graphs: list[Graph], options: RunOptions) -> list[Any]:
        return self.formula([self.network(graph, options) for graph in graphs], options)

    def network(self, graph: Graph, options: RunOptions) -> Network:
        """Take from a graph what the options ask for, or refuse it."""
        for option in declared(type(options)):
            if Trait.REQUIRED in option.traits and getattr(options, option.name) is None:
                raise InputError(f"{self.title} needs ", Fix(**{option.name: ...}), ".")
        if self.subject == "matrix":
            matrix = as_symmetric(graph, options)
            return Network(graph, matrix, graph.summary(as_is(graph, options)), self.title)
        if self.weighted and options.weighted is None:
            options = replace(options, weighted=_has_weights(graph))
        if self.arcs == "always":
            options = replace(options, directed=not options.undirected)
        kind: Any = getattr(options, "matrix", "adjacency")
        arcs = self.arcs != "never"
        try:
            matrix = graph.matrix(options, arcs=arcs, signed=self.signed and "laplac" not in kind)
        except OneWayError as error:
            raise _naming(error, "arcs", lambda each: each.arcs != "never") from None
        except NegativeWeightError as error:
            raise _naming(error, "negative weights", lambda each: each.signed) from None
        rows = _among(graph, getattr(options, "among", None))
        return Network(graph, matrix, graph.summary(options, arcs=arcs), self.title, kind, rows)

    def run(self, graphs: list[Graph], options: RunOptions) -> list[Any]:
        """The results without their graphs' labels, which whoever reads them has already."""
        shared = {id(part) for graph in graphs for part in (graph.nodes, graph.node_table)}
        return [
            {name: None if id(value) in shared else value for name, value in found.fields().items()}
            for found in self.compute(graphs, options)
        ]

    def revive(self, packed: list[dict[str, Any]], labels: Sequence[tuple[Any, Any]]) -> list[Any]:
        """The results of `run` after packing, with each graph's nodes and node table back."""
        found = []
        for place, fields in enumerate(packed):
            nodes, table = labels[place * len(labels) // len(packed)]
            own = {"labels": nodes, "node_table": table}
            own |= {"nodes": nodes} if fields.get("nodes") is None else {}
            found.append(packing.revive(self.result, fields | own))
        return found

    def entries(self, results: list[Any], graphs: list[Graph], names: list[str]) -> list[Entry]:
        """The results of `compute`, each with its graphs, for `export`."""
        if self.is_joint:
            return [Entry(replace(results[0], names=tuple(names)), graphs)]
        places = (place * len(graphs) // len(results) for place in range(len(results)))
        return [
            Entry(result, [graphs[place]], names[place] if len(graphs) > 1 else None)
            for result, place in zip(results, places, strict=True)
        ]


def _has_weights(graph: Graph) -> bool:
    """Where some other column or attribute may hold them, ask rather than count each edge as 1."""
    fault, columns = graph.notes.fault, graph.notes.columns
    if fault and not (fault.is_absent and (len(columns) == 2 if columns else not fault.can_help)):
        raise fault.error(is_optional=False)
    return not fault


def _among(graph: Graph, among: Any) -> IntArray | None:
    if among is None:
        return None
    if hasattr(among, "__array__"):
        labels: Any = np.ravel(among)
    else:
        labels = list(among) if isinstance(among, Iterable) else [among]
    if len(labels) and isinstance(labels[0], bool | np.bool_):  # True would find the node 1
        raise InputError(Setting(among=...), " takes labels, not a mask. Pass nodes[mask].")
    return graph.among(labels)


def _naming(error: InputError, what: str, takes: Callable[[Measure], bool]) -> InputError:
    names = ", ".join(each.name for each in registry.every() if takes(each))
    return type(error)(*error.parts, f" These measures take {what}: {names}.")


def measure(
    title: str,
    options: Callable[P, RunOptions],
    result: type[Found],
    *,
    batched: bool = False,
    **traits: Any,
) -> Callable[
    [Callable[..., Any]], Callable[Concatenate[GraphLike | Sequence[Any], P], Found | Any]
]:
    """Declare `formula(network, options, session)` as a measure, and give the library's function.

    The formula sees one network and one β at a time, or if `batched` the list of all networks. The
    first line of its docstring is the measure's summary. `traits` are fields of `Measure`.
    """

    def declare(formula: Callable[..., Any]) -> Any:
        def for_all(networks: list[Network], chosen: RunOptions) -> list[Any]:
            with chosen.session() as session:
                if batched:
                    return list(formula(networks, chosen, session))
                settings = chosen.settings()
                return [formula(each, one, session) for each in networks for one in settings]

        summary = (formula.__doc__ or title).partition("\n")[0]
        kind: Any = options
        declared = Measure(formula.__name__, title, summary, kind, result, for_all, **traits)
        function = functools.wraps(formula)(lambda given, chosen: declared.call(given, chosen))
        return exposed(declared, function)

    return declare


def exposed(declared: Measure, function: Any, *leading: str) -> Any:
    """Let `function(*leading, graph, options)` take the measure's options as its arguments."""
    plain = inspect.Parameter.POSITIONAL_OR_KEYWORD
    parameters = [inspect.Parameter(name, plain) for name in (*leading, declared.subject, "_")]
    function.__signature__ = inspect.Signature(parameters, return_annotation=declared.result)
    return accepts(declared.options)(function)

"""A graph as a measure's formula sees it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sme.backends.session import Session
from sme.core.arrays import FloatArray, IntArray, Matrix
from sme.graphs import Graph, GraphSummary
from sme.graphs.symmetric import MatrixKind, graph_matrix
from sme.linalg.radius import spectral_radius
from sme.measures.options import AUTO_BETA
from sme.results.node_scores import Centrality
from sme.results.scalars import Scalar


@dataclass(frozen=True)
class Network:
    """What several values of β share. The engine remembers its work on each of these matrices.

    Attributes:
        adjacency: A[i, j] for an arc from i to j, with the weights and directions asked for.
        among: The rows of the nodes to rank, or None for all.
    """

    graph: Graph
    adjacency: Matrix
    summary: GraphSummary
    title: str
    kind: MatrixKind = "adjacency"
    among: IntArray | None = None

    @cached_property
    def matrix(self) -> Matrix:
        """The matrix that the option `matrix` names."""
        return graph_matrix(self.adjacency, self.kind)

    def beta(self, given: Any, session: Session) -> float:
        """The number that one value of the option stands for."""
        if given != "auto":
            return float(given)
        return AUTO_BETA / (spectral_radius(self.matrix, session) or 1)

    def facts(self, session: Session, probes: int = 0) -> dict[str, Any]:
        """The fields that every result has."""
        return {"probes": probes, "device": session.backend.name, "graph": self.summary}

    def ranking_facts(self, session: Session, probes: int = 0) -> dict[str, Any]:
        labels = {"labels": self.graph.nodes, "node_table": self.graph.node_table}
        return self.facts(session, probes) | labels | {"measure": self.title}

    def node_scores(
        self, log_values: FloatArray, session: Session, probes: int = 0, **fields: Any
    ) -> Centrality:
        """`log_values` are those of the nodes `among`."""
        facts = self.ranking_facts(session, probes)
        return Centrality(log_values=log_values, rows=self.among, **facts, **fields)

    def scalar(
        self, value: float, stderr: float, session: Session, probes: int = 0, **fields: Any
    ) -> Scalar:
        facts = self.facts(session, probes) | fields
        return Scalar(measure=self.title, value=float(value), stderr=float(stderr), **facts)

"""Subgraph centrality: the diagonal of exp(βA)."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from sme.core.options import accepts
from sme.estimators.exponential import Ranking, Request, rank_diagonal
from sme.graphs import Graph, GraphLike, as_graph
from sme.measures.options import MIN_RTOL, RunOptions
from sme.results.node_scores import Centrality

MIN_BETA = 1e-100  # far smaller, and the logarithms of the values would all round to 0
TELLING_REACH = 2  # at this βλ₁ walks of all lengths count


@dataclass(frozen=True)
class CentralityOptions(RunOptions):
    beta: Annotated[
        float,
        Field(
            ge=MIN_BETA, allow_inf_nan=False, description="A closed walk of length k counts βᵏ/k!."
        ),
    ] = 1.0
    rtol: Annotated[
        float,
        Field(
            ge=MIN_RTOL,
            lt=1,
            description="95% of nodes are within this error, relative to value − 1.",
        ),
    ] = 0.02
    exact_top: Annotated[
        int, Field(ge=0, description="So many leading nodes of the ranking are exact to 1e-4.")
    ] = 100


@accepts(CentralityOptions)
def subgraph_centrality(graph: GraphLike, options: CentralityOptions) -> Centrality:
    """Estimate exp(βA)[i, i], the weighted count of closed walks, for every node i.

    Probes are added until an audit against exact values shows that 95% of the nodes are within
    `rtol`. The first `exact_top` nodes of the ranking are then computed exactly. The README lists
    the other options, and docs/method.md gives the method.

    >>> result = subgraph_centrality(Graph.from_edges([("a", "b"), ("b", "c")]))
    >>> result.top(1)[0].node, round(result.to_dict()["b"], 6)
    ('b', 2.178184)

    Raises:
        InputError: The graph or an option is wrong, or past a limit (`LimitError`), or `rtol`
            cannot be met within the work limit (`ToleranceError`).

    Reference: Estrada and Rodríguez-Velázquez, "Subgraph centrality in complex networks", 2005.
    """
    return compute_centrality(as_graph(graph, options), options)


def compute_centrality(graph: Graph, options: CentralityOptions) -> Centrality:
    matrix = graph.matrix(options)
    with options.session() as session:
        found = rank_diagonal(
            matrix, options.exact_top, Request(options.beta, options.rtol, session)
        )
    return Centrality(
        nodes=graph.nodes,
        log_values=np.logaddexp(0, found.log_excess),
        error=found.error,
        certain_top=found.certain_top,
        beta=options.beta,
        probes=found.num_probes,
        device=session.backend.name,
        graph=graph.summary(options),
        notes=_notes(found, options.beta),
    )


def _notes(found: Ranking, beta: float) -> tuple[str, ...]:
    if 2 * found.num_dominated <= len(found.log_excess):
        return ()
    smaller = TELLING_REACH * beta / found.reach
    return (
        f"At beta={beta:g} the leading eigenvector decides most values, so this is the ranking of "
        f"eigenvector centrality. For local structure, try beta={smaller:.2g}.",
    )

"""The nodes that are most like a given one, by their normalised communicability with it."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field

from sme.backends.session import Session
from sme.core.options import Trait
from sme.estimators.walks import related_walks
from sme.graphs import Graph
from sme.measures.shared.declaration import measure
from sme.measures.shared.network import Network
from sme.measures.shared.options import Beta, ExactTop, MostRtol, NodeOptions
from sme.results.node_scores import Centrality


@dataclass(frozen=True)
class RelatedOptions(NodeOptions):
    node: Annotated[Any, Field(description="The label of the node."), Trait.REQUIRED] = None
    beta: Beta = "auto"
    rtol: MostRtol = 0.02
    exact_top: ExactTop = 100

    def by_row(self, graph: Graph) -> dict[str, Any]:
        return {"node": int(graph.positions([self.node])[0])}


@measure("Related nodes", RelatedOptions, Centrality)
def related_nodes(network: Network, options: RelatedOptions, session: Session) -> Centrality:
    """Rank the nodes by how closely walks tie them to one node, from 0 to 1.

    The score is G[node, j] / √(G[node, node]·G[j, j]) for G = exp(βA): the cosine of the angle
    between the two in the space of walks. The node itself scores 1, and other components 0.

    >>> from sme import Graph
    >>> path = Graph.from_edges([("a", "b"), ("b", "c"), ("c", "d")])
    >>> [row.node for row in related_nodes(path, "b").top(3)]
    ['b', 'a', 'c']

    Reference: Estrada and Hatano, "Communicability angle and the spatial efficiency of networks",
    2016.
    """
    row, beta = options.by_row(network.graph)["node"], network.beta(options.beta, session)
    found = related_walks(
        network.matrix, beta, row, options.rtol, session, options.exact_top, network.among
    )
    accuracy = {"error": found.error, "certain_top": found.certain_top}
    return network.node_scores(found.log_values, session, found.num_probes, beta=beta, **accuracy)

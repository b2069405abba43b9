"""Graph energy: the sum of the sizes of the eigenvalues."""

from dataclasses import dataclass

from sme.backends.session import Session
from sme.estimators.general.absolute import absolute_trace
from sme.measures.shared.declaration import measure
from sme.measures.shared.network import Network
from sme.measures.shared.options import MatrixOptions, TraceRtol
from sme.results.scalars import Scalar


@dataclass(frozen=True)
class GraphEnergyOptions(MatrixOptions):
    rtol: TraceRtol = 0.005


@measure("Graph energy", GraphEnergyOptions, Scalar, signed=True)
def graph_energy(network: Network, options: GraphEnergyOptions, session: Session) -> Scalar:
    """Σ abs(λ) over the eigenvalues of the adjacency matrix.

    >>> from sme import Graph
    >>> round(graph_energy(Graph.from_edges([(0, 1), (1, 2), (2, 0)])).value, 6)
    4.0

    Reference: Gutman, "The energy of a graph", 1978.
    """
    found = absolute_trace(network.matrix, options.rtol, session)
    return network.scalar(found.values[0], found.stderr[0], session, found.num_probes)

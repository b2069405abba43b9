"""The spectral radius λ₁."""

from dataclasses import dataclass

from sme.backends.session import Session
from sme.linalg import radius
from sme.measures.shared.declaration import measure
from sme.measures.shared.network import Network
from sme.measures.shared.options import MatrixOptions, UniformRtol
from sme.results.scalars import Scalar


@dataclass(frozen=True)
class RadiusOptions(MatrixOptions):
    rtol: UniformRtol = 1e-8


@measure("Spectral radius", RadiusOptions, Scalar, arcs="optional", signed=True)
def spectral_radius(network: Network, options: RadiusOptions, session: Session) -> Scalar:
    """λ₁, the largest size of an eigenvalue: the rate at which the number of walks grows.

    It is 0 for an acyclic graph.

    >>> from sme import Graph
    >>> round(spectral_radius(Graph.from_edges([(0, 1), (1, 2), (2, 0)])).value, 6)
    2.0
    """
    value = radius.spectral_radius(network.matrix, session, network.is_symmetric, options.rtol)
    return network.scalar(value, 0, session)

"""The von Neumann entropy of a graph's Laplacian."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy  # which loads its special functions on first use

from sme.backends.session import Session
from sme.core.arrays import FloatArray
from sme.estimators.general import traces
from sme.graphs.symmetric import graph_matrix
from sme.measures.shared.declaration import measure
from sme.measures.shared.network import Network
from sme.measures.shared.options import RunOptions, TraceRtol
from sme.results.scalars import Scalar

ATOL = 1e-10  # one edge alone has the entropy 0


@dataclass(frozen=True)
class EntropyOptions(RunOptions):
    rtol: TraceRtol = 0.005


@measure("Von Neumann entropy", EntropyOptions, Scalar)
def von_neumann_entropy(network: Network, options: EntropyOptions, session: Session) -> Scalar:
    """−Σ μ ln μ over the eigenvalues of L / tr L: high if regular, low if centralised.

    It is 0 for a graph without edges.

    >>> from sme import Graph
    >>> round(von_neumann_entropy(Graph.from_edges([(0, 1), (1, 2), (2, 0)])).value, 6)
    0.693147

    Reference: Braunstein, Ghosh and Severini, "The Laplacian of a graph as a density matrix", 2006.
    """
    laplacian = graph_matrix(network.adjacency, "laplacian")
    if not laplacian.nnz:
        return network.scalar(0, 0, session)
    density: Any = laplacian / laplacian.trace()
    found = traces(density, [_entropy], options.rtol, session, ATOL)
    return network.scalar(found.values[0], found.stderr[0], session, found.num_probes)


def _entropy(masses: FloatArray) -> FloatArray:
    """Rounding may put the bound of a Laplacian's spectrum just below 0."""
    return np.asarray(scipy.special.entr(np.maximum(masses, 0)))

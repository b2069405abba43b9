"""The diagonal of any function of a symmetric matrix."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from sme.backends.session import Session
from sme.core.arrays import Function, Matrix
from sme.estimators import general
from sme.estimators.general import Entries
from sme.estimators.published import published_diagonal
from sme.linalg import chebyshev
from sme.linalg.costs import Allowance
from sme.linalg.interval import fitting_interval
from sme.measures.shared.declaration import measure
from sme.measures.shared.named_functions import FunctionOptions
from sme.measures.shared.network import Network
from sme.results.estimates import Estimate


@dataclass(frozen=True, kw_only=True)
class DiagonalOptions(FunctionOptions):
    method: Annotated[
        Literal["auto", "published"],
        Field(description='"published" takes fixed numbers of probes and terms, and no tolerance.'),
    ] = "auto"
    probes: Annotated[int, Field(ge=1, le=2**24, description="For the published method.")] = 1024
    block: Annotated[int, Field(ge=1, description="Its probes in one pass.")] = 128
    terms: Annotated[int, Field(ge=1, le=chebyshev.MAX_TERMS, description="Its terms.")] = 64


@measure("The diagonal of f(A)", DiagonalOptions, Estimate, subject="matrix")
def diagonal(network: Network, options: DiagonalOptions, session: Session) -> Estimate:
    """f(A)[i, i] of a symmetric matrix, for every row i.

    95% of them are within `atol + rtol·|value|`. A list of functions shares one pass.

    >>> diagonal(np.array([[0, 1], [1, 0]]), np.exp).values.round(6)
    array([1.543081, 1.543081])

    `method="published"` is the estimator of Giefers, Staar and Polig (FPL 2016), unchanged. It
    does not know its error, which on a graph with hubs is far larger than most entries.
    """
    matrix, listed = network.matrix, options.functions()
    if options.method == "published":
        found = _published(matrix, listed, options, session)
    else:
        found = general.diagonal(matrix, listed, *options.tolerances(session))
    return options.estimate(found, network, session)


def _published(
    matrix: Matrix, listed: list[Function], options: DiagonalOptions, session: Session
) -> Entries:
    values, unknown = np.zeros((len(listed), matrix.shape[0])), np.full(len(listed), np.nan)
    if values.size:
        interval = fitting_interval(matrix, listed, options.bounds, session, Allowance(matrix))
        sizes = options.probes, options.block, options.terms
        values[:] = [published_diagonal(matrix, f, interval, *sizes, session) for f in listed]
    return Entries(values, unknown, np.full(values.shape, np.nan), options.probes)

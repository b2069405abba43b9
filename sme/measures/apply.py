"""Any function of a symmetric matrix, times vectors."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from sme.backends.session import Session
from sme.core.options import Trait
from sme.errors import InputError
from sme.estimators import general
from sme.graphs import Graph
from sme.measures.shared.declaration import measure
from sme.measures.shared.named_functions import Chosen, FunctionOptions, Rtol
from sme.measures.shared.network import Network
from sme.results.estimates import Estimate


@dataclass(frozen=True)
class _Operand(Chosen):
    vectors: Annotated[
        Any,
        Field(description="A number for each row of the matrix, or a column for each vector."),
        Trait.ARRAY,
        Trait.REQUIRED,
    ] = None


@dataclass(frozen=True)
class ApplyOptions(FunctionOptions, _Operand):
    rtol: Rtol = 1e-6

    def by_row(self, graph: Graph) -> dict[str, Any]:
        source = self.vectors
        try:
            given = np.asarray(source.detach().cpu() if hasattr(source, "detach") else source)
        except (TypeError, ValueError) as error:
            raise InputError(f"The vectors do not form an array: {error}") from error
        if given.ndim not in (1, 2) or len(given) != graph.num_nodes:
            raise InputError(
                f"The vectors need {graph.num_nodes:,} rows, and have the shape {given.shape}."
            )
        with suppress(ValueError, TypeError, OverflowError):  # numbers may come as text
            given = given.astype(np.float64) if given.dtype.kind in "biufUO" else given
        if given.dtype != np.float64 or not np.isfinite(given).all():
            raise InputError("The vectors must be real and finite. Fix or drop those that are not.")
        return {"vectors": given}


@measure("f(A) times vectors", ApplyOptions, Estimate, subject="matrix")
def apply(network: Network, options: ApplyOptions, session: Session) -> Estimate:
    """f(A)·v of a symmetric matrix, for a vector or for each column.

    A list of functions shares one pass.

    >>> apply(np.array([[0, 1], [1, 0]]), np.exp, [1, 1]).values.round(6)
    array([2.718282, 2.718282])
    """
    given = options.by_row(network.graph)["vectors"]
    columns = given[:, None] if given.ndim == 1 else given
    found = general.products(
        network.matrix, options.functions(), columns, *options.tolerances(session)
    )
    values, atols = (each.reshape(len(each), *given.shape) for each in (found.values, found.atols))
    return options.estimate(replace(found, values=values, atols=atols), network, session)

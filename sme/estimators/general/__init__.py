"""Any function of any symmetric matrix: its diagonal, other entries, products and trace.

Sums over walks go to `walks`, which keeps each value's own digits. Any other function comes from
eigenpairs or from a Chebyshev series. It is then right for the scale of its own rows, or refused.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from sme.backends.session import Session
from sme.core.arrays import FloatArray, Function, IntArray, Interval, Matrix
from sme.estimators.general import non_negative
from sme.estimators.general.entries import signed_entries
from sme.estimators.general.hutchinson import Traces
from sme.estimators.general.problem import Entries, Problem, diagonal_pairs
from sme.estimators.general.products import signed_products
from sme.estimators.general.traces import log_traces, traces_of_graphs
from sme.functions import named
from sme.linalg.bounds import checked_bounds

__all__ = ["Entries", "Traces", "diagonal", "entries", "log_traces", "products", "traces"]


def diagonal(
    matrix: Matrix,
    functions: Sequence[Function],
    rtol: float,
    session: Session,
    atol: float | None = None,
    bounds: Interval | None = None,
) -> Entries:
    return entries(matrix, functions, diagonal_pairs(matrix), rtol, session, atol, bounds)


def entries(
    matrix: Matrix,
    functions: Sequence[Function],
    pairs: IntArray,
    rtol: float,
    session: Session,
    atol: float | None = None,
    bounds: Interval | None = None,
) -> Entries:
    return _by_kind(
        Problem(matrix, functions, rtol, session, atol, bounds),
        lambda problem: non_negative.entries(problem, pairs),
        lambda problem: signed_entries(problem, pairs),
    )


def products(
    matrix: Matrix,
    functions: Sequence[Function],
    vectors: FloatArray,
    rtol: float,
    session: Session,
    atol: float | None = None,
    bounds: Interval | None = None,
) -> Entries:
    return _by_kind(
        Problem(matrix, functions, rtol, session, atol, bounds),
        lambda problem: non_negative.products(problem, vectors),
        lambda problem: signed_products(problem, vectors),
    )


def traces(
    matrix: Matrix,
    functions: Sequence[Function],
    rtol: float,
    session: Session,
    atol: float | None = None,
    bounds: Interval | None = None,
) -> Traces:
    """The largest eigenvalues carry a sum over closed walks, so only sinh's can be drowned."""
    problem = Problem(matrix, list(map(named, functions)), rtol, session, atol, bounds)
    non_negative.check_poles(problem)
    return non_negative.mend_odd_traces(problem, traces_of_graphs(problem, [matrix.shape[0]])[0])


def _by_kind(
    problem: Problem, walks: Callable[[Problem], Entries], signed: Callable[[Problem], Entries]
) -> Entries:
    """Take each sum over walks alone, and the other functions in one pass."""
    listed = list(map(named, problem.functions))
    is_walk = np.array([non_negative.counts_walks(problem.matrix, f) for f in listed])
    if is_walk.any() and problem.bounds and problem.matrix.shape[0]:
        checked_bounds(problem.matrix, problem.session, problem.bounds)
    found = [walks(replace(problem, functions=[listed[k]])) for k in np.flatnonzero(is_walk)]
    if not is_walk.all():
        found.append(
            signed(replace(problem, functions=[listed[k] for k in np.flatnonzero(~is_walk)]))
        )
    if len(found) == 1:
        return found[0]
    order = np.argsort(np.argsort(~is_walk, kind="stable"))
    values, errors, atols = (
        np.concatenate([getattr(each, name) for each in found])[order]
        for name in ("values", "errors", "atols")
    )
    return Entries(values, errors, atols, max(each.num_probes for each in found))

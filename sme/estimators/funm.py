"""f(A) for any symmetric matrix: from eigenpairs where that is cheaper, and else from series."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from sme.backends.session import Session
from sme.core.arrays import FloatArray, Function, IntArray, Interval, Matrix
from sme.errors import ToleranceError
from sme.estimators import eigenpairs
from sme.estimators.costs import lapack_cost, product_cost
from sme.estimators.entries import Entries, EntryEstimator
from sme.estimators.trace import TraceEstimator, Traces
from sme.linalg.expansion import Expansion, Survey, expand, fitting_interval
from sme.linalg.pattern.components import Components
from sme.linalg.pattern.ordering import inverse, local_order, restrict

EXACT_SIZE = 512  # LAPACK then takes about as long as the shortest series would
TRACE_COLUMNS = 128  # the probes that a trace typically takes, at two terms for each product
ENTRY_COLUMNS = 2048  # and the same for entries
VANISHING = 1e-10  # of the largest |f|: the default atol of a product with a unit vector


@dataclass(frozen=True)
class Problem:
    functions: Sequence[Function]
    rtol: float
    atol: float | None
    bounds: Interval | None
    session: Session

    def traces(self, matrix: Matrix) -> Traces:
        eigenvalues: FloatArray = np.empty(0)
        # In a large matrix, a search for small components would cost more than the trace.
        if matrix.nnz > max(EXACT_SIZE**2, matrix.shape[0]):
            rest = restrict(matrix, local_order(matrix))
        else:
            components = Components(matrix)
            small, large = components.split(EXACT_SIZE)
            eigenvalues = components.eigenvalues(small)[components.nodes(small)]
            rest = restrict(matrix, components.nodes(large))
        interval = self._interval(rest, TRACE_COLUMNS) if rest.shape[0] else None
        if interval is None:
            eigenvalues = np.append(eigenvalues, np.linalg.eigvalsh(rest.toarray()))
        known = eigenpairs.values_at(self.functions, eigenvalues, self.bounds).sum(axis=1)
        if interval is None:
            return Traces(known, np.zeros_like(known))
        return TraceEstimator(
            rest, self.functions, interval, known, self.rtol, self.atol, self.session
        ).estimate()

    def entries(self, matrix: Matrix, pairs: IntArray) -> Entries:
        components = Components(matrix)
        ordered, interval = restrict(matrix, components.order), None
        if len(pairs) and len(components.split(EXACT_SIZE)[1]):
            interval = self._interval(ordered, min(len(pairs), ENTRY_COLUMNS))
        if interval is None:
            tolerances = self.rtol, self.atol, self.bounds
            if exact := eigenpairs.exact_entries(components, self.functions, pairs, *tolerances):
                return exact
            interval = fitting_interval(ordered, self.functions, self.bounds, self.session)
        moved = inverse(components.order)[pairs]
        return EntryEstimator(
            ordered, self.functions, interval, moved, self.rtol, self.atol, self.session
        ).estimate()

    def products(self, matrix: Matrix, vectors: FloatArray) -> Entries:
        """f(A)·vectors. The tolerances apply to the Euclidean norm of each column."""
        found = np.zeros((len(self.functions), *vectors.shape))
        peaks = np.abs(vectors).max(axis=0, initial=0)
        if not len(used := np.flatnonzero(peaks)):
            return Entries(found, *np.zeros((2, len(found))))
        scaled = vectors[:, used] / peaks[used]  # whose squares neither overflow nor vanish
        units, lengths = scaled / (norms := np.linalg.norm(scaled, axis=0)), norms * peaks[used]

        def sizes_of(products: FloatArray, largest: FloatArray) -> FloatArray:
            """For each function, the least size that rtol refers to."""
            floor = VANISHING * largest[:, None] if self.atol is None else self.atol / lengths
            norms = largest[:, None] * np.linalg.norm(products / largest[:, None, None], axis=1)
            return np.asarray((norms + floor / self.rtol).min(axis=1))

        products, errors, largest = self._unit_products(matrix, units, sizes_of)
        errors = errors / sizes_of(products, largest)
        if (errors > self.rtol).any():
            raise ToleranceError(f"Rounding alone breaks rtol={self.rtol:g}. Raise rtol or atol.")
        found[..., used] = products * lengths
        atols = (
            VANISHING * largest * lengths.max()
            if self.atol is None
            else np.full(len(found), self.atol)
        )
        return Entries(found, errors, atols)

    def _unit_products(
        self,
        matrix: Matrix,
        vectors: FloatArray,
        sizes_of: Callable[[FloatArray, FloatArray], FloatArray],
    ) -> tuple[FloatArray, FloatArray, FloatArray]:
        """The products; and for each function, their error and its largest size."""
        components = Components(matrix)
        order, columns = components.order, vectors.shape[1]
        ordered = restrict(matrix, order)
        interval = (
            self._interval(ordered, max(columns, 16))
            if len(components.split(EXACT_SIZE)[1])
            else None
        )
        if interval is None:
            found, largest = eigenpairs.exact_products(
                components, self.functions, vectors, self.bounds
            )
            return found, eigenpairs.ROUNDING * largest, largest

        found, load = np.empty((len(self.functions), *vectors.shape)), self.session.loader(ordered)

        def attempt(series: Expansion) -> FloatArray:
            operator = load(series.precision)
            operator.progress.begin("applying the series", series.num_terms * columns)
            for first in range(0, columns, width := series.block_width(operator)):
                part = order, slice(first, first + width)
                for index, block in enumerate(
                    series.apply(operator, operator.upload(vectors[part]))
                ):
                    found[index][part] = series.units[index] * operator.download(block)
            return self.rtol * sizes_of(found, series.units)

        series = expand(self.functions, interval, self.rtol / 20, attempt, self.session)
        return found, series.errors, series.units

    def _interval(self, matrix: Matrix, num_columns: int) -> Interval | None:
        """The interval for the series, or None if they would take longer than eigenpairs."""
        interval = fitting_interval(matrix, self.functions, self.bounds, self.session)
        if math.isinf(cost := lapack_cost(matrix.shape[0], vectors=True)):
            return interval
        affordable = cost / (product_cost(matrix) * num_columns)
        try:
            needed = max(len(Survey(f, interval).series(self.rtol / 1000)) for f in self.functions)
        except ToleranceError:
            return None
        return interval if needed < affordable else None

"""What is known of a graph's eigenvalues before any bins are chosen."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from sme.backends.session import Session
from sme.core.arrays import FloatArray, IntArray, Interval, Matrix
from sme.estimators.density import DensityEstimator
from sme.estimators.distributions import Distribution
from sme.estimators.smoothing import Smoothed
from sme.linalg.eigenpairs import Eigenvalues
from sme.linalg.pattern.components import Components, places_in

EXACT_SIZE = 3072  # LAPACK then takes about a second, and resolves what no series can
MIN_MOMENTS_PER_BIN = 4  # the kernel is then narrower than half a bin
# Over rtol, the moments for each bin: 16 by default, which misplace about 1%.
BIN_RESOLUTION = 0.005
VISIBLE_ROUNDING = 1e-6  # of the narrowest bin: with less, an eigenvalue on an edge is meant to be


class Spectrum:
    """The exact eigenvalues of one graph's small components, and a smoothed rest."""

    def __init__(self, components: Components, exact: FloatArray, rows: slice) -> None:
        """`exact` has an eigenvalue and its uncertainty in each node's place, or else NaN."""
        self._components, self._exact, self._rows = components, exact, rows
        self._sampled = np.empty(0, int)
        self._smoothed: Smoothed | None = None

    def estimate(
        self, known: Interval | None, bins: int | list[float], rtol: float, session: Session
    ) -> None:
        components, is_left = self._components, np.isnan(self._exact[0, self._rows])
        if is_left.any():
            labels = components.holding(self._rows.start + np.flatnonzero(is_left))
            self._estimator = DensityEstimator(components.submatrix(labels), known, session)
            per_bin = max(MIN_MOMENTS_PER_BIN, BIN_RESOLUTION / rtol)
            self._smoothed = self._estimator.estimate(
                rtol, self._estimator.moments_for(bins, per_bin)
            )
            if self._smoothed:
                self._sampled = components.nodes(labels)
            else:
                _solve(components, labels, self._exact)
        own = self._exact[:, self._rows]
        self._eigenvalues, self._uncertainty = own[:, ~np.isnan(own[0])]
        table = self._smoothed.mean_table() if self._smoothed else (np.empty(0), np.empty(0))
        self.distribution = Distribution(np.sort(self._eigenvalues), *table)
        self.num_moments, self.num_probes = (
            (len(self._smoothed.moments), self._estimator.num_probes) if self._smoothed else (0, 0)
        )

    def counts(self, edges: FloatArray) -> tuple[FloatArray, FloatArray]:
        """With their standard errors, which count the eigenvalues that rounding may misplace."""
        counts: FloatArray = np.histogram(self._eigenvalues, edges)[0].astype(float)
        stderr = np.zeros_like(counts)
        if (is_rough := self._uncertainty > VISIBLE_ROUNDING * np.diff(edges).min()).any():
            values, uncertainty = self._eigenvalues[is_rough], self._uncertainty[is_rough]
            first, last = (np.searchsorted(edges, values + side * uncertainty) for side in (-1, 1))
            first, last = first[first < last], last[first < last]
            changes = np.bincount(first, minlength=len(edges) + 2)
            changes -= np.bincount(last + 1, minlength=len(edges) + 2)
            stderr += np.cumsum(changes)[1 : len(edges)] / 2
        if not self._smoothed:
            return counts, stderr
        estimated, noise = self._smoothed.counts(edges)
        return counts + estimated, np.hypot(stderr, noise)

    def local(self, chosen: IntArray, edges: FloatArray) -> FloatArray:
        """For these rows of the graph, their eigenvectors' squared entries summed by bin."""
        wanted, order = np.unique(self._rows.start + chosen, return_inverse=True)
        shares, components = np.zeros((len(wanted), len(edges) - 1)), self._components
        if not len(wanted):
            return shares
        places = places_in(self._sampled, len(components.order))[wanted]
        for nodes, dense in components.stacks(components.holding(wanted[places < 0])):
            values, vectors = np.linalg.eigh(dense)
            values = Eigenvalues.of(dense, values).values
            for stack, place in np.argwhere(np.isin(nodes, wanted)):
                row, weights = (
                    np.searchsorted(wanted, nodes[stack, place]),
                    vectors[stack, place] ** 2,
                )
                shares[row] = np.histogram(values[stack], edges, weights=weights)[0]
        if self._smoothed and (places >= 0).any():
            measures = self._estimator.local(places[places >= 0], self._smoothed)
            shares[places >= 0] = np.maximum(np.diff(measures.below(edges), axis=0), 0).T
        return shares[order]


def spectra(
    matrix: Matrix,
    sizes: Sequence[int],
    known: Interval | None,
    bins: int | list[float],
    rtol: float,
    session: Session,
) -> list[Spectrum]:
    """For a block-diagonal matrix of graphs, whose small components share their LAPACK calls."""
    components, exact = Components(matrix), np.full((2, matrix.shape[0]), np.nan)
    _solve(components, np.flatnonzero(components.sizes <= EXACT_SIZE), exact)
    found = [Spectrum(components, exact, slice(*e)) for e in pairwise(accumulate(sizes, initial=0))]
    for spectrum in found:
        spectrum.estimate(known, bins, rtol, session)
    return found


def _solve(components: Components, labels: IntArray, exact: FloatArray) -> None:
    for nodes, dense in components.stacks(labels):
        spectrum = Eigenvalues.of(dense)
        exact[:, nodes] = spectrum.values, spectrum.uncertainty

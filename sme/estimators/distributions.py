"""Distributions of eigenvalues: where to cut them into bins, and how far apart they are."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from sme.core.arrays import FloatArray

# How far, in bins, the outer edges may lie beyond the spectrum. Irrational steps vary the grid.
_OVERHANGS = 0.05 + np.sort(np.arange(12) * (np.sqrt(5) - 1) / 2 % 1)
_CLEARANCES = np.array(
    [0.01, 0.04, 0.12]
)  # in bins: eigenvalues this near an edge count against it
KERNEL_STEPS = 8  # of the grid: two standard deviations of the smoothing


@dataclass(frozen=True)
class Distribution:
    """Sorted exact `eigenvalues`, and a smooth rest with the mass `cumulative` up to `grid`."""

    eigenvalues: FloatArray
    grid: FloatArray
    cumulative: FloatArray

    @property
    def span(self) -> tuple[float, float]:
        points = np.concatenate([self.eigenvalues, self.grid])
        return (float(points.min()), float(points.max())) if len(points) else (0.0, 0.0)

    def below(self, points: FloatArray) -> FloatArray:
        """How many eigenvalues lie at or below each point."""
        smooth = np.interp(points, self.grid, self.cumulative) if len(self.grid) else 0.0
        return np.searchsorted(self.eigenvalues, points, side="right") + smooth

    def blur(self, points: FloatArray) -> FloatArray:
        """How far smoothing may have moved `below`: half the mass within the kernel's reach."""
        if not len(self.grid):
            return np.zeros(np.shape(points))
        places = np.interp(points, self.grid, steps := np.arange(len(self.grid)))
        after, before = (
            np.interp(places + s * KERNEL_STEPS, steps, self.cumulative) for s in (1, -1)
        )
        return np.asarray(after - before) / 2

    def quiet_edges(self, num_bins: int) -> FloatArray:
        """Equal bins around the spectrum, shifted and stretched so that no edge cuts a spike."""
        low, high = self.span
        width = (high - low if high > low else max(abs(low), 1)) / num_bins
        starts, stops = np.meshgrid(low - width * _OVERHANGS, high + width * _OVERHANGS)
        candidates = np.linspace(starts.ravel(), stops.ravel(), num_bins + 1, axis=1)
        near = [
            self.below(candidates + gap) - self.below(candidates - gap)
            for gap in width * _CLEARANCES
        ]
        crowding = np.tensordot(_CLEARANCES**-0.5, near, 1).sum(axis=1)
        return np.asarray(candidates[crowding.argmin()])

    def quantiles(self) -> tuple[FloatArray, FloatArray]:
        """A step function: the value up to each rising level, the last of which is 1."""
        values = np.concatenate([self.eigenvalues, (self.grid[1:] + self.grid[:-1]) / 2])
        masses = np.concatenate([np.ones(len(self.eigenvalues)), np.diff(self.cumulative)])
        order = np.argsort(values, kind="stable")
        levels = np.cumsum(masses[order])
        return levels / levels[-1], values[order]


def pooled(distributions: Sequence[Distribution]) -> Distribution:
    """The spectrum of all the graphs together."""
    smooth = [each for each in distributions if len(each.grid)]
    grid = np.unique(np.concatenate([[], *(each.grid for each in smooth)]))
    masses = [np.interp(grid, each.grid, each.cumulative) for each in smooth]
    eigenvalues = np.sort(np.concatenate([each.eigenvalues for each in distributions]))
    return Distribution(eigenvalues, grid, sum(masses, np.zeros_like(grid)))


def wasserstein_distances(distributions: Sequence[Distribution]) -> FloatArray:
    """The area between each two quantile functions. Those with the same steps go together."""
    from scipy.spatial.distance import cdist

    levels, values = zip(*(distribution.quantiles() for distribution in distributions), strict=True)
    members = defaultdict(list)
    for index, steps in enumerate(levels):
        members[steps.tobytes()].append(index)
    groups = [
        (group, levels[group[0]], np.array([values[i] for i in group]))
        for group in members.values()
    ]

    distances = np.zeros((len(levels), len(levels)))
    for both in combinations_with_replacement(groups, 2):
        (rows, first, _), (columns, second, _) = both
        joint = np.union1d(first, second)
        widths = np.diff(joint, prepend=0)
        left, right = (stack[:, np.searchsorted(steps, joint)] * widths for _, steps, stack in both)
        distances[np.ix_(rows, columns)] = cdist(left, right, "cityblock")
    return np.maximum(distances, distances.T)

"""Distributions from the exact moments of chosen eigenvalues."""

import numpy as np
import pytest
from numpy.polynomial.chebyshev import chebvander

from sme.estimators.smoothing import Smoothed

PLATEAU = np.random.default_rng(0).uniform(-8, 9, 5000)


def smoothed(*parts, count=800):
    eigenvalues = np.concatenate([PLATEAU, *parts])
    moments = chebvander(eigenvalues / 10, count - 1).sum(axis=0)
    return Smoothed((-10, 10), np.tile(moments[:, None], 8)), np.sort(eigenvalues)


def distance(found, eigenvalues):
    points = np.linspace(-10, 10, 100_001)
    errors = np.interp(points, *found.mean_table()) - np.searchsorted(eigenvalues, points)
    return np.trapezoid(np.abs(errors), points)


def test_spikes_at_simple_numbers_become_atoms_of_their_mass():
    plain, eigenvalues = smoothed(np.zeros(3000), np.full(400, -1.0))
    found, sides = plain.with_spikes(), np.array([-1e-9, 1e-9])
    assert found.spikes.tolist() == [0, -1]
    assert np.diff(np.interp(sides, *found.mean_table())) == pytest.approx(3000, abs=10)
    assert np.diff(found.below(sides - 1)[:, 0]) == pytest.approx(400, abs=10)
    assert distance(found, eigenvalues) < distance(plain, eigenvalues) / 2


def test_a_plateau_has_no_atom():
    assert not len(smoothed()[0].with_spikes().spikes)


@pytest.mark.parametrize("width", [0.001, 0.004, 0.01, 0.05])
def test_a_narrow_hump_does_not_hide_its_error(width):
    plain, eigenvalues = smoothed(np.random.default_rng(1).normal(0, width, 20_000))
    found = plain.with_spikes()
    assert distance(found, eigenvalues) < 2 * found.smoothing_error

    edges = np.array([-10, 0.0, 10])
    counts, stderr = found.counts(edges)
    assert (np.abs(counts - np.histogram(eigenvalues, edges)[0]) < 2 * stderr).all()

import numpy as np
import pytest

from sme.linalg.subspace import Subspace
from tests.truth import with_spectrum

VALUES = np.r_[10, 10, 8, np.linspace(3, -3, 296), -9]
MATRIX, BASIS = with_spectrum(VALUES)


def converged(session, end, other_end):
    subspace = Subspace(session.load(MATRIX, np.float32), end, other_end, seed=0, rank=8)
    while subspace.rounds < 3:
        subspace.improve()
    return subspace, subspace.operator.download(subspace.vectors)


def test_a_repeated_eigenvalue_is_found_twice(session):
    subspace, vectors = converged(session, 10.2, -10.2)
    np.testing.assert_allclose(subspace.values[:3], [10, 10, 8], rtol=1e-4)
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(8), atol=1e-5)
    np.testing.assert_allclose(np.linalg.norm(vectors.T @ BASIS[:, :3], axis=0), 1, rtol=1e-4)
    assert subspace.second_eigenvalue_bound() >= 10 - 1e-4


def test_the_lower_end(session):
    subspace, vectors = converged(session, -10.2, 10.2)
    assert subspace.values[0] == pytest.approx(-9, rel=1e-4)
    assert abs(vectors[:, 0] @ BASIS[:, -1]) == pytest.approx(1, rel=1e-4)

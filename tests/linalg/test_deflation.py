import pickle

import numpy as np

from sme.backends import Probes
from sme.linalg.deflation import Deflation
from sme.linalg.subspace import Subspace
from tests.truth import with_spectrum


def deflation_of(values, session):
    matrix, basis = with_spectrum(values)
    operator = session.load(matrix, np.float64)
    found = Deflation.converge(Subspace(operator, 12.5, -12.5, seed=0, rank=8), lambda x: x / 2)
    return found, operator, (basis * np.exp(values / 2)) @ basis.T


def test_the_parts_add_up_and_the_outliers_leave_the_rest(session):
    deflation, operator, root = deflation_of(np.r_[12, 9, np.linspace(2, -2, 62)], session)
    units = Probes.units(64, np.arange(64))
    left = root @ operator.download(deflation.source(operator))
    rest = root @ units.to_dense() - left @ deflation.overlaps(operator, units)
    np.testing.assert_allclose(left @ left.T + rest @ rest.T, root @ root, atol=1e-8)
    right = operator.download(deflation.right(operator))
    np.testing.assert_allclose(left @ right.T + rest @ units.to_dense().T, root, atol=1e-10)
    assert np.linalg.norm(rest, 2) < 2 * np.exp(1)

    sent = pickle.loads(pickle.dumps(deflation))
    np.testing.assert_array_equal(operator.download(sent.right(operator)), right)


def test_a_flat_spectrum_is_left_alone(session):
    assert deflation_of(np.linspace(12, 11, 64), session)[0] is None

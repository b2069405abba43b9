import numpy as np
import pytest
import scipy.sparse as sp
from scipy.linalg import eigh_tridiagonal

from sme.backends import open_backend
from sme.core.progress import Progress
from sme.linalg.lanczos import Lanczos


@pytest.mark.parametrize("device", [None, "scipy"])
@pytest.mark.parametrize("unit", [1e-30, 1, 1e30])
def test_the_leading_ritz_pair_converges_to_the_eigenpair(device, unit):
    half = sp.random_array((300, 300), density=0.02, rng=0, format="csr")
    values, vectors = np.linalg.eigh((half + half.T).toarray())
    operator = open_backend(device, None, Progress()).load(unit * (half + half.T), np.float64)
    kept, plain = (Lanczos(operator, np.ones(300), unit, keep) for keep in (True, False))
    for _ in range(30):
        kept.advance()
        plain.advance()

    ritz, rotation = eigh_tridiagonal(kept.diagonal, kept.off_diagonal[:-1])
    found = operator.download(kept.combine(rotation[:, -1]))[:, 0]
    assert ritz[-1] == pytest.approx(values[-1], rel=1e-13)
    np.testing.assert_allclose(np.abs(found), np.abs(vectors[:, -1]), atol=1e-9)
    assert (plain.diagonal, plain.off_diagonal) == (kept.diagonal, kept.off_diagonal)
    assert operator.progress.done == 60

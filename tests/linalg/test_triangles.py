import numpy as np
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

from sme.core.progress import Progress
from sme.linalg.pattern.triangles import cube_diagonal


@given(st.integers(1, 30), st.floats(0, 1), st.integers(0, 1000))
def test_closed_walks_of_length_three_with_weights_and_loops(size, density, seed):
    half = sp.random_array((size, size), density=density, rng=seed, format="csr")
    matrix = half + half.T
    expected = np.linalg.matrix_power(matrix.toarray(), 3).diagonal()
    np.testing.assert_allclose(cube_diagonal(matrix, Progress()), expected, atol=1e-12)

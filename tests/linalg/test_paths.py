import numpy as np
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from sme.core.progress import Progress
from sme.linalg.pattern.paths import short_walks


@settings(max_examples=40)
@given(st.integers(2, 30), st.floats(0.05, 0.9), st.integers(0, 99))
def test_short_walks_are_the_entries_of_the_powers(size, density, seed):
    half = sp.random_array((size, size), density=density, rng=seed) + sp.eye_array(size, k=1)
    dense = (matrix := sp.csr_array(half + half.T)).toarray()
    rows, columns = np.nonzero(
        (np.random.default_rng(seed).random(dense.shape) < 0.5) & ~np.eye(size, dtype=bool)
    )
    expected = [np.linalg.matrix_power(dense, power)[rows, columns] for power in (1, 2, 3)]
    np.testing.assert_allclose(
        short_walks(matrix, rows, columns, 3, Progress()), expected, atol=1e-12
    )

import io
from pathlib import Path

import numpy as np
import pytest
import scipy.io
from scipy.sparse import csc_array, issparse

from sme.errors import InputError, LimitError

EDGE = csc_array([[0, 2], [2, 0]])
BY_MATLAB = Path(scipy.io.__file__).parent / "matlab" / "tests" / "data"  # in both byte orders


def saved(**variables):
    scipy.io.savemat(stream := io.BytesIO(), variables)
    return stream.getvalue()


@pytest.mark.parametrize(
    "path", sorted(BY_MATLAB.glob("*sparse*_[67].*.mat")), ids=lambda x: x.name
)
def test_files_that_matlab_wrote_agree_with_scipy(read, edges, path):
    (matrix,) = filter(issparse, scipy.io.loadmat(path).values())
    rows, columns = matrix.nonzero()
    assert set(edges(read(path.read_bytes()))) == set(
        zip(rows, columns + matrix.shape[0], strict=True)
    )


@pytest.mark.parametrize(
    "variables",
    [
        {"links": EDGE, "labels": np.ones((2, 3)), "title": "x", "n": 2},
        {"network": EDGE, "group": csc_array(np.eye(2))},
        {"mask": EDGE.astype(bool)},
        {"graph": {"inner": {"links": EDGE.toarray().astype(np.uint8)}}},
    ],
)
def test_the_adjacency_matrix_is_found(read, edges, variables):
    assert edges(read(saved(**variables))) == {(0, 1): 1}


def test_one_of_several_matrices_must_be_named(read, edges):
    content = saved(monday=EDGE, tuesday=3 * EDGE)
    with pytest.raises(InputError, match=r"monday.*tuesday.*variable="):
        read(content)
    assert edges(read(content, variable="tuesday"), weighted=True) == {(0, 1): 6}


@pytest.mark.parametrize(
    ("content", "error", "message"),
    [
        (saved(pairs=np.ones((5, 2))), InputError, "no sparse or square matrix"),
        (saved(A=EDGE)[:-9], InputError, "cut short"),
        (b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM", InputError, "-v7"),
        (saved(A=csc_array((90_000_000, 1))), LimitError, "isolated"),
    ],
    ids=["table", "cut", "HDF5", "huge"],
)
def test_refusals_name_the_cause(read, content, error, message):
    with pytest.raises(error, match=message):
        read(content)

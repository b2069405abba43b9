import io

import numpy as np
import pytest
from scipy.sparse import csr_array, save_npz

from sme.errors import InputError, LimitError

EDGE = {"format": "csr", "shape": (2, 2), "data": [1, 1], "indices": [1, 0], "indptr": [0, 1, 2]}


def saved(**arrays):
    np.savez_compressed(stream := io.BytesIO(), **arrays)
    return stream.getvalue()


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr", "dia"])
def test_every_layout_comes_back(read, edges, layout):
    save_npz(stream := io.BytesIO(), csr_array([[0, 3], [3, 1]]).asformat(layout))
    assert edges(read(stream.getvalue()), weighted=True) == {(0, 1): 3, (1, 1): 1}


@pytest.mark.parametrize(
    "damage",
    [
        {"indices": [1, 2]},
        {"indices": [-1, 0]},
        {"indptr": [0, 9, 0]},
        {"indptr": [0, 1]},
        {"data": ["a", "b"]},
        {"data": np.array([1, 1], dtype=object)},
        {"format": "other"},
        {"shape": (2,), "indptr": [0, 2]},
    ],
    ids=str,
)
def test_corrupt_arrays_are_refused(read, damage):
    with pytest.raises(InputError):
        read(saved(**EDGE | damage))


@pytest.mark.parametrize(
    "content", [saved(**EDGE)[:-30], saved(x=[1], y=[2])], ids=["cut", "dense"]
)
def test_other_files_are_refused(read, content):
    with pytest.raises(InputError, match="save_npz"):
        read(content)


@pytest.mark.parametrize("size", [10**8, 10**10])
def test_a_huge_shape_is_refused_at_once(read, size):
    with pytest.raises(LimitError):
        read(saved(format="coo", shape=(size, size), data=[1], row=[0], col=[0]))

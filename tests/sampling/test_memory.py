import numpy as np
import torch

from sme.sampling import memory


def test_memory_is_used_again_only_when_no_view_is_left():
    memory.release()
    first = memory.empty((2, 2**17), np.int64)
    first[:], address = 7, first.ctypes.data
    views = [first[1, 5:][::2], torch.from_numpy(first[0])[3:]]
    del first
    while views:
        memory.empty((2, 2**17), np.int64)[:] = 0
        assert all((view == 7).all() for view in views)
        views.pop()
    assert address in [array.ctypes.data for array in [memory.empty((2**18,), "i8") for _ in "ab"]]

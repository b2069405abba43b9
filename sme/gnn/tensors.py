"""Move rows between tensors, arrays and devices."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import get_worker_info
from torch_geometric.loader.utils import index_select

from sme.errors import InputError
from sme.sampling import memory

LARGE_BYTES = 2**22  # below this, torch's own memory and loops are as fast
PREFETCH_WORTH = 2  # one thread that asks for its rows ahead does the work of this many of torch's


def as_device(device: Any) -> torch.device:
    try:
        return torch.empty(0, device=device).device
    except (AssertionError, ImportError, RuntimeError, TypeError) as error:
        raise InputError(f'device={device!r} cannot be used. Pass another, or "cpu".') from error


def to_numpy(values: Any) -> Any:
    return values.detach().cpu().numpy() if isinstance(values, Tensor) else values


def to_torch(values: Any) -> Any:
    return torch.from_numpy(values) if isinstance(values, np.ndarray) else values


def as_weights(value: Any) -> Any:
    return to_numpy(torch.as_tensor(value).double())


def gather(value: Any, index: Tensor, dim: int = 0) -> Any:
    """Take rows of a tensor, an array, a list or a frame. An array of numbers gives a tensor."""
    if isinstance(value, np.ndarray):
        rows = value.take(index.numpy(), axis=dim)
        return torch.from_numpy(np.asarray(rows)) if rows.dtype.kind in "biufc" else rows
    if isinstance(value, list | tuple):
        return [value[row] for row in index.tolist()]
    if not isinstance(value, Tensor):
        return value[index]
    if value.requires_grad or not value.is_cpu:
        return value.index_select(dim, index.to(value.device))
    if get_worker_info():
        return index_select(value, index, dim)  # it writes straight into shared memory
    out = allocate(value, len(index), dim)
    if dim or not _is_worth_prefetching(value, index, out):
        return torch.index_select(value, dim, index, out=out)
    memory.take_rows(_row_bytes(value), index.numpy(), _row_bytes(out))
    return out


def _is_worth_prefetching(table: Tensor, index: Tensor, out: Tensor) -> bool:
    if out.nbytes < LARGE_BYTES or torch.get_num_threads() > PREFETCH_WORTH:
        return False
    is_plain = type(table) is Tensor and table.is_contiguous() and not table.is_complex()
    return is_plain and 0 <= index.numpy().min() <= index.numpy().max() < len(table)


def _row_bytes(table: Tensor) -> Any:
    return table.view(-1).view(torch.uint8).view(len(table), -1).numpy()


def allocate(like: Tensor, length: int, dim: int = 0) -> Tensor:
    """An empty tensor of another length."""
    shape = list(like.shape)
    shape[dim] = length
    size = torch.Size(shape).numel() * like.element_size()
    if size < LARGE_BYTES or not like.is_cpu:
        return like.new_empty(shape)
    return torch.from_numpy(memory.empty((size,), np.uint8)).view(like.dtype).view(shape)


def stacked(first: Tensor, second: Tensor) -> Tensor:
    """Two rows as one tensor, without a copy if they follow each other in one storage."""
    is_shared = first.untyped_storage().data_ptr() == second.untyped_storage().data_ptr()
    is_dense = first.is_contiguous() and second.is_contiguous() and len(first) == len(second)
    if is_shared and is_dense and second.storage_offset() == first.storage_offset() + len(first):
        return first.as_strided((2, len(first)), (len(first), 1))
    return torch.stack([first, second])

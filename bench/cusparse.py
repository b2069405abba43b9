"""cuSPARSE's SpMM in each of its layouts and algorithms.

It is called directly, since CuPy offers only the column-major layout and the default algorithm.
"""

import ctypes
import itertools
import time
from contextlib import ExitStack, suppress
from ctypes import byref, c_float, c_int, c_int64, c_size_t, c_void_p

import numpy as np

# The values of cusparse.h.
LAYOUTS = {"row-major": 2, "column-major": 1}
ALGORITHMS = {"default": 0, "CSR_ALG1": 4, "CSR_ALG2": 6, "CSR_ALG3": 12}
INDEX_32I, BASE_ZERO, R_32F, NON_TRANSPOSE, NOT_SUPPORTED = 2, 0, 0, 0, 10
TIMED_SECONDS = 0.03


class Unsupported(RuntimeError):
    """Not every algorithm takes every layout."""


class Cusparse:
    """Raises OSError or RuntimeError on a host without the library or the card."""

    def __init__(self, pci_address):
        from cuda.pathfinder import load_nvidia_dynamic_lib

        self._cuda = _checked(ctypes.CDLL("libcuda.so.1"), "cu")
        self._call = _checked(ctypes.CDLL(load_nvidia_dynamic_lib("cusparse").abs_path), "cusparse")
        self._cuda("Init", 0)
        card, context, self._handle = c_int(), c_void_p(), c_void_p()
        try:
            self._cuda("DeviceGetByPCIBusId", byref(card), f"{pci_address}.0".encode())
        except RuntimeError:
            self._cuda("DeviceGet", byref(card), 0)
        self._cuda("DevicePrimaryCtxRetain", byref(context), card)
        self._cuda("CtxSetCurrent", context)
        self._call("Create", byref(self._handle))

    def rates(self, matrix, widths):
        """G nonzero·columns a second, each with its setting. Nothing is allocated in that time."""
        numbers = np.random.default_rng(0).random(matrix.shape[0] * max(widths), np.float32)
        with ExitStack() as held:
            on_card = self._csr(held, matrix)
            blocks = self._copy(held, numbers), self._empty(held, numbers.nbytes)
            for width, layout, algorithm in itertools.product(widths, LAYOUTS, ALGORITHMS):
                shape = matrix.shape[0], width
                try:
                    with ExitStack() as own:
                        multiply = self._product(own, on_card, blocks, shape, layout, algorithm)
                        multiply(1)
                        seconds = multiply(int(TIMED_SECONDS / multiply(1)) + 1)
                except Unsupported:
                    continue
                yield matrix.nnz * width / seconds / 1e9, f"{layout}, {algorithm}, {width}"

    def check(self, matrix, width=16):
        """A call that computed something else could be as fast as it liked."""
        for layout, algorithm in itertools.product(LAYOUTS, ALGORITHMS):
            x = np.random.default_rng(0).random((matrix.shape[0], width), np.float32)
            x = np.asarray(x, order="C" if layout == "row-major" else "F")
            y = np.zeros_like(x)
            try:
                with ExitStack() as held:
                    on_card = self._csr(held, matrix)
                    blocks = self._copy(held, x), self._copy(held, y)
                    self._product(held, on_card, blocks, x.shape, layout, algorithm)(1)
                    self._cuda("MemcpyDtoH_v2", _address(y), blocks[1], c_size_t(y.nbytes))
            except Unsupported:
                continue
            np.testing.assert_allclose(y, matrix @ x, rtol=1e-3, err_msg=f"{layout}, {algorithm}")

    def _product(self, held, csr, blocks, shape, layout, algorithm):
        """Return a function that runs so many products, and gives the seconds for one."""
        matrix = self._sparse(held, csr)  # it remembers its preprocessing, so each has its own
        x, y = (self._dense(held, block, shape, layout) for block in blocks)
        one, zero, size = c_float(1), c_float(0), c_size_t()
        arguments = self._handle, NON_TRANSPOSE, NON_TRANSPOSE, byref(one), matrix, x
        arguments += byref(zero), y, R_32F, ALGORITHMS[algorithm]
        self._call("SpMM_bufferSize", *arguments, byref(size))
        workspace = self._empty(held, size.value)
        with suppress(Unsupported):  # only some algorithms have anything to prepare
            self._call("SpMM_preprocess", *arguments, workspace)

        def multiply(count):
            start = time.perf_counter()
            for _ in range(count):
                self._call("SpMM", *arguments, workspace)
            self._cuda("CtxSynchronize")
            return (time.perf_counter() - start) / count

        return multiply

    def _csr(self, held, matrix):
        parts = zip((matrix.indptr, matrix.indices, matrix.data), "iif", strict=True)
        arrays = (self._copy(held, array.astype(kind)) for array, kind in parts)
        return *map(c_int64, (*matrix.shape, matrix.nnz)), *arrays

    def _sparse(self, held, csr):
        kinds = INDEX_32I, INDEX_32I, BASE_ZERO, R_32F
        self._call("CreateCsr", byref(described := c_void_p()), *csr, *kinds)
        held.callback(self._call, "DestroySpMat", described)
        return described

    def _dense(self, held, block, shape, layout):
        sizes = map(c_int64, (*shape, shape[layout == "row-major"]))
        described = c_void_p()
        self._call("CreateDnMat", byref(described), *sizes, block, R_32F, LAYOUTS[layout])
        held.callback(self._call, "DestroyDnMat", described)
        return described

    def _copy(self, held, array):
        pointer = self._empty(held, array.nbytes)
        self._cuda("MemcpyHtoD_v2", pointer, _address(array), c_size_t(array.nbytes))
        return pointer

    def _empty(self, held, size):
        self._cuda("MemAlloc_v2", byref(pointer := c_void_p()), c_size_t(max(size, 1)))
        held.callback(self._cuda, "MemFree_v2", pointer)
        return pointer


def _address(array):
    return c_void_p(array.ctypes.data)


def _checked(library, prefix):
    def call(name, *arguments):
        if status := getattr(library, prefix + name)(*arguments):
            kind = Unsupported if (prefix, status) == ("cusparse", NOT_SUPPORTED) else RuntimeError
            raise kind(f"{prefix}{name} failed with status {status}")

    return call

"""Every operation on OpenCL, in each layout and product, against SciPy and plain NumPy."""

import threading
from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse as sp

import sme
from sme.backends import Probes, open_backend
from sme.backends.opencl.backend import OpenCLBackend
from sme.backends.opencl.layout import CPU
from sme.progress import Progress

SIZE = 701
RECURRENCE = np.array([[0, 0, 0, 0.5], [0.02, 0.3, 0, 1], [0.01, 0, -1, -2], [0.03, -0.2, 0.7, 0]])
precisions = pytest.mark.parametrize("precision", [np.float32, np.float64])


@pytest.fixture(scope="module", params=["weighted", "ones"])
def matrix(request):
    """Empty rows, a full row, and rows on both sides of the length at which hubs are split."""
    rng = np.random.default_rng(1)
    dense = rng.normal(size=(SIZE, SIZE)) * (rng.random((SIZE, SIZE)) < 0.01)
    dense[[0, 300, SIZE - 1]] = 0
    for row, length in (5, SIZE), (6, 256), (7, 257), (8, 512), (9, 64), (10, 65):
        dense[row] = np.arange(SIZE) < length
    return sp.csr_array(dense if request.param == "weighted" else (dense != 0).astype(float))


def probes(columns):
    return Probes(7, np.arange(SIZE), range(5, 5 + columns))


def assert_close(found, expected, precision):
    tolerance = 100 * np.finfo(precision).eps * np.abs(expected).max()
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance)


def test_the_reference_runs_the_recurrence_as_defined(matrix, reference):
    z = probes(9).to_dense()
    x = y = np.zeros_like(z)
    for a, b, c, d in RECURRENCE:
        x, y = a * matrix.toarray() @ x + b * x + c * y + d * z, x
    scale = np.arange(SIZE) % 7
    operator = reference.load(matrix, np.float64)
    stored = operator.download(operator.apply(RECURRENCE, probes(9), scale))
    assert_close(stored * 2.0 ** scale[:, None], x, np.float64)


@precisions
@pytest.mark.parametrize("columns", [1, 100])
def test_stages_with_row_scales(matrix, backend, reference, precision, columns):
    first, second = np.random.default_rng(2).integers(-3, 4, (2, SIZE)) + 200

    def run(operator):
        source = Probes(7, np.arange(SIZE), range(columns), scale=first)
        block = operator.apply(RECURRENCE, source, first)
        later = operator.apply(RECURRENCE, block, second)
        return operator.download(operator.add(later, block, -3))

    assert_close(*(run(b.load(matrix, precision)) for b in (backend, reference)), precision)


@precisions
def test_reductions(matrix, backend, reference, precision):
    rng = np.random.default_rng(3)
    left, right = rng.normal(size=(SIZE, 5)), rng.normal(size=(5, 100))

    def run(operator):
        block, narrow = (operator.apply(RECURRENCE, probes(columns)) for columns in (100, 3))
        squares, products = operator.row_sums(), operator.row_sums()
        squares.add(block, minus=(operator.upload(left), right))
        squares.add(narrow)
        products.add(block, times=probes(100))
        products.add(block, times=operator.apply(RECURRENCE[:2], probes(100)))
        return squares.to_host(), products.to_host(), operator.column_squares(block)

    for found, expected in zip(
        *(run(b.load(matrix, precision)) for b in (backend, reference)), strict=True
    ):
        assert_close(found, expected, precision)


@precisions
def test_a_walk_can_be_continued(matrix, backend, reference, precision):
    terms = np.tile([0.02, 0.1, -0.5], (70, 1))

    def run(operator):
        walk = operator.walk(probes(100))
        dots = [walk.advance(terms[:1]), walk.advance(terms[1:3])]
        return np.concatenate([*dots, walk.advance(terms[3:])]), operator.download(walk.current)

    for found, expected in zip(
        *(run(b.load(matrix, precision)) for b in (backend, reference)), strict=True
    ):
        assert_close(found, expected, precision)


def test_a_long_row_keeps_its_digits_in_float32(backend):
    operator = backend.load(sp.csr_array(np.ones((3000, 3000))), np.float32)
    product = np.array([[0, 0, 0, 1], [1.0, 0, 0, 0]])
    found = operator.download(operator.apply(product, operator.upload(np.full((3000, 1), 0.1))))
    np.testing.assert_allclose(found, 300, rtol=2e-6)


def test_blocks_shrink_to_the_budget(matrix, layout):
    widths = [
        open_backend(None, mib, Progress()).load(matrix, np.float32).block_width
        for mib in (2, 0.2, 0.05)
    ]
    assert widths == [128, 16, 4]
    with pytest.raises(sme.LimitError, match="memory"):
        open_backend(None, 0.01, Progress()).load(matrix, np.float32)


def test_threads_do_not_share_kernel_arguments(matrix):
    def run(factor):
        operator = open_backend(None, None, Progress()).load(matrix, np.float32)
        return [
            operator.download(operator.apply(RECURRENCE * factor, probes(16))) for _ in range(100)
        ]

    found = {}
    threads = [threading.Thread(target=lambda k=k: found.update({k: run(k)})) for k in (1, 2, 3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert all(np.array_equal(found[k], run(k)) for k in (1, 2, 3))


def test_devices_are_chosen_by_name_or_kind(opencl_device):
    assert sme.devices()[-1].name == "scipy"
    for name in None, opencl_device.name, opencl_device.kind:
        assert open_backend(name, None, Progress()).name == opencl_device.name
    with pytest.raises(sme.InputError, match=r'no device "tpu".*"scipy"'):
        open_backend("tpu", None, Progress())


@pytest.mark.parametrize("band", [1, 30, 300])
@pytest.mark.parametrize("num_terms", [1, 6, 17])
def test_a_sweep_over_a_banded_matrix_is_the_same_as_steps(opencl_device, band, num_terms):
    size, rng = 7500 * opencl_device.handle.max_compute_units + 1, np.random.default_rng(band)
    banded = sp.dia_array((rng.random((3, size)), [-band, 0, band]), shape=(size, size)).tocsr()
    recurrence, scale = rng.normal(size=(num_terms, 4)), rng.integers(-2, 3, size)

    def run(sweep_from):
        backend = OpenCLBackend(
            opencl_device, None, Progress(), replace(CPU, sweep_from=sweep_from)
        )
        operator = backend.load(banded, np.float32)
        return operator.download(
            operator.apply(recurrence, Probes(0, np.arange(size), range(16)), scale)
        )

    assert np.array_equal(run(0), run(np.inf))

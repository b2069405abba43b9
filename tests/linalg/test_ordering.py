import numpy as np
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

from bench import families
from sme.linalg.pattern.ordering import component_order, local_order, restrict


def test_a_shuffled_mesh_is_brought_together():
    matrix = families.mesh(40_000, 0)
    order = local_order(matrix)
    ordered = restrict(matrix, order)
    assert np.array_equal(np.sort(order), np.arange(len(order)))
    assert not (ordered != matrix[order][:, order]).nnz
    assert np.mean(np.abs(np.subtract(*sp.find(ordered)[:2])) < 2048) > 0.95


def test_a_local_order_is_kept_without_a_copy():
    matrix = families.grid(100)
    assert restrict(matrix, local_order(matrix)) is matrix


@given(st.sampled_from([1, 2, 40, 20_000]), st.floats(0, 2), st.integers(0, 99))
def test_each_component_lies_together(size, edges_per_node, seed):
    ends = np.random.default_rng(seed).integers(size, size=(2, int(edges_per_node * size)))
    matrix = families.from_arcs(*ends, size)
    order, sizes = component_order(matrix)
    count, labels = connected_components(matrix)
    assert np.array_equal(np.sort(order), np.arange(size))
    assert len(sizes) == count
    assert np.array_equal(labels[order], np.repeat(labels[order[np.cumsum(sizes) - 1]], sizes))

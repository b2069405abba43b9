import numpy as np
import scipy.sparse as sp

from bench import families
from sme.linalg.pattern.ordering import local_order, restrict


def test_shuffled_communities_are_brought_together():
    rng, size = np.random.default_rng(0), 140_000
    rows = rng.integers(0, size, 5 * size)
    inside = rows // 50 * 50 + rng.integers(0, 50, len(rows))
    columns = np.where(rng.random(len(rows)) < 0.9, inside, rng.integers(0, size, len(rows)))
    names = rng.permutation(size)
    matrix = families.from_arcs(names[rows], names[columns], size)

    order = local_order(matrix)
    ordered = restrict(matrix, order)
    assert np.array_equal(np.sort(order), np.arange(size))
    assert not (ordered != matrix[order][:, order]).nnz
    assert np.mean(np.abs(np.subtract(*sp.find(ordered)[:2])) < 2048) > 0.4

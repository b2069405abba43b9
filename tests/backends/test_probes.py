import numpy as np
import pytest
import scipy.sparse as sp

from sme.backends import IDENTITY, Probes

MASK = 2**64 - 1


def plain_entry(seed, node, column):
    def scramble(x):
        x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 & MASK
        x = (x ^ x >> 27) * 0x94D049BB133111EB & MASK
        return x ^ x >> 31

    key = scramble(seed + 0x9E3779B97F4A7C15 & MASK)
    state = scramble(key + (node << 32 | column // 64) * 0x9E3779B97F4A7C15 & MASK) or 1
    state ^= state >> 12
    state ^= state << 25 & MASK
    state ^= state >> 27
    return -1 if (state * 2685821657736338717 & MASK) >> column % 64 & 1 else 1


@pytest.mark.parametrize("seed", [0, 1, MASK])
def test_the_host_matches_a_plain_xorshift64star(seed):
    nodes, columns = [0, 1, 77, 2**31 - 1], range(50, 140)
    expected = [[plain_entry(seed, node, column) for column in columns] for node in nodes]
    assert Probes(seed, np.array(nodes), columns).to_dense().tolist() == expected


@pytest.mark.parametrize(
    "columns", [range(128), range(55, 155), range(63, 66), range(2**30, 2**30 + 9)]
)
@pytest.mark.parametrize("coloured", [False, True])
def test_the_device_draws_the_same_bits(backend, columns, coloured):
    rng = np.random.default_rng(0)
    colours = rng.integers(columns.start - 3, columns.stop + 3, 200) if coloured else None
    probes = Probes(MASK - 5, rng.permutation(10**6)[:200], columns, colours)
    operator = backend.load(sp.eye_array(200, format="csr"), np.float32)
    assert np.array_equal(operator.download(operator.apply(IDENTITY, probes)), probes.to_dense())


def test_an_entry_does_not_depend_on_the_blocks_or_the_order():
    nodes = np.arange(50)
    whole = Probes(3, nodes, range(200)).to_dense()
    parts = [block.to_dense() for block in Probes(3, nodes[::-1], range(200)).blocks(48)]
    assert np.array_equal(np.hstack(parts)[::-1], whole)


def test_neighbouring_seeds_nodes_and_columns_are_uncorrelated():
    signs = np.array([Probes(seed, np.arange(512), range(256)).to_dense() for seed in range(16)])
    assert abs(signs.mean()) < 4.5 / np.sqrt(signs.size)
    for axis, lag in (0, 1), (1, 1), (1, 2), (2, 1), (2, 64):
        assert abs((signs * np.roll(signs, lag, axis)).mean()) < 4.5 / np.sqrt(signs.size)

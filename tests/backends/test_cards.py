"""The budget and the launch sizes on a large card, whose facts are put on the tests' device."""

from copy import copy

import numpy as np
import pytest
import scipy.sparse as sp

from bench import families
from sme.backends import Probes
from sme.backends.opencl.backend import OpenCLBackend
from sme.backends.opencl.layout import GPU
from sme.core.progress import Progress

UNITS = 132  # of an H100, which holds 2,048 work-items in each


@pytest.fixture
def card(opencl_device):
    card = copy(opencl_device)
    card.kind, card.is_integrated, card.layout = "gpu", False, GPU
    card.memory, card.max_buffer, card.compute_units = 80 << 30, 20 << 30, UNITS
    return card


def load(card, matrix, memory=None):
    return OpenCLBackend(card, memory, Progress(), GPU).load(matrix, np.float32)


def test_the_budget_follows_a_card_with_memory_of_its_own(card):
    matrix = sp.csr_array((4_000_000, 4_000_000))
    assert load(card, matrix).block_width == 128
    assert load(card, matrix, memory=1 << 30).block_width == 16
    card.memory = 8 << 30
    assert load(card, matrix).block_width == 64
    card.is_integrated = True
    assert load(card, matrix).block_width == 16


def test_moments_fill_the_card_and_are_summed_on_it(card, monkeypatch):
    items, launch, matrix = {}, card.launch, families.grid(400)

    def counting(name, options, arguments, count, group):
        items[name] = count
        return launch(name, options, arguments, count, group)

    monkeypatch.setattr(card, "launch", counting)
    walk = load(card, matrix).walk(Probes(0, np.arange(160_000), range(64)))
    before = Probes(0, np.arange(160_000), range(64)).to_dense()
    dots, after = walk.advance(np.array([[1.0, 0, 0]])), matrix @ before
    assert np.array_equal(dots[0], [(before * after).sum(axis=0), (after**2).sum(axis=0)])
    assert items["chebyshev_moments"] >= 2048 * UNITS
    assert "fold" in items

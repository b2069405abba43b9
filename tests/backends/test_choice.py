"""Choosing a device, a block width and a GPU's layout."""

import json
import logging
from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse as sp

import sme
from sme.backends import Probes, open_backend
from sme.backends.opencl import programs, tuning
from sme.backends.opencl.layout import GPU
from sme.core.progress import Progress, say_once

MATRIX = sp.random_array((701, 701), density=0.02, format="csr", rng=0)


def load(memory=None, precision=np.float32):
    return open_backend(None, memory, Progress()).load(MATRIX, precision)


def test_devices_are_chosen_by_name_or_kind(opencl_device):
    assert "scipy" in [device.name for device in sme.devices()]
    for name in None, opencl_device.name, opencl_device.kind:
        assert open_backend(name, None, Progress()).name == opencl_device.name
    with pytest.raises(sme.InputError, match=r'no device "tpu".*"scipy"'):
        open_backend("tpu", None, Progress())


def test_blocks_shrink_to_the_budget(layout):
    assert [load(mib).block_width for mib in (2, 0.2, 0.05)] == [128, 16, 4]
    with pytest.raises(sme.LimitError, match="Pass memory=1 or more"):
        load(0.01)


@pytest.mark.parametrize(
    ("limit", "size", "message"),
    [
        ("memory", 50_000, "nonzeros does not fit"),
        ("max_buffer", 30_000, "nonzeros does not fit"),
        ("memory", 100_000, "vectors for 701 nodes need 1 MiB"),
    ],
)
def test_a_device_that_is_too_small(opencl_device, monkeypatch, limit, size, message):
    monkeypatch.setattr(opencl_device, limit, size)
    with pytest.raises(sme.LimitError, match=f"{message}.*Use a larger device"):
        load()


def test_large_work_that_leaves_the_device_is_mentioned(opencl_device, monkeypatch, caplog):
    monkeypatch.setattr(opencl_device, "has_float64", False)
    say_once.cache_clear()
    with caplog.at_level(logging.WARNING, "sme"):
        assert load(precision=np.float64).precision is np.float64
        assert not caplog.text
        open_backend(None, None, Progress()).load(sp.eye_array(10**6, format="csr"), np.float64)
    assert "needs float64" in caplog.text


def test_float64_is_not_claimed_of_a_device_that_lacks_it(opencl_device, monkeypatch):
    monkeypatch.setattr(opencl_device, "has_float64", False)
    edge = sme.Graph.from_edges([(0, 1)])
    assert sme.subgraph_centrality(edge, precision="float64").device != opencl_device.name
    with pytest.raises(sme.InputError, match="has no float64"):
        sme.subgraph_centrality(edge, precision="float64", device=opencl_device.name)


class TestTuning:
    @pytest.fixture(autouse=True)
    def cache(self, opencl_device, monkeypatch, tmp_path):
        monkeypatch.setattr(opencl_device, "layout", replace(GPU, work_group=7))
        monkeypatch.setattr(tuning, "MIN_ENTRIES", 1000)
        monkeypatch.setattr(tuning, "TRIAL_ROWS", 512)
        monkeypatch.setattr(tuning, "WIDTHS", (64, 16))
        monkeypatch.setattr(tuning, "WORK_GROUPS", (128,))
        monkeypatch.setattr(programs, "user_cache_path", lambda name: tmp_path / "cache" / name)
        return tmp_path / "cache"

    def test_it_runs_once_and_its_choice_is_used(self, cache, reference):
        width = load().block_width
        (record,) = cache.glob("sme/*")
        assert json.loads(record.read_text()) == {"width": width, "work_group": 128}

        other = 80 - width
        record.write_text(json.dumps({"width": other, "work_group": 128}))
        operators = load(), reference.load(MATRIX, np.float64)
        assert operators[0].block_width == other
        probes = Probes(1, np.arange(701), range(other))
        found, expected = (o.download(o.apply(tuning.TRIAL_TERMS, probes)) for o in operators)
        np.testing.assert_allclose(found, expected, atol=1e-4)

    @pytest.mark.parametrize("damage", ["", "[]", '{"width": 3, "work_group": 128}'])
    def test_a_damaged_record_is_made_again(self, cache, damage):
        load()
        (record,) = cache.glob("sme/*")
        record.write_text(damage)
        assert load().block_width == json.loads(record.read_text())["width"]

    def test_without_a_cache_the_defaults_stay(self, cache):
        cache.touch()
        assert load().block_width == 128

"""The benchmarks' graphs, where the data folder is absent."""

import numpy as np
import pytest

from bench import common
from tests import truth


def test_a_stand_in_has_a_truth_and_never_passes_for_the_real_graph(monkeypatch, tmp_path, capsys):
    for name, value in ("HAS_DATA", False), ("SHARED", tmp_path), ("IMAGES", tmp_path):
        monkeypatch.setattr(common, name, value)
    name = "out.moreno_lesmis"
    matrix, known = common.real_factor(name), common.real_truth(name)
    expected = np.log(truth.dense_function(matrix, np.exp).diagonal())
    assert known["log_centrality"][0] == pytest.approx(expected[known["nodes"]])
    common.row(name, 1)
    assert capsys.readouterr().out == f"| stand-in for {name} | 1 |\n"

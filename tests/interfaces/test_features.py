"""`sme features`, as a real process."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import sme


def test_the_file_holds_the_librarys_array(cli, karate, tmp_path):
    done = cli("features", karate, "-o", tmp_path / "out.npy")
    assert (done.returncode, done.stdout) == (0, "")
    assert "34 nodes, 78 edges" in done.stderr
    assert "order of nodes: 0, 1, 2" in done.stderr  # the file names 10 before 9
    found = np.load(tmp_path / "out.npy")
    assert found.dtype == np.float32
    assert_allclose(found, sme.node_features(karate), rtol=1e-6)


def test_an_npz_names_the_rows_and_the_columns(cli, tmp_path):
    flags = "--kinds", "heat,random_walk", "--times", "0,1", "--walk-length", 2
    cli("features", "-", *flags, "-o", tmp_path / "out.npz", input="b 007\n")
    with np.load(tmp_path / "out.npz") as found:
        assert found["nodes"].tolist() == ["b", "007"]
        assert_allclose(found["values"], [[1, (1 + np.exp(-2)) / 2, 0, 1]] * 2, rtol=1e-6)
        names = json.loads(found["facts"].item())["names"]
    assert names == ["heat_0", "heat_1", "random_walk_1", "random_walk_2"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [(["-o", "out.txt"], ".npy or .npz"), (["-o", "out.npy", "--kinds", "walks"], "--kinds")],
)
def test_bad_input_writes_nothing(cli, karate, tmp_path, flags, message):
    done = cli("features", karate, *flags, cwd=tmp_path)
    assert done.returncode == 2
    assert message in done.stderr
    assert not list(tmp_path.iterdir())

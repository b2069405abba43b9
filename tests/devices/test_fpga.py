"""The pipeline on Intel's emulator."""

import json

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp

from tests import truth
from tests.processes import serving

EMULATOR = "Intel(R) FPGA Emulation Device"
SAVE_BINARY = """
import sys
import pyopencl as cl
from sme.backends.opencl.design import Design

device = next(p for p in cl.get_platforms() if "FPGA" in p.name).get_devices()[0]
source = Design.from_environment(is_emulated=True).source().replace(*sys.argv[2:] or ("", ""))
with open(sys.argv[1], "wb") as file:
    file.write(cl.Program(cl.Context([device]), source).build().binaries[0])
"""
FEATURES = """
import networkx as nx, numpy as np, scipy.linalg, sme

graph = nx.powerlaw_cluster_graph(700, 2, 0.3, seed=1)
matrix = nx.to_scipy_sparse_array(graph, dtype=float) / 8
expected, on = scipy.linalg.expm(matrix.toarray()), {"device": "fpga"}
assert abs(sme.trace(matrix, np.exp, **on).value / expected.trace() - 1) < 0.005
assert np.allclose(sme.diagonal(matrix, np.exp, **on).values, expected.diagonal(), rtol=0.02)
vectors = np.eye(700, 3)
assert np.allclose(sme.apply(matrix, np.exp, vectors, **on).values, expected[:, :3], atol=1e-4)
returns = [sme.random_walk_returns(graph, 4, device=name) for name in ("fpga", "scipy")]
assert np.allclose(*returns, atol=1e-5)
"""


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    path = tmp_path_factory.mktemp("graph") / "graph.npz"
    sp.save_npz(path, nx.to_scipy_sparse_array(nx.powerlaw_cluster_graph(600, 2, 0.3, seed=0)))
    return path


@pytest.fixture(params=["generated", "cora"])
def graph(request, generated):
    path = generated if request.param == "generated" else truth.SHARED / "graphs" / "cora.npz"
    if not path.exists():
        pytest.skip("cora is absent")
    return path, sp.csr_array(sp.load_npz(path), dtype=float)


@pytest.fixture
def sme(run, emulator):
    def on_fpga(command, *arguments, **variables):
        flags = "--device", "fpga", "--json"
        return run("-m", "sme", command, *arguments, *flags, **emulator, **variables)

    return on_fpga


@pytest.fixture
def binary(run, emulator, tmp_path):
    """Build the design ahead, as `aoc` does for a board, with a change to its source."""

    def build(*change):
        done = run("-c", SAVE_BINARY, tmp_path / "sme.aocx", *change, **emulator, SME_FPGA_LANES=32)
        assert done.returncode == 0, done.stderr
        return {"SME_FPGA_AOCX": tmp_path / "sme.aocx", "SME_FPGA_LANES": 32}

    return build


def assert_right_ranking(report, matrix):
    found = np.empty(matrix.shape[0])
    for row in report["ranking"]:
        found[int(row["node"])] = row["log_value"]
    expected = np.logaddexp(0, truth.log_excess(matrix, 1.0))
    errors = truth.excess_errors(found, expected)
    assert report["device"] == EMULATOR
    assert np.quantile(errors, 0.95) < 0.02
    assert errors[np.argsort(-expected)[:100]].max() < 1e-4


def test_the_backend_with_deep_channels(pass_backend_tests, emulator):
    pass_backend_tests(**emulator, SME_TEST_DEVICE="fpga")


def test_the_backend_with_shallow_channels(pass_backend_tests, emulator):
    """Deep channels hold a whole term, and so would hide a deadlock."""
    design = {"SME_FPGA_INDEX_DEPTH": 1, "SME_FPGA_DATA_DEPTH": 1, "SME_FPGA_LANES": 16}
    small = {"SME_TEST_DEVICE": "fpga", "SME_TEST_ROWS": 8}
    pass_backend_tests("-k", "not (same_bits or pattern)", **emulator, **design, **small)


def test_centrality(sme, graph):
    assert_right_ranking(json.loads(sme("centrality", graph[0], "--all").stdout), graph[1])


def test_spectrogram(sme, graph):
    """The default tolerance takes the emulator a minute: bench.devices runs that."""
    report = json.loads(sme("spectrogram", graph[0], "--rtol", "0.003", "--bins", "9").stdout)
    expected = np.histogram(truth.eigenvalues(graph[1], "adjacency"), report["edges"])[0]
    assert report["device"] == EMULATOR
    assert (np.abs(report["counts"] - expected) <= 4 * np.array(report["stderr"]) + 1).all()


def test_the_other_features(run, emulator):
    done = run("-c", FEATURES, **emulator)
    assert done.returncode == 0, done.stderr


def test_the_server(emulator, generated, tmp_path):
    with serving(tmp_path, env=emulator) as server:
        answer = server.rank({"device": "fpga", "all": True}, content=generated.read_bytes())
    assert_right_ranking(answer.json(), sp.csr_array(sp.load_npz(generated), dtype=float))


def test_a_binary_is_loaded_unless_its_options_differ(sme, binary, generated):
    settings = binary()
    report = json.loads(sme("centrality", generated, "--all", **settings).stdout)
    assert_right_ranking(report, sp.csr_array(sp.load_npz(generated), dtype=float))

    refused = sme("centrality", generated, **settings | {"SME_FPGA_LANES": 64})
    assert refused.returncode == 2
    assert "built with other options. Set SME_FPGA_LANES=32" in refused.stderr


@pytest.mark.parametrize("change", [("= SOURCE_DIGEST", "= 7"), ("describe", "other")])
def test_a_binary_of_other_kernels_is_refused(sme, binary, generated, change):
    assert "not built from this version" in sme("centrality", generated, **binary(*change)).stderr


@pytest.mark.parametrize(
    ("variable", "value", "message"),
    [
        ("SME_FPGA_AOCX", "README.md", "README.md is not a binary for this device"),
        ("SME_FPGA_AOCX", "absent.aocx", "absent.aocx cannot be read"),
        ("SME_FPGA_LANES", "100", "SME_FPGA_LANES must be one of"),
        ("SME_FPGA_DATA_DEPTH", "deep", "must be a positive whole number"),
    ],
)
def test_bad_settings(sme, generated, variable, value, message):
    refused = sme("centrality", generated, **{variable: value})
    assert (refused.returncode, refused.stdout) == (2, "")
    assert message in refused.stderr
    assert "Traceback" not in refused.stderr


def test_a_stuck_pipeline_times_out(sme, binary, generated):
    starved = binary("place < num_entries", "place < num_entries - 1")
    done = sme("centrality", generated, **starved, SME_FPGA_TIMEOUT=2)
    assert done.returncode == 2
    assert "did not finish a term in 2 s" in done.stderr

"""Machines that are not set up as a developer's is."""

import json
import os
import platform
from pathlib import Path

import numpy as np
import pytest

import sme
from tests import truth
from tests.processes import COMMAND, execute

ROOT = Path(__file__).parents[2]
RANK = """
import json, sys
import sme

def rank():
    result = sme.subgraph_centrality(sys.argv[1])
    report = {"device": result.device, "log_values": result.log_values.tolist()}
    print(json.dumps(report), flush=True)
"""

COMPILE = """
import colorsys
from sme.core.compiled import compiled

rank()
assert compiled(colorsys.rgb_to_yiq)(0.0, 0.0, 0.0) == (0, 0, 0)  # any function with a file
assert "numba" in sys.modules
"""

FORK = """
import multiprocessing

rank()
child = multiprocessing.get_context("fork").Process(target=rank, daemon=True)
child.start()
child.join(30)
assert child.exitcode == 0, child.exitcode
rank()
"""


@pytest.fixture(scope="module")
def devices_of_right_runs(sampled):
    """Check each result that a script printed, and return the devices that gave them."""
    expected = np.logaddexp(0, truth.log_excess(sme.read_graph(sampled).adjacency, 1.0))

    def check(done):
        assert done.returncode == 0, done.stderr
        reports = [json.loads(line) for line in done.stdout.splitlines()]
        for report in reports:
            errors = truth.excess_errors(np.array(report["log_values"]), expected)
            assert np.quantile(errors, 0.95) < 0.02
            assert errors[np.argsort(-expected)[:100]].max() < 1e-4
        return [report["device"] for report in reports]

    return check


@pytest.fixture
def pocl():
    default = next(device for device in sme.devices() if device.problem is None)
    if "Portable Computing Language" not in default.driver:
        pytest.skip("PoCL is not the default driver")
    return default.name


@pytest.fixture
def no_driver(tmp_path):
    return {"OCL_ICD_VENDORS": tmp_path, "OCL_ICD_FILENAMES": None}


@pytest.fixture
def failing_driver(tmp_path, pocl):
    return {
        "POCL_EXTRA_BUILD_FLAGS": "-cl-no-such-flag",
        "POCL_CACHE_DIR": tmp_path,
        "PYOPENCL_NO_CACHE": "1",
    }


@pytest.mark.parametrize("fault", ["no_driver", "failing_driver"])
def test_scipy_stands_in_and_says_so_once(request, python, sampled, devices_of_right_runs, fault):
    done = python(RANK + "rank(); rank()", sampled, env=request.getfixturevalue(fault))
    assert devices_of_right_runs(done) == ["scipy", "scipy"]
    assert len(done.stderr.splitlines()) == 1, done.stderr
    assert "SciPy" in done.stderr
    assert "pocl-opencl-icd" in done.stderr


def test_the_command_says_so_once(cli, karate, no_driver):
    done = cli("centrality", karate, "--json", env=no_driver)
    assert json.loads(done.stdout)["device"] == "scipy"
    assert done.stderr.count("pocl-opencl-icd") == 1


def test_a_device_that_was_asked_for_has_no_stand_in(cli, karate, no_driver):
    done = cli("centrality", karate, "--device", "cpu", env=no_driver)
    assert done.returncode == 2
    assert "pocl-opencl-icd" in done.stderr


def test_a_failing_driver_is_listed_as_unusable(cli, failing_driver, pocl):
    listed = json.loads(cli("devices", "--json", env=failing_driver).stdout)
    problems = {device["name"]: device["problem"] for device in listed}
    assert problems[pocl]
    assert problems["scipy"] is None


def test_no_folder_for_caches(python, sampled, devices_of_right_runs, pocl, tmp_path):
    blocked = tmp_path / "file"  # not even root can make a folder below a file
    blocked.touch()
    names = "HOME", "XDG_CACHE_HOME", "POCL_CACHE_DIR", "NUMBA_CACHE_DIR"
    env = {name: blocked / name for name in names}
    # As in a read-only installation, numba may not keep its cache beside the source either.
    env["NUMBA_CACHE_LOCATOR_CLASSES"] = "UserProvidedCacheLocator,UserWideCacheLocator"
    done = python(RANK + COMPILE, sampled, env=env)
    assert devices_of_right_runs(done) == [pocl]
    assert done.stderr == ""


def test_compute_fork_compute(python, sampled, devices_of_right_runs, pocl):
    done = python(RANK + FORK, sampled)
    assert devices_of_right_runs(done) == [pocl, "scipy", pocl]
    assert done.stderr.count("spawn") == 1


def test_import_loads_nothing_heavy(python):
    loaded = python("import sme, sys; print(*sys.modules)").stdout.split()
    assert "sme" in loaded
    assert not {"dask", "fastapi", "matplotlib", "numba", "pyopencl", "torch"} & set(loaded)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the targets are x86's")
@pytest.mark.parametrize(("library", "processor"), [("avx2", "haswell"), ("sse2", "athlon64")])
def test_a_cpu_without_avx512_builds_in_silence(pocl, sampled, tmp_path, library, processor):
    older = {"POCL_KERNELLIB_NAME": library, "POCL_CACHE_DIR": tmp_path}
    done = execute(COMMAND, "centrality", sampled, env=older)
    assert done.returncode == 0, done.stderr
    assert processor in done.stderr
    assert "warning" not in done.stderr


def test_a_pyopencl_that_does_not_import_is_not_blamed_on_the_driver(cli, karate, tmp_path):
    (tmp_path / "pyopencl.py").write_text("raise ImportError('built for\\nNumPy 1')")
    path = os.pathsep.join([str(tmp_path), str(ROOT)])
    done = cli("centrality", karate, "--device", "cpu", env={"PYTHONPATH": path})
    assert "(built for NumPy 1). Run: pip install --upgrade pyopencl" in done.stderr


@pytest.mark.parametrize("removed", [False, True])
def test_make_installs_a_driver_if_none_works(pocl, tmp_path, removed):
    (tmp_path / "removed.icd").write_text("libremoved.so\n")
    (tmp_path / "apt-get").write_text('#!/bin/sh\necho apt-get "$@"\n')
    (tmp_path / "apt-get").chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    env["OCL_ICD_VENDORS"] = tmp_path if removed else None
    make = "make", "driver", "--old-file=.venv/.installed", "SUDO=", f"BIN={COMMAND.parent}"
    done = execute(*make, env=env, cwd=ROOT)
    assert done.returncode == 0, done.stderr
    assert ("apt-get install" in done.stdout) == removed

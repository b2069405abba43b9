"""Hosts with cards, as the real OpenCL loader shows them: PoCL under the layer of `mocks/`."""

import json
import sys
from pathlib import Path

import pytest

from tests.processes import execute

ROOT = Path(__file__).parents[2]
ON_EACH_WORKER = """
import sme, numpy as np, scipy.sparse as sp
from distributed import Client, LocalCluster
from sme.backends.opencl.drivers import find_devices

def opened():
    return [device.name for device in find_devices() if "problem" in vars(device)]

options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
    sme.diagonal(sp.eye_array(600, format="csr"), np.cos, method="published", cluster=client)
    print(sorted(client.run(opened).values()))
"""
COUNT_BUILDS = """
import sme
from sme.backends.opencl.programs import cl

class Program(cl.Program):
    def __init__(self, *arguments):
        print("source" if len(arguments) == 2 else "binary")
        super().__init__(*arguments)

cl.Program = Program
assert sme.devices()[0].problem is None
"""


@pytest.fixture
def host(mocks):
    """Run Python on a host with these devices."""

    def run(devices, *arguments):
        env = {"OPENCL_LAYERS": mocks / "layer.so", "LD_LIBRARY_PATH": mocks}
        env |= {
            "MOCK_DEVICES": devices,
            "POCL_DEVICES": " ".join("pthread" for _ in devices.split()),
        }
        env["OCL_ICD_VENDORS"] = "pocl.icd"
        env["OCL_ICD_FORCE_LEGACY_TERMINATION"] = 1  # or the loader wants a newer kind of layer
        env["DASK_DISTRIBUTED__DIAGNOSTICS__NVML"] = False
        return execute(sys.executable, *arguments, env=env, cwd=ROOT, timeout=200)

    return run


@pytest.fixture
def rank(host):
    def rank(devices, *flags):
        done = host(devices, "-m", "sme", "centrality", "examples/tram.csv", "--json", *flags)
        assert done.returncode == 0, done.stderr
        notes = [
            line for line in done.stderr.splitlines() if line.startswith(("sme:", "The board"))
        ]
        return json.loads(done.stdout)["device"], notes

    return rank


def test_a_card_is_preferred_to_the_processor_and_its_graphics(rank):
    assert rank("cpu igpu gpu") == ("Mock card", [])


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("busy", "it is busy"),
        ("nokernel", "clCreateKernel failed"),
        ("wrong", "a small test wrong"),
    ],
)
def test_a_card_that_fails_is_passed_over_in_one_line(rank, fault, reason):
    device, (note,) = rank(f"gpu-{fault} cpu")
    assert device.startswith("pthread")
    assert f"Running on {device}. Mock card cannot be used" in note
    assert reason in note


def test_the_next_card_takes_over(rank):
    assert rank("gpu-busy gpu", "--device", "gpu")[0] == "Mock card #2"


def test_a_card_that_was_asked_for_has_no_stand_in(host):
    done = host("gpu-busy cpu", "-m", "sme", "centrality", "examples/tram.csv", "--device", "gpu")
    assert done.returncode == 2
    assert "it is busy" in done.stderr


@pytest.mark.parametrize("flags", [(), ("--device", "cpu")])
def test_a_busy_board_is_left_alone(rank, flags):
    device, notes = rank("fpga-busy cpu", *flags)
    assert device.startswith("pthread")
    assert not notes


def test_a_busy_board_is_listed_as_such(host):
    listed = json.loads(host("fpga-busy cpu", "-m", "sme", "devices", "--json").stdout)
    problems = {device["kind"]: device["problem"] for device in listed}
    assert problems["cpu"] is None
    assert "busy" in problems["fpga"]


def test_the_workers_of_one_machine_open_one_card_each(host):
    done = host("gpu gpu cpu", "-c", ON_EACH_WORKER)
    assert done.stdout.strip() == "[['Mock card'], ['Mock card #2']]", done.stderr


def test_energy_is_that_of_the_card_that_ran(host):
    flags = "--json", "--device", "Mock card", "--repeats", "1", "--min-seconds", "1"
    done = host("gpu gpu", "-m", "sme", "energy", "examples/tram.csv", *flags)
    runs = json.loads(done.stdout)["runs"]
    assert [run["method"] for run in runs] == ["default", "published"]
    for run in runs:
        assert run["sensors"] == ["NVML GPU 1"]
        assert 200 < run["idle_watts"] < 290
        assert run["joules"] > 0
    assert "Mock card: measured by NVML GPU 1" in done.stderr


def test_builds_are_kept_for_a_driver_that_keeps_none(emulator, tmp_path):
    """Intel's runtime for the CPU comes with its FPGA emulator."""
    library = emulator["OCL_ICD_FILENAMES"].with_name("libintelocl.so")
    env = emulator | {"OCL_ICD_FILENAMES": library, "OCL_ICD_VENDORS": tmp_path}

    def built_from(cache):
        done = execute(sys.executable, "-c", COUNT_BUILDS, env=env | {"XDG_CACHE_HOME": cache})
        assert done.returncode == 0, done.stderr
        return done.stdout.split()

    assert [built_from(tmp_path) for _ in range(2)] == [["source"], ["binary"]]
    (record,) = tmp_path.glob("sme/*")
    record.write_bytes(record.read_bytes()[:-100])
    assert built_from(tmp_path) == ["source"]
    assert built_from(record / "nowhere") == ["source"]

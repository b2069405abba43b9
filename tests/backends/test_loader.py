"""Drivers that the loader would miss. PoCL's library stands in for NVIDIA's."""

import ctypes
import json
import os
import sys
from pathlib import Path

import pytest

from sme.backends.opencl import loader
from tests.processes import execute

LIST = """
import json, pathlib, sys
import sme
from sme.backends.opencl import loader

loader.ROOT = pathlib.Path(sys.argv[1])
sme.subgraph_centrality(sme.Graph.from_edges([(0, 1)]))
print(json.dumps([vars(device) for device in sme.devices()[:-1]]))
"""
NVIDIA = "libnvidia-opencl.so.1"


@pytest.fixture
def pocl(opencl_device):
    if "Portable Computing Language" not in opencl_device.driver or opencl_device.kind != "cpu":
        pytest.skip("PoCL is not the default driver")
    maps = Path("/proc/self/maps").read_text().split()
    return next(Path(word) for word in maps if "/libpocl.so" in word)


@pytest.fixture
def touch(tmp_path):
    def touch(name):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        return path

    return touch


@pytest.fixture
def listed(pocl, tmp_path):
    """The OpenCL devices of a host whose root is the test's folder, and what a run there says."""

    def listed(**env):
        done = execute(sys.executable, "-c", LIST, tmp_path, env=env)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout), done.stderr.splitlines()

    return listed


@pytest.mark.parametrize("icd", [None, NVIDIA, f"/removed/{NVIDIA}"])
def test_a_driver_is_found_once_whatever_its_icd_file(listed, pocl, tmp_path, icd):
    (folder := tmp_path / "lib" / "nvidia").mkdir(parents=True)
    (folder / NVIDIA).symlink_to(pocl)
    for parts in "pocl", "../../share":  # PoCL looks for them from where it is loaded
        (folder / parts).symlink_to(pocl.parent / parts)
    if icd:
        (tmp_path / "nvidia.icd").write_text(f"{icd}\n")
    devices, said = listed(OPENCL_VENDOR_PATH=tmp_path, LD_LIBRARY_PATH=folder)
    assert ([device["problem"] for device in devices], said) == ([None], [])


def test_a_card_without_a_driver_is_mentioned_in_one_line(listed, touch):
    touch("dev/nvidia0")
    (card, processor), (line,) = listed()
    assert (card["kind"], processor["problem"]) == ("gpu", None)
    assert f"Running on {processor['name']}. The NVIDIA GPU cannot be used" in line
    assert NVIDIA in line


class TestInProcess:
    @pytest.fixture(autouse=True)
    def opened(self, monkeypatch, tmp_path):
        """Only the libraries under the test's folder load."""
        opened = []

        def load(name):
            if not name.startswith(str(tmp_path)):
                raise OSError(f"{name}: cannot open shared object file")
            opened.append(Path(name).name)

        monkeypatch.setattr(ctypes, "CDLL", load)
        monkeypatch.setattr(loader, "ROOT", tmp_path)
        monkeypatch.setenv("OPENCL_VENDOR_PATH", str(tmp_path))
        for name in loader.FILENAMES, loader.CHOSEN_DRIVERS, "CUDA_VISIBLE_DEVICES":
            monkeypatch.delenv(name, raising=False)
        return opened

    def test_a_mounted_driver_is_opened_with_its_compiler(self, opened, touch):
        touch(f"usr/local/nvidia/lib64/{NVIDIA}")
        with loader.every_driver_announced():
            assert os.environ[loader.FILENAMES] == NVIDIA
        assert loader.FILENAMES not in os.environ
        assert opened.index("libnvidia-nvvm.so.4") < opened.index(NVIDIA)

    @pytest.mark.parametrize(("given", "seen"), [("", None), (":a.so::b.so:", "a.so:b.so")])
    def test_the_loader_sees_no_empty_name(self, monkeypatch, given, seen):
        monkeypatch.setenv(loader.FILENAMES, given)
        with loader.every_driver_announced():
            assert os.environ.get(loader.FILENAMES) == seen

    @pytest.mark.parametrize(
        ("files", "env", "reason"),
        [
            (["dev/nvidia0"], {}, "NVIDIA_DRIVER_CAPABILITIES"),
            ([loader.WSL], {}, "no OpenCL driver for WSL2"),
            (["dev/nvidia0"], {"OCL_ICD_VENDORS": "pocl.icd"}, "OCL_ICD_VENDORS is 'pocl.icd'"),
            (["dev/nvidia0", f"usr/local/nvidia/lib/{NVIDIA}"], {}, "loads, and lists no card"),
            (
                ["dev/nvidia0", f"usr/local/nvidia/lib/{NVIDIA}"],
                {"CUDA_VISIBLE_DEVICES": ""},
                "CUDA_VISIBLE_DEVICES is ''",
            ),
            (["dev/kfd"], {}, "rocm-opencl-runtime"),
            (["sys/bus/pci/drivers/xe/0000:03:00.0"], {}, "intel-opencl-icd"),
        ],
    )
    def test_why_a_card_is_not_listed(self, monkeypatch, touch, files, env, reason):
        for name in *files, "sys/bus/pci/drivers/i915/0000:00:02.0":
            touch(name)
        for name, value in env.items():
            monkeypatch.setenv(name, value)
        (vendor,) = filter(loader.Vendor.has_card, loader.VENDORS)
        assert reason in vendor.why_unlisted()

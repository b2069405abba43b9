import os
from dataclasses import replace

import pytest
from hypothesis import settings

from sme.backends import devices, open_backend
from sme.backends.opencl.backend import OpenCLBackend
from sme.backends.opencl.drivers import find_devices
from sme.backends.opencl.layout import CPU, GPU
from sme.core.progress import Progress
from sme.measures.shared.options import RunOptions

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# tests/devices runs the backend tests again on emulators, through these two.
DEVICE = os.environ.get("SME_TEST_DEVICE")
TINY = int(os.environ.get("SME_TEST_ROWS", 0))

LAYOUTS = {"cpu layout": CPU, "gpu layout": replace(GPU, segment=32) if TINY else GPU}
ON_FPGA = DEVICE == "fpga"  # which has one layout and one product


@pytest.fixture(scope="session")
def opencl_device():
    device = next((device for device in find_devices(DEVICE) if device.problem is None), None)
    assert device, f"The tests need an OpenCL device, such as `make test` installs: {devices()}"
    return device


@pytest.fixture(params=["fpga layout"] if ON_FPGA else LAYOUTS)
def layout(request, opencl_device, monkeypatch):
    """Make the default device use each layout in turn. A real GPU runs only its own."""
    if (
        request.param == "cpu layout"
        and opencl_device.kind == "gpu"
        and not opencl_device.is_emulated
    ):
        pytest.skip("the device is a GPU")
    monkeypatch.setattr(opencl_device, "layout", LAYOUTS.get(request.param, opencl_device.layout))
    return opencl_device.layout


@pytest.fixture(params=["sparse"] if ON_FPGA else ["sparse", "dense"])
def backend(request, opencl_device, layout):
    """OpenCL, with each layout and each product."""
    forced = replace(layout, dense_from=0 if request.param == "dense" else 2)
    return OpenCLBackend(opencl_device, None, Progress(), forced)


@pytest.fixture
def reference():
    return open_backend("scipy", None, Progress())


@pytest.fixture
def session():
    with RunOptions().session() as opened:
        yield opened


@pytest.fixture
def prefer_sampling(monkeypatch):
    """Sample on graphs so small that unit probes would be cheaper."""
    monkeypatch.setattr("sme.linalg.costs.NEGLIGIBLE_COST", -1e30)
    monkeypatch.setattr("sme.estimators.rounds.COLOURING_TERMS", 0)

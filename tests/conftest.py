from dataclasses import replace

import pytest
from hypothesis import settings

from sme.backends import open_backend
from sme.backends.opencl.backend import OpenCLBackend
from sme.backends.opencl.device import find_devices
from sme.backends.opencl.layout import CPU, GPU
from sme.progress import Progress

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

LAYOUTS = {"cpu layout": CPU, "gpu layout": GPU}


@pytest.fixture(scope="session")
def opencl_device():
    working = [device for device in find_devices() if device.problem is None]
    assert working, "The tests need an OpenCL device. `make test` installs one."
    return working[0]


@pytest.fixture(params=LAYOUTS)
def layout(request, opencl_device, monkeypatch):
    """Make the default device use each layout in turn."""
    monkeypatch.setattr(opencl_device, "layout", LAYOUTS[request.param])
    return opencl_device.layout


@pytest.fixture(params=["sparse", "dense"])
def backend(request, opencl_device, layout):
    """OpenCL, with each layout and each product."""
    forced = replace(layout, dense_from=0 if request.param == "dense" else 2)
    return OpenCLBackend(opencl_device, None, Progress(), forced)


@pytest.fixture
def reference():
    return open_backend("scipy", None, Progress())

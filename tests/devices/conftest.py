"""These tests need what `make test-devices` installs. Each runs a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BACKEND_TESTS = [f"tests/backends/test_{name}.py" for name in ("operators", "probes", "pattern")]
MOCKS = [
    ("layer.c", "layer.so"),
    ("nvml.c", "libnvidia-ml.so.1"),
    ("cuda.c", "libcuda.so.1"),
    ("cuda.c", "libcusparse.so.12"),
    ("cuda.c", "libnvJitLink.so.12"),
]


@pytest.fixture(scope="session")
def emulator():
    """The environment in which Intel's FPGA emulator is listed."""
    library = ROOT / ".venv-fpga" / "lib" / "libintelocl_emu.so"
    assert library.exists(), "Run `make emulator`."
    return {"OCL_ICD_FILENAMES": library, "CL_CONFIG_CPU_TARGET_ARCH": "core-avx2"}


@pytest.fixture(scope="session")
def run():
    """Run Python with these arguments and further environment variables."""

    def run(*arguments, under=(), **variables):
        env = os.environ | {name: str(value) for name, value in variables.items()}
        command = [*under, sys.executable, *arguments]
        return subprocess.run(
            command, env=env, cwd=ROOT, capture_output=True, text=True, timeout=400, check=False
        )

    return run


@pytest.fixture(scope="session")
def pass_backend_tests(run):
    def check(*selection, **options):
        done = run("-m", "pytest", "-q", "-x", *BACKEND_TESTS, *selection, **options)
        assert done.returncode == 0, done.stdout + done.stderr

    return check


@pytest.fixture(scope="session")
def mocks(tmp_path_factory):
    """A folder of the libraries in `mocks/`."""
    folder = tmp_path_factory.mktemp("mocks")
    for source, library in MOCKS:
        build = "clang-15", "-shared", "-fPIC", Path(__file__).parent / "mocks" / source
        subprocess.run([*build, "-o", folder / library], check=True)
    return folder

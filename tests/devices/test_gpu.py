"""What can be learnt about the GPU layout without a GPU."""

import re
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pytest

from sme import kernels
from sme.backends.opencl.layout import GPU

KERNELS = set(re.findall(r"^KERNEL (\w+)", kernels.source(kernels.FUSED), re.MULTILINE))
PTXAS = Path(sysconfig.get_path("purelib"), "nvidia", "cuda_nvcc", "bin", "ptxas")
RACE = """
import pyopencl as cl
context = cl.create_some_context(interactive=False)
program = cl.Program(context, "kernel void race(global int *x) { *x = get_global_id(0); }")
program.build().race(cl.CommandQueue(context), (2,), (2,), cl.Buffer(context, 0, 4)).wait()
"""
builds = pytest.mark.parametrize(
    ("width", "precision"), [(128, np.float32), (16, np.float32), (128, np.float64)]
)


def oclgrind(log):
    return "oclgrind", "--data-races", "--uniform-writes", "--log", log


def test_oclgrind_finds_no_race_and_no_stray_access(pass_backend_tests, tmp_path):
    log = tmp_path / "log"
    pass_backend_tests("-k", "not (same_bits and dense)", under=oclgrind(log), SME_TEST_ROWS=129)
    assert log.read_text() == ""


def test_oclgrind_would_find_a_race(run, tmp_path):
    run("-c", RACE, under=oclgrind(tmp_path / "log"))
    assert "data race" in (tmp_path / "log").read_text()


def clang(width, precision, *flags):
    options = GPU.build_options(width, precision).split()
    command = ["clang-15", "-x", "cl", "-O3", "-S", *options, *flags, "-o", "-", "-"]
    done = subprocess.run(
        command, input=kernels.source(kernels.FUSED), capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def with_builtins(library):
    return "-Xclang", "-mlink-builtin-bitcode", "-Xclang", f"/usr/lib/clc/{library}.bc"


@builds
def test_nvidia_spills_nothing(width, precision, tmp_path):
    target = "-target", "nvptx64-unknown-nvidiacl", *with_builtins("nvptx64--nvidiacl")
    (ptx := tmp_path / "sme.ptx").write_text(clang(width, precision, *target))
    command = [PTXAS, "-v", "-arch=sm_80", "-o", tmp_path / "sme.cubin", ptx]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert set(re.findall(r"entry function '(\w+)'", report)) == KERNELS
    assert set(re.findall(r"(\d+) bytes (?:spill|stack)", report)) == {"0"}


@builds
def test_amd_spills_nothing(width, precision):
    target = "-target", "amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-nogpulib"
    assembly = clang(width, precision, *target, *with_builtins("amdgcn--amdhsa"))
    assert set(re.findall(r"\.amdhsa_kernel (\w+)", assembly)) == KERNELS
    memory = re.findall(r"\.(?:.gpr_spill_count|private_segment_fixed_size): (\d+)", assembly)
    assert set(memory) == {"0"}


def test_float32_needs_no_float64():
    flags = "-target", "spir64", "-emit-llvm", "-Xclang", "-cl-ext=-cl_khr_fp64"
    assert "double" not in clang(128, np.float32, *flags)

"""The OpenCL C source of the kernels."""

from importlib.resources import files

# Each file may use those before it.
PARTS = ("block.cl", "rng.cl", "spmm.cl", "axpy.cl", "gemm.cl", "accumulate.cl", "entry.cl")


def source() -> str:
    """Join the parts into one program, with line numbers that point into the files."""
    folder = files(__name__)
    return "".join(f'#line 1 "{part}"\n{(folder / part).read_text("utf-8")}' for part in PARTS)

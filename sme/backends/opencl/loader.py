"""Show OpenCL's loader the drivers that it would miss, and say why it lists no GPU of a vendor.

The loader reads its environment once, at the first call, and opens the libraries that are named
in `OCL_ICD_FILENAMES` and in the `.icd` files. A container often has a library without its file.
"""

import ctypes
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path("/")
FILENAMES = "OCL_ICD_FILENAMES"
CHOSEN_DRIVERS = "OCL_ICD_VENDORS"  # whoever sets it wants those drivers and no others


@dataclass(frozen=True)
class Vendor:
    name: str
    pci_id: int
    library: str
    folders: str  # a pattern for where the library lies if it is not on the library path
    cards: tuple[str, ...]  # patterns for the files that show a card
    install: str
    companions: tuple[str, ...] = ()  # libraries that the driver opens later, by name alone
    selector: str = ""  # the variable that hides cards

    def has_card(self) -> bool:
        return any(_matches(pattern) for pattern in self.cards)

    def load(self) -> None:
        """Open the driver, so that the loader then finds it by name. Raises OSError."""
        folders = [path.parent for path in _matches(f"{self.folders}/{self.library}")]
        for name in self.companions if folders else ():
            with suppress(OSError):
                _open(name, folders)
        _open(self.library, folders)

    def why_unlisted(self) -> str:
        if self.name == "NVIDIA" and _matches(WSL):
            return "NVIDIA has no OpenCL driver for WSL2. Run sme on Windows itself, or on Linux"
        if chosen := os.environ.get(CHOSEN_DRIVERS):
            return f"{CHOSEN_DRIVERS} is {chosen!r}, and no driver there lists it"
        try:
            self.load()
        except OSError as error:
            return f"its OpenCL driver does not load ({error}). {self.install}"
        if self.selector in os.environ:
            return (
                f"its driver lists no card while {self.selector} is {os.environ[self.selector]!r}"
            )
        return (
            f"{self.library} loads, and lists no card. Check that you may open the card's files "
            "in /dev, and that the library has the version of the kernel's driver"
        )


WSL = "usr/lib/wsl/lib/libcuda.so.1"
VENDORS = (
    Vendor(
        "NVIDIA",
        0x10DE,
        "libnvidia-opencl.so.1",
        "usr/local/nvidia/lib*",
        ("dev/nvidia[0-9]*", "proc/driver/nvidia/gpus/*", WSL),
        'Install NVIDIA\'s; in a container, NVIDIA_DRIVER_CAPABILITIES must include "compute"',
        ("libcuda.so.1", "libnvidia-nvvm.so.4", "libnvidia-ptxjitcompiler.so.1"),
        "CUDA_VISIBLE_DEVICES",
    ),
    Vendor(
        "AMD",
        0x1002,
        "libamdocl64.so",
        "opt/rocm*/lib",
        ("dev/kfd",),
        "Install ROCm's rocm-opencl-runtime",
        selector="ROCR_VISIBLE_DEVICES",
    ),
    Vendor(
        "Intel",
        0x8086,
        "libigdrcl.so",
        "usr/lib/*/intel-opencl",
        # Bus 00 holds the processor's own graphics, which are no loss: they share its memory.
        tuple(f"sys/bus/pci/drivers/{module}/*:*[1-9a-f]*:??.?" for module in ("i915", "xe")),
        "Install intel-opencl-icd",
    ),
)


@contextmanager
def every_driver_announced() -> Iterator[None]:
    """Make the loader's first call inside this."""
    _give_pocl_a_cache()
    given = os.environ.pop(FILENAMES, "")
    # An empty name overruns a buffer in ocl-icd 2.3.5.
    names = [name for name in given.split(os.pathsep) if name]
    if sys.platform == "linux" and not os.environ.get(CHOSEN_DRIVERS):
        announced = {Path(name).name for name in (*names, *_in_icd_files()) if _may_exist(name)}
        for vendor in VENDORS:
            with suppress(OSError):
                vendor.load()
                names += {vendor.library} - announced
    if names:
        os.environ[FILENAMES] = os.pathsep.join(names)
    try:
        yield
    finally:
        os.environ.pop(FILENAMES, None)
        if given:
            os.environ[FILENAMES] = given


def _in_icd_files() -> Iterator[str]:
    folder = Path(os.environ.get("OPENCL_VENDOR_PATH") or "/etc/OpenCL/vendors")
    for path in folder.glob("*.icd"):
        with suppress(OSError):
            yield os.fsdecode(path.read_bytes()).strip()


def _may_exist(library: str) -> bool:
    """The `.icd` file of a driver can outlast it."""
    return "/" not in library or os.path.exists(library)  # noqa: PTH110 (Path's can raise)


def _open(name: str, folders: list[Path]) -> None:
    try:
        ctypes.CDLL(name)
    except OSError:
        if not folders:
            raise
        ctypes.CDLL(str(folders[-1] / name))


def _matches(pattern: str) -> list[Path]:
    return sorted(ROOT.glob(pattern))


def _give_pocl_a_cache() -> None:
    """PoCL offers no device unless it can write to its cache folder."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    folder = Path(os.environ.get("POCL_CACHE_DIR") or Path(home, "pocl", "kcache"))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        os.environ["POCL_CACHE_DIR"] = _scratch_folder().name


@cache
def _scratch_folder() -> tempfile.TemporaryDirectory[str]:
    """A folder that lasts as long as the process."""
    return tempfile.TemporaryDirectory(prefix="sme-", ignore_cleanup_errors=True)

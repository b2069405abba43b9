"""The build options of the FPGA design. Run this module to print the source for `aoc`."""

import os
import zlib
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from sme import kernels
from sme.backends.opencl.layout import FPGA, Layout
from sme.errors import DeviceError

LANE_COUNTS = 4, 8, 16, 32, 64, 128, 256
BOARD_DEPTHS = 1024, 64  # a first guess: the latency of memory, in a few dozen blocks of RAM
EMULATOR_DEPTHS = 65_536, 16_384  # its kernels are threads, and each full channel costs a switch


class Signature(NamedTuple):
    """What the kernel `describe` answers."""

    source_digest: int
    lanes: int
    index_depth: int
    data_depth: int


@dataclass(frozen=True)
class Design:
    lanes: int = FPGA.widths[0]
    index_depth: int = BOARD_DEPTHS[0]  # of the channels that carry lengths and entries
    data_depth: int = BOARD_DEPTHS[1]  # of those that carry a number for each lane

    @classmethod
    def from_environment(cls, is_emulated: bool) -> "Design":
        usual = cls(cls.lanes, *EMULATOR_DEPTHS) if is_emulated else cls()
        design = cls(**{name: setting(name, value) for name, value in vars(usual).items()})
        if design.lanes not in LANE_COUNTS:
            raise DeviceError(f"{variable('lanes')} must be one of {LANE_COUNTS}")
        return design

    @property
    def layout(self) -> Layout:
        return replace(FPGA, widths=(self.lanes,))

    @property
    def signature(self) -> Signature:
        return Signature(zlib.crc32(kernels.source(kernels.PIPELINED).encode()), **vars(self))

    def source(self) -> str:
        """The whole program, with its options written in."""
        macros = self.layout.macros(self.lanes, np.float32)
        macros |= {
            name.upper(): value
            for name, value in self.signature._asdict().items()
            if name != "lanes"  # the layout has cut those into vectors
        }
        defines = "".join(f"#define {name} {value}\n" for name, value in macros.items())
        return defines + kernels.source(kernels.PIPELINED)


def variable(name: str) -> str:
    return f"SME_FPGA_{name.upper()}"


def setting(name: str, default: int) -> int:
    """A positive whole number from the environment."""
    text = os.environ.get(variable(name), "").strip() or str(default)
    if not text.isdecimal() or not 0 < int(text) < 2**31:
        raise DeviceError(f"{variable(name)} must be a positive whole number, and is {text!r}")
    return int(text)


if __name__ == "__main__":
    print(Design.from_environment(is_emulated=False).source())

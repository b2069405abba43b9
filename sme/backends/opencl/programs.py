"""Build a program, and keep its binary where the driver does not."""

import hashlib
import warnings
from collections.abc import Callable
from contextlib import suppress
from io import BytesIO
from pathlib import Path

import pyopencl as cl
from platformdirs import user_cache_path

from sme.core.files import replace_file
from sme.errors import DeviceError, InputError

KEEP_THEIR_OWN = "Portable Computing Language", "NVIDIA CUDA", "Apple"
DIGEST_BYTES = hashlib.sha256().digest_size


def built(
    create: Callable[[], cl.Program], options: str, failure: str = "the kernels do not build"
) -> cl.Program:
    """Create a program and build it, or say in one line why that fails."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", cl.CompilerWarning)
            (program := create()).build(options)
    except cl.Error as error:
        lines = str(error).splitlines()
        reason = next((line for line in lines if "error" in line), lines[0].partition(" - ")[0])
        raise DeviceError(f"{failure}: {reason.strip()}") from error
    return program


def built_once(context: cl.Context, source: str, options: str) -> cl.Program:
    """A cache that is damaged, or cannot be written, only costs the time to build."""
    (handle,) = context.devices
    if handle.platform.name in KEEP_THEIR_OWN:
        return built(lambda: cl.Program(context, source), options)
    path = cache_file("program-{}.bin", handle, source, options)
    with suppress(OSError, DeviceError):
        record = path.read_bytes()
        digest, binary = record[:DIGEST_BYTES], record[DIGEST_BYTES:]
        if digest == hashlib.sha256(binary).digest():  # a driver may crash on half a binary
            return built(lambda: cl.Program(context, [handle], [binary]), options)
    program = built(lambda: cl.Program(context, source), options)
    with suppress(OSError, InputError, cl.Error):
        (binary,) = program.binaries
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, BytesIO(hashlib.sha256(binary).digest() + binary))
    return program


def cache_file(pattern: str, handle: cl.Device, *inputs: str) -> Path:
    """The place for what holds of this model of device, its driver and these inputs alone."""
    identity = handle.name, handle.platform.version, handle.driver_version, *inputs
    digest = hashlib.sha256("\n".join(identity).encode()).hexdigest()[:16]
    return user_cache_path("sme") / pattern.format(digest)

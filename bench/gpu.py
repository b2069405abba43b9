"""One report on a GPU: the tests, the race against cuSPARSE, large graphs, and energy. Linux.

`make gpu` runs it. Each part has a process of its own and a deadline, and the report is written
as they go, so a part that fails or hangs costs only itself.
"""

import argparse
import ctypes.util
import multiprocessing
import os
import platform
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import scipy.sparse as sp

import sme
from bench import families
from bench.common import header, peak_bytes, real_graph, row, shown, timed
from bench.cusparse import Cusparse
from bench.kernels import WIDTHS, fused_rate, orders
from bench.wheels import ROOT, WHEELS

TEST_PROCESSES = 8  # each opens the card
TARGET = 2  # the fused step over cuSPARSE's best
SIZES = {  # the tests, R-MAT's scale, and the edges of the graphs to rank
    "full": (["tests/backends", "tests/measures"], 22, [10**6, 10**7, 10**8]),
    "small": (["tests/backends"], 14, [10**4, 10**5, 10**6]),
}
SME = sys.executable, "-m", "sme"
SPAWN = multiprocessing.get_context("spawn")


class Inputs:
    """The graphs lie in a folder. They take minutes, so they are made beside the tests."""

    def __init__(self, folder, sizes):
        self.folder, (self.tests, self.scale, self.edges) = Path(folder), SIZES[sizes]
        self.carried = WHEELS / "com-dblp.npz"
        self.real = "com-DBLP" if self.carried.exists() else shown("com-dblp")
        self.raced = self.real, f"R-MAT {self.scale}"

    def start(self, pool):
        return {name: pool.apply_async(self._make, [name]) for name in (*self.raced, *self.edges)}

    def path(self, name, order="given"):
        return self.folder / f"{name}, {order}.npz"

    def in_each_order(self, name):
        for path in sorted(self.folder.glob(f"{name}, *.npz")):
            yield path.stem.removeprefix(f"{name}, "), sp.load_npz(path).astype(np.float32)

    def _make(self, name):
        if name in self.edges:
            return self._save(families.power_law(name // 10, name), name)
        if name != self.real:
            given = families.rmat(self.scale)
        elif self.carried.exists():
            given = sp.csr_array(sp.load_npz(self.carried), dtype=float)
        else:
            given = real_graph("com-dblp")
        for label, order in orders(given):
            self._save(given[order][:, order].sorted_indices(), name, label)
        return None

    def _save(self, matrix, *names):
        sp.save_npz(self.path(*names), matrix.astype(bool), compressed=False)


def host(device, inputs):
    """With the evidence, if the card has no OpenCL."""
    print(f"```\n{platform.platform()}, Python {platform.python_version()}, {os.cpu_count()} cores")
    if shutil.which("nvidia-smi"):
        _run("nvidia-smi", "--query-gpu=name,driver_version,pci.bus_id,power.limit", "--format=csv")
    print("ICD files:", *Path("/etc/OpenCL/vendors").glob("*.icd"))
    print("NVIDIA's OpenCL on the library path:", ctypes.util.find_library("nvidia-opencl"))
    print("Mounted:", *sorted(Path("/usr/local/nvidia").glob("lib*/libnvidia-*.so.?")))
    _run(*SME, "devices")
    _run(*SME, "devices", "--sensors")
    status = _run(*SME, "centrality", "examples/tram.csv", "--device", device, "--top=1")
    print("```")
    sys.exit(status)


def tests(device, inputs):
    os.environ.update(SME_TEST_DEVICE=device, OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
    os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"  # the host's own may not suit
    flags = "-q", "--tb=short", "--maxfail=20", "--continue-on-collection-errors", "-p", "xdist"
    processes = min(len(os.sched_getaffinity(0)), TEST_PROCESSES)
    print("```")
    status = _run(
        sys.executable, "-m", "pytest", *flags, f"--numprocesses={processes}", *inputs.tests
    )
    print("```")
    sys.exit(status)


def race(device, inputs):
    print(
        "G nonzero·columns a second. The fused step includes its updates and its probes. cuSPARSE "
        "runs the product alone, with its best node order, layout, algorithm and width. "
        f"The ratio is in float32, and its target is {TARGET}."
    )
    card = next(
        each for each in sme.devices() if device in (each.kind, each.name) and not each.problem
    )
    try:
        peer = Cusparse(card.pci_address)
        peer.check(families.rmat(10))
    except (OSError, RuntimeError) as error:
        peer = None
        print(f"\ncuSPARSE cannot run: {str(error).splitlines()[0]}")
    header("graph", "fused step", "width", "in 16 bits", "cuSPARSE", "at", "ratio")
    for name in inputs.raced:
        theirs = []
        for order, matrix in inputs.in_each_order(name):
            if order == "sme's":
                ours = max((fused_rate(matrix, width, device), width) for width in WIDTHS)
                ours += (fused_rate(matrix, max(WIDTHS), device, compact=True),)
            if peer:
                theirs += [
                    (rate, f"{order} order, {at}") for rate, at in peer.rates(matrix, WIDTHS)
                ]
        row(name, *ours, *((*max(theirs), ours[0] / max(theirs)[0]) if theirs else "–" * 3))


def centrality(device, inputs):
    print("Power-law graphs, with the default options; then at a β where all walk lengths count.")
    sme.subgraph_centrality(families.power_law(200_000, 1_000_000), 0.02, device=device)  # builds
    header("edges", "β", "s", "probes", "95% within", "peak GB on the host")
    for edges in inputs.edges:
        matrix = sp.load_npz(inputs.path(edges))
        for beta in 1, 2 / np.diff(matrix.indptr).max() ** 0.5:
            seconds, found = timed(sme.subgraph_centrality, matrix, beta, device=device)
            row(
                f"{matrix.nnz // 2:,}", beta, seconds, found.probes, found.error, peak_bytes() / 1e9
            )


def energy(device, inputs):
    path = inputs.path(inputs.edges[1])
    print("`sme energy`, on the second of those graphs.\n\n```")
    status = _run(*SME, "energy", path, "--beta=0.005", "--device", device)
    print("```")
    sys.exit(status)


def _run(*words):
    return subprocess.run(words, cwd=ROOT).returncode


def _in_own_group(part, report, *arguments):
    os.setpgrp()
    with report.open("ab") as file:
        for stream in sys.stdout, sys.stderr:
            os.dup2(file.fileno(), stream.fileno())
            stream.reconfigure(encoding="utf-8", line_buffering=True)
    part(*arguments)


def outcome(part, needs, deadline, *arguments):
    """None if the part went well."""
    try:
        for graph in needs:
            graph.get(max(deadline - time.monotonic(), 0))
    except Exception as error:
        return f"Its graphs were not made: {error!r}"
    (process := SPAWN.Process(target=_in_own_group, args=(part, *arguments))).start()
    try:
        process.join(max(deadline - time.monotonic(), 0))
        if process.is_alive():
            return "It was stopped at its deadline"
        return f"It failed with status {process.exitcode}" if process.exitcode else None
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.join()


def write_report(report, device, sizes):
    """Return whether every part went well. Time that one part leaves goes to the next."""
    start, went_well = time.monotonic(), True
    report.parent.mkdir(parents=True, exist_ok=True)
    report.write_text(f"# sme on the device `{device}`, at {sizes} sizes\n", "utf-8")
    with tempfile.TemporaryDirectory() as folder, SPAWN.Pool(min(os.cpu_count(), 5)) as pool:
        made = (inputs := Inputs(folder, sizes)).start(pool)
        parts = [  # with the graphs that each waits for, and the second by which it must end
            (host, [], 60),
            (tests, [], 190),
            (race, inputs.raced, 310),
            (centrality, inputs.edges, 490),
            (energy, inputs.edges[1:2], 550),
        ]
        for part, names, second in parts:
            shown_up_to = report.stat().st_size
            _append(report, f"\n## {part.__name__.capitalize()}\n\n")
            needs = [made[name] for name in names]
            fault = outcome(part, needs, start + second, report, device, inputs)
            if report.read_bytes().count(b"```") % 2:
                _append(report, "\n```\n")
            _append(
                report, f"\n{fault or 'Done'}, {time.monotonic() - start:.0f} s from the start.\n"
            )
            print(report.read_bytes()[shown_up_to:].decode(errors="replace"), end="", flush=True)
            went_well &= not fault
            if fault and part is host:
                break
    print(f"\nThe report is in {report}.")
    return went_well


def _append(report, text):
    with report.open("a", encoding="utf-8") as file:
        file.write(text)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--report", type=Path, default=ROOT / "build" / "gpu-report.md")
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--sizes", choices=SIZES, default="full")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # which also ends the running part
    sys.exit(not write_report(**vars(parser.parse_args())))

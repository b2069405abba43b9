"""A million-node graph through each interface: the time, and the server's peak memory. Linux."""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import scipy.sparse as sp
from pyarrow import csv

import sme
from bench import families
from bench.common import header, row, timed

NODES, EDGES = 1_000_000, 10_000_000
COMMAND = sys.executable, "-m", "sme"


def write_edge_list(matrix, path):
    edges = pa.table(dict(zip("uv", sp.triu(matrix).nonzero(), strict=True)))
    shuffled = edges.take(np.random.default_rng(0).permutation(len(edges)))
    csv.write_csv(shuffled, path, csv.WriteOptions(include_header=False, delimiter=" "))


def race(path, beta):
    with subprocess.Popen(
        [*COMMAND, "serve", "--port=0"],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    ) as server:
        try:
            url = next(
                found[0] for line in server.stderr if (found := re.search(r"http://\S+", line))
            )
            curl = (
                "curl",
                "-sS",
                "--fail-with-body",
                "--data-binary",
                f"@{path}",
                f"{url}/v1/centrality?beta={beta}",
            )
            curl_seconds, answer = timed(subprocess.check_output, curl)
            status = Path(f"/proc/{server.pid}/status").read_text()
            client_seconds, _ = timed(sme.Client(url).subgraph_centrality, path, beta)
        finally:
            server.terminate()
    command = *COMMAND, "centrality", path, f"--beta={beta}"
    command_seconds, _ = timed(subprocess.run, command, capture_output=True, check=True)
    library_seconds, _ = timed(sme.subgraph_centrality, path, beta)
    report, peak = json.loads(answer), int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e9
    return (
        report["probes"],
        report["error"],
        library_seconds,
        command_seconds,
        client_seconds,
        curl_seconds,
        peak,
    )


def main():
    header(
        "exponent",
        "β",
        "probes",
        "error",
        "library s",
        "command s",
        "client s",
        "curl s",
        "server GB",
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "edges.txt")
        for exponent, beta in (2.3, 1), (3, 1), (3, 0.2), (2.3, 0.003):
            write_edge_list(families.power_law(NODES, EDGES, exponent), path)
            row(exponent, beta, *race(path, beta))


if __name__ == "__main__":
    main()

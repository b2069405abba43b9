"""A million-node graph through each interface: the time, and the server's peak memory. Linux."""

import json
import re
import subprocess
import sys
import tempfile
from contextlib import contextmanager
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


@contextmanager
def serving():
    words = *COMMAND, "serve", "--port=0"
    with subprocess.Popen(
        words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            yield (
                server,
                next(
                    found[0] for line in server.stderr if (found := re.search(r"http://\S+", line))
                ),
            )
        finally:
            server.terminate()


def through_curl(path, beta):
    with serving() as (server, url):
        curl = "curl", "-sS", "--fail-with-body", "--data-binary", f"@{path}"
        seconds, answer = timed(
            subprocess.check_output, [*curl, f"{url}/v1/centrality?beta={beta}"]
        )
        status = Path(f"/proc/{server.pid}/status").read_text()
    report, peak = json.loads(answer), int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e9
    return report["probes"], report["error"], seconds, peak


def through_the_others(path):
    with serving() as (_, url):
        client = timed(sme.Client(url).subgraph_centrality, path)[0]
    command = timed(
        subprocess.run, [*COMMAND, "centrality", path], capture_output=True, check=True
    )[0]
    return timed(sme.subgraph_centrality, path)[0], command, client


def main():
    header("exponent", "β", "probes", "error", "curl s", "server GB")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "edges.txt")
        for exponent, betas in (3, [1, 0.2]), (2.3, [0.003, 1]):
            write_edge_list(families.power_law(NODES, EDGES, exponent), path)
            for beta in betas:
                row(exponent, beta, *through_curl(path, beta))
        header("the last again: library s", "command s", "client s")
        row(*through_the_others(path))


if __name__ == "__main__":
    main()

"""Race the readers: a long edge list to a matrix, and the command on a small file.

python -m bench.reading [sme] [pandas] [networkx] [start] [--lines N] [--labels integer|text]
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import scipy.sparse as sp

import sme
from bench.common import header, row, timed

LINES_PER_NODE = 10
SCRIPT = """
import sys, networkx as nx
values = nx.subgraph_centrality(nx.read_edgelist(sys.argv[1]))
print(sorted(values.items(), key=lambda item: -item[1])[:20])
"""


def write_edges(path, lines, labels):
    """Random edges in random order, which is the worst case for every reader's cache."""
    ends = np.random.default_rng(0).integers(lines // LINES_PER_NODE, size=(2, lines))
    columns = [pa.array(column).cast(pa.string()) for column in ends]
    if labels == "text":
        columns = [pc.binary_join_element_wise("user", column, "_") for column in columns]
    plain = pyarrow.csv.WriteOptions(include_header=False, delimiter=" ", quoting_style="none")
    pyarrow.csv.write_csv(pa.table(columns, names=["u", "v"]), path, plain)


def with_sme(path):
    graph = sme.read_graph(path)
    return graph.num_nodes, graph.adjacency.nnz


def with_pandas(path):
    import pandas as pd

    frame = pd.read_csv(path, sep=" ", header=None)
    codes, nodes = pd.factorize(pd.concat([frame[0], frame[1]]))
    ends = codes.astype(np.int32).reshape(2, -1)
    matrix = sp.csr_array((np.ones(len(frame)), tuple(ends)), shape=(len(nodes),) * 2)
    matrix += matrix.T
    matrix.data[:] = 1
    return len(nodes), matrix.nnz


def with_networkx(path):
    import networkx as nx

    return nx.read_edgelist(path)


READERS = {"sme": with_sme, "pandas": with_pandas, "networkx": with_networkx}


def measure(reader, path):
    """Runs in a process of its own, so that its peak memory is the reader's."""
    import_module("sme.graphs.read.tables.reader" if reader == "sme" else reader)
    seconds, found = timed(READERS[reader], path)
    if reader == "networkx":
        found = len(found), sum(map(len, found.adj.values()))
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024, found


def apart(function, *args):
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *args).result()


def race_readers(path, readers, lines, kinds):
    header("labels", "reader", "seconds", "peak MiB", "nodes, entries")
    for labels in kinds:
        apart(write_edges, path, lines, labels)
        for reader in readers:
            repeats = 1 if reader == "networkx" else 2
            row(labels, reader, *min(apart(measure, reader, path) for _ in range(repeats)))


def race_starts(path):
    import networkx as nx

    nx.write_edgelist(nx.karate_club_graph(), path, data=False)
    header("from a new process to the karate club's ranking", "seconds")
    programs = {"sme centrality": ["-m", "sme", "centrality"], "a networkx script": ["-c", SCRIPT]}
    for name, words in programs.items():
        command = [sys.executable, *words, path]
        runs = (timed(subprocess.run, command, capture_output=True, check=True) for _ in range(5))
        row(name, min(seconds for seconds, _ in runs))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("races", nargs="*", default=[*READERS, "start"])
    parser.add_argument("--lines", type=int, default=10_000_000)
    parser.add_argument("--labels", nargs="+", default=["integer", "text"])
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "edges.txt")
        if readers := [name for name in given.races if name != "start"]:
            race_readers(path, readers, given.lines, given.labels)
        if "start" in given.races:
            race_starts(path)


if __name__ == "__main__":
    main()

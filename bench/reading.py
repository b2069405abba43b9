"""Race the readers: a long edge list, a large matrix, long JSON, and the command on a small file.

python -m bench.reading [sme] [pandas] [networkx] [matrix] [json] [start] [--lines N]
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
JSON_CAP = 2 * 10**9  # bytes of address space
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
    return seconds, peak(), found


def peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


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


def write_matrix(path, size, kind):
    values = np.random.default_rng(0).random((size, size))
    values = (values < 0.1).astype(np.int8) if kind == "0 and 1" else (values + values.T).round(6)
    plain = pyarrow.csv.WriteOptions(include_header=False)
    pyarrow.csv.write_csv(pa.table([*values], names=[*map(str, range(size))]), path, plain)


def measure_matrix(reader, path):
    if reader == "sme":
        import_module("sme.graphs.read.tables.reader")
        seconds, _ = timed(sme.read_graph, path)
    else:
        seconds, _ = timed(import_module("pandas").read_csv, path, header=None)
    return seconds, peak()


def race_matrices(path, size):
    header(f"{size:,} × {size:,} in CSV", "reader", "seconds", "peak MiB")
    for kind in "0 and 1", "six decimals":
        apart(write_matrix, path, size, kind)
        for reader in "sme", "pandas":
            row(kind, reader, *min(apart(measure_matrix, reader, path) for _ in range(2)))


def write_json(path, size, form):
    edge = '{{"source": {}, "target": {}, "weight": 0.5}}, ' if form == "links" else "[{}, {}], "
    rng = np.random.default_rng(0)
    with path.open("w") as file:
        file.write(f'{{"{form}": [')
        while file.tell() < size:
            pairs = rng.integers(10**6, size=(10_000, 2)).tolist()
            file.write("".join(edge.format(*ends) for ends in pairs))
        file.write(edge.format(0, 1)[:-2] + "]}")


def measure_json(path):
    resource.setrlimit(resource.RLIMIT_AS, (JSON_CAP, JSON_CAP))
    seconds, found = timed(with_sme, path)
    return seconds, peak(), found


def race_json(path, size):
    header(f"{size / 1e6:g} MB of JSON within 2 GB", "seconds", "peak MiB", "nodes, entries")
    for form in "links", "edges":
        apart(write_json, path, size, form)
        row(form, *apart(measure_json, path))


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
    parser.add_argument("races", nargs="*", default=[*READERS, "matrix", "json", "start"])
    parser.add_argument("--lines", type=int, default=10_000_000)
    parser.add_argument("--rows", type=int, default=5000)
    parser.add_argument("--json-bytes", type=int, default=245_000_000)
    parser.add_argument("--labels", nargs="+", default=["integer", "text"])
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "edges.txt")
        if readers := [name for name in given.races if name in READERS]:
            race_readers(path, readers, given.lines, given.labels)
        if "matrix" in given.races:
            race_matrices(path, given.rows)
        if "json" in given.races:
            race_json(path, given.json_bytes)
        if "start" in given.races:
            race_starts(path)


if __name__ == "__main__":
    main()

"""Race this checkout against an earlier commit: python -m bench.release [COMMIT] [CASE ...].

Each side runs in a process of its own, and the two take turns. Every call gets a fresh matrix. The
host's time is that of the calling thread, counted in SciPy products of the matrix with a vector.
"""

import multiprocessing
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

RELEASE = "a4554a9"
REAL = [
    *("4elt", "PGPgiantcompo", "ca-HepPh", "pubmed", "gemsec-deezer-HU"),
    *("soc-Slashdot0902", "luxembourg_osm", "cnr-2000", "com-dblp"),
]
GENERATED = [
    *("random:30000", "power_law:100000", "web:100000", "mesh:100000"),
    *("road:300000", "power_law:1000000"),
]
OTHER_CALLS = "spectrogram", "heat_trace", "random_walk_returns"
OTHER_GRAPHS = "pubmed", "luxembourg_osm", "power_law:100000"
REPEAT_SECONDS = 1.5  # a shorter call is timed again, and its best time counts


def serve(folder, connection):
    """Time calls on the sme in this folder."""
    sys.path.insert(0, folder)
    import sme

    while job := connection.recv():
        call, matrix, arguments = job
        graph = matrix if call[0] != "+" else sme.graphs.as_graph(matrix, sme.graphs.GraphOptions())
        if call[0] == "+":  # a second call, at another β
            getattr(sme, call := call[1:])(graph, 1.1 * arguments[0])
        wall, host = time.perf_counter(), time.thread_time()
        getattr(sme, call)(graph, *arguments)
        connection.send((time.perf_counter() - wall, time.thread_time() - host))


def start(folder):
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    context.Process(target=serve, args=(str(folder), theirs), daemon=True).start()
    return ours


def race(sides, *job):
    """The best wall and host times of each side."""
    times = []
    while len(times) < 4 and (not times or times[-1][0][0] < REPEAT_SECONDS):
        times.append([(side.send(job), side.recv())[1] for side in sides])
    return np.min(times, axis=0)


def load(name):
    from bench import families
    from bench.common import real_graph

    family, _, size = name.partition(":")
    if family == "power_law":
        return families.power_law(int(size), 5 * int(size), seed=7)
    return getattr(families, family)(int(size), 7) if size else real_graph(name)


def product_seconds(matrix):
    import timeit

    vector = np.ones(matrix.shape[0])
    return min(timeit.repeat(lambda: matrix @ vector, number=1, repeat=7))


def main(commit=RELEASE, *cases):
    from scipy.sparse.linalg import eigsh

    from bench.common import header, row

    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", commit])
        subprocess.run(["tar", "-xC", folder], input=archive, check=True)
        sides = start(folder), start(Path(__file__).parents[1])
        header("graph", "β", f"{commit}, s", "now, s", "ratio", "host, in products", "second call")
        ratios = []
        for name in (
            [case for case in cases if case not in OTHER_CALLS] if cases else REAL + GENERATED
        ):
            unit = product_seconds(matrix := load(name))
            for label, beta in (
                ("1", 1.0),
                ("2/λ₁", 2 / eigsh(matrix, 1, which="LA", tol=1e-3)[0][0]),
            ):
                (old, _), (new, host) = race(sides, "subgraph_centrality", matrix, [beta])
                again = ""
                if matrix.shape[0] >= 100_000:
                    sides[1].send(("+subgraph_centrality", matrix, [beta]))
                    again = round(sides[1].recv()[1] / unit)
                row(name, label, old, new, old / new, round(host / unit), again)
                ratios.append(old / new)
        if ratios:
            print(f"Geometric mean {np.exp(np.log(ratios).mean()):.2f}, least {min(ratios):.2f}\n")
        header("call", "graph", f"{commit}, s", "now, s", "ratio")
        for call in [case for case in cases if case in OTHER_CALLS] if cases else OTHER_CALLS:
            for name in OTHER_GRAPHS:
                (old, _), (new, _) = race(sides, call, load(name), [])
                row(call, name, old, new, old / new)
        for side in sides:
            side.send(None)


if __name__ == "__main__":
    main(*sys.argv[1:])

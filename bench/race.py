"""Every feature, through every interface, on fresh graphs of each family and size. Linux.

python -m bench.race [TASK | FAMILY | SIZE ...] runs only those. SEED picks the graphs.

"library" is a warm call on a SciPy matrix, and the ratio is to it. "from a file", "HTTP" and
"client" are warm too, from a shuffled edge list, with an empty store. "command" and "MB" are a new
process, with its kernels cached on disk. "HTTP, cold" is the first request to a new server.

The error of centrality and random walks is the 95th percentile at 64 nodes, that of a spectrogram
is Wasserstein-1 over the width, and that of traces is the worst. One in brackets is what sme
states, where there is no truth. The peer gets the same matrix, and is stopped after 10 s.
"""

import itertools
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import sme
from bench import families
from bench.common import header, in_new_process, row, timed
from bench.service import empty, idle_server, write_edge_list
from bench.tasks import DENSE, TASKS
from tests.processes import COMMAND, serving

FAMILIES = "social", "web", "road", "mesh", "random", "molecules"
SIZES = "100", "3000", "100000"
PEER_SECONDS = 10  # a peer is stopped after this long, and its ratio is then a lower bound
# A child inherits its parent's peak of memory, so a small process stands in between.
WATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e3)
"""


def warm_then_time(peer, matrix):
    """Loading the peer's libraries is not timed."""
    sys.stdout = sys.stderr
    peer(families.mesh(50, 0))
    return timed(peer, matrix)


def through_command(task, path):
    """Seconds and peak MB of a new process."""
    flags = [f"--{name}={value}" for name, value in task.query.items()]
    words = COMMAND, task.route, path, *flags, "-o", path.with_suffix(".npz")
    return map(float, subprocess.check_output([sys.executable, "-c", WATCH, *words]).split())


def through_server(task, path, seed, warm):
    """The first request to a server that has just started; then a warm one's, and the client's.

    Each has its own seed and finds the store empty.
    """

    def post(server, seed):
        query = task.query | {"seed": seed, "wait": 600}
        server.http.post(
            f"/v1/{task.route}", params=query, content=path.read_bytes(), timeout=None
        ).raise_for_status()

    with tempfile.TemporaryDirectory() as folder, serving(Path(folder)) as cold:
        yield timed(post, cold, seed)[0]
    with sme.Client(warm.url) as client:
        empty(client)
        yield timed(post, warm, seed + 1)[0]
        empty(client)
        yield timed(getattr(client, task.call), path, **task.query, seed=seed + 2)[0]


def race(task, matrix, path, seed, server):
    def library(graph):
        return timed(getattr(sme, task.call), graph, **task.query, seed=seed)

    from_file = min(library(path)[0] for _ in range(1 if matrix.shape[0] > DENSE else 2))
    (seconds, result), error = library(matrix), task.judge(matrix)
    our_error = error(task.values(result)) if error else f"({task.stated(result):.2g})"
    command, megabytes = through_command(task, path)
    interfaces = from_file, command, *through_server(task, path, seed, server)

    name, peer = task.peer(matrix)
    theirs = in_new_process(warm_then_time, peer, matrix, seconds=PEER_SECONDS + 2)
    if theirs:
        verdict = theirs[0], error(theirs[1]) if error else "", theirs[0] / seconds
    else:
        verdict = "stopped", "", f"over {PEER_SECONDS / seconds:.3g}"
    return seconds, *interfaces, round(megabytes), our_error, name, *verdict


def chosen(names):
    return [name for name in names if name in sys.argv[1:]] or names


def main():
    seed = int(os.environ.get("SEED", time.time())) % 1_000_000
    print(f"SEED={seed}")
    ways = "library", "from a file", "command", "HTTP, cold", "HTTP", "client"
    header("task", "graph", "nodes", *ways, "MB", "error", "peer", "its s", "its error", "ratio")
    with idle_server() as (server, path):
        for size, family in itertools.product(chosen(SIZES), chosen(FAMILIES)):
            matrix = families.without_isolated(getattr(families, family)(int(size), seed))
            write_edge_list(matrix, path)
            for name in chosen(TASKS):
                row(name, family, f"{int(size):,}", *race(TASKS[name], matrix, path, seed, server))


if __name__ == "__main__":
    main()

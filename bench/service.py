"""What the server adds to the library's time. Name parts to run only those. Linux.

python -m bench.service [overhead] [small] [lists] [beside] [million] [local] [paging]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import networkx as nx
import numpy as np
import pyarrow as pa
import scipy.sparse as sp
from pyarrow import csv

import sme
from bench import families
from bench.common import header, peak_bytes, real_graph, row, timed
from tests.processes import serving, wait_until
from tests.server.browser import chromium
from tests.server.trials import edge_list

NODES, EDGES = 1_000_000, 10_000_000
ROUNDS = 5


def write_edge_list(matrix, path):
    edges = pa.table(dict(zip("uv", sp.triu(matrix).nonzero(), strict=True)))
    shuffled = edges.take(np.random.default_rng(0).permutation(len(edges)))
    csv.write_csv(shuffled, path, csv.WriteOptions(include_header=False, delimiter=" "))


@contextmanager
def idle_server():
    """A server with the default settings that has had time to warm up, and a path for a file."""
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder), "--workers=2") as server:
        server.wait_until_idle()
        yield server, Path(folder, "edges.txt")


def curl(server, path, query=""):
    words = "curl", "-sS", "--fail-with-body", "--data-binary", f"@{path}"
    url = f"{server.url}/v1/centrality?wait=3600&{query}"
    return json.loads(subprocess.check_output([*words, url]))


def empty(client):
    for graph in client.stored_graphs():
        client.delete_graph(graph["id"])


def overhead():
    """com-dblp. Each round has a new seed, and each call an empty store."""
    matrix = real_graph("com-dblp")
    with idle_server() as (server, path), sme.Client(server.url) as client:
        write_edge_list(matrix, path)
        ways = {
            ("file", "library"): lambda seed: sme.subgraph_centrality(path, seed=seed),
            ("file", "curl"): lambda seed: curl(server, path, f"seed={seed}"),
            ("file", "client"): lambda seed: client.subgraph_centrality(path, seed=seed),
            ("matrix", "library"): lambda seed: sme.subgraph_centrality(matrix, seed=seed),
            ("matrix", "client"): lambda seed: client.subgraph_centrality(matrix, seed=seed),
        }
        sme.subgraph_centrality(path)
        times = {way: [] for way in ways}
        for seed in range(1, ROUNDS + 1):
            for way, call in ways.items():
                empty(client)
                times[way].append(timed(call, seed)[0])
        header("input", "through", "median s", "ratio", "worst round's ratio")
        for (source, way), seconds in times.items():
            own = times[source, "library"]
            worst = max(np.divide(seconds, own))
            row(source, way, median(seconds), median(seconds) / median(own), worst)
        curl(server, path)
        header("the same file again: curl s")
        row(timed(curl, server, path)[0])


def small():
    def milliseconds(call, count=30):
        return 1000 * median(_seconds(call, number) for number in range(count))

    header("nodes", "first request ms", "a new file ms", "a stored result ms", "client ms")
    with idle_server() as (server, _), sme.Client(server.url) as client:
        for size in 30, 3000:
            graph = nx.to_scipy_sparse_array(nx.barabasi_albert_graph(size, 3, seed=0))
            calls = [
                lambda tag, size=size: server.rank(content=edge_list(size, tag)),
                lambda _, size=size: server.rank(content=edge_list(size, 0)),
                lambda seed, graph=graph: client.subgraph_centrality(graph, seed=seed),
            ]
            row(size, 1000 * _seconds(calls[0], "first"), *map(milliseconds, calls))


def lists():
    graphs = [nx.gnm_random_graph(20 + seed % 40, 80, seed) for seed in range(1000)]
    graphs = [sme.Graph.from_edges(list(graph.edges)) for graph in graphs]
    header("1,000 small graphs", "library s", "client s")
    with idle_server() as (server, _), sme.Client(server.url) as client:
        for name in "spectrogram", "node_features":
            getattr(sme, name)(graphs[:50])
            row(name, *(timed(getattr(each, name), graphs)[0] for each in (sme, client)))


def beside():
    """Small requests, ten a second, from the upload of a million-node graph onwards."""
    header("long jobs", "small requests", "median ms", "worst ms")
    with idle_server() as (server, path):
        write_edge_list(families.power_law(NODES, EDGES, 3), path)
        for count in 1, 4:
            query = "wait=0&beta=0.2&seed="
            words = "curl", "-sS", "-o", os.devnull, "-X", "POST", "-T", path
            urls = (f"{server.url}/v1/centrality?{query}{seed}" for seed in range(count))
            posts, times = [subprocess.Popen([*words, url]) for url in urls], []
            for number in range(150):
                body = edge_list(30, f"{count}-{number}")
                times.append(
                    _seconds(lambda body: server.rank(content=body).raise_for_status(), body)
                )
                time.sleep(0.1)
            assert not any(post.wait() for post in posts)
            jobs = [job for job in server.http.get("/v1/jobs").json() if not job["finished"]]
            assert len(jobs) == count
            row(count, len(times), 1000 * median(times), 1000 * max(times))
            for job in jobs:
                server.http.delete(f"/v1/jobs/{job['id']}")
            empty(sme.Client(server.url))
            wait_until(lambda: not server.running_jobs())


def million(cases=((3, 1), (2.3, 1))):
    header("exponent", "β", "probes", "error", "library s", "curl s", "worker GB", "server GB")
    for exponent, beta in cases:
        with idle_server() as (server, path):
            write_edge_list(families.power_law(NODES, EDGES, exponent), path)
            seconds, report = timed(curl, server, path, f"beta={beta}")
            worker_peak = max(peak_bytes(worker.pid) for worker in server.workers())
            peaks = worker_peak / 1e9, peak_bytes(server.process.pid) / 1e9
            own = timed(sme.subgraph_centrality, path, beta)[0]
            row(exponent, beta, report["probes"], report["error"], own, seconds, *peaks)


def local():
    """The same graphs at a β so small that no eigenvector dominates, which takes minutes."""
    million([(3, 0.2), (2.3, 0.003)])


UNTIL_THE_ROWS_CHANGE = """(search) => new Promise((resolve) => {
    const start = performance.now();
    const done = () => resolve(performance.now() - start);
    new MutationObserver(done).observe(document.getElementById("position"), { childList: true });
    if (search === null) return document.getElementById("next").click();
    document.getElementById("search").value = search;
    document.getElementById("search").dispatchEvent(new Event("input"));
})"""


def paging(labels=("{}", "Usér_{}")):
    """In Chromium, from the click or the key to the new rows, as soon as the first rows show.

    The server is then still computing the page's other cards.
    """
    edges = sp.triu(families.power_law(NODES, NODES, 2.3) + sp.eye(NODES, k=1)).nonzero()
    searches = ["42", "4", "1234", "999", "absent", "7", "é", "user", "31415", "0"]
    header("labels", "nodes", "action", "first ms", "median ms", "worst ms")
    for label in labels:
        with (
            tempfile.TemporaryDirectory() as folder,
            serving(Path(folder), "--workers=2") as server,
            chromium() as browser,
        ):
            graph = server.store("".join(map(f"{label} {label}\n".format, *edges)))
            page = browser.new_page()
            page.goto(f"{server.url}/#graph={graph}")
            page.wait_for_selector("#rows tr", timeout=0)
            nodes = page.inner_text("#facts dd")
            for action, steps in {"next page": [None] * 10, "search": searches}.items():
                times = [round(page.evaluate(UNTIL_THE_ROWS_CHANGE, step)) for step in steps]
                row(label.format(7), nodes, action, times[0], median(times), max(times))


def _seconds(call, argument):
    start = time.perf_counter()
    call(argument)
    return time.perf_counter() - start


if __name__ == "__main__":
    for part in overhead, small, lists, beside, million, local, paging:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()

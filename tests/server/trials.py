"""Trials of a whole server. The tests run them briefly, and bench/endurance.py at length."""

import functools
import io
import itertools
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import numpy as np
import psutil

import sme
from sme.errors import BusyError
from sme.graphs import GraphOptions, read_stream
from tests.processes import serving, wait_until

TOP = 30


@functools.cache
def _template(size):
    ends = (np.random.default_rng(size).random((3 * size, 2)) ** 1.5 * size).astype(int)
    return "".join(f"{u}@ {v}@\n" for u, v in ends.tolist()).encode()


def edge_list(size, tag=""):
    """A graph with hubs. Each tag gives it other labels, and so another id."""
    return _template(size).replace(b"@", f"_{tag}".encode())


@functools.cache
def truth(size):
    graph = read_stream(io.BytesIO(edge_list(size)), "", GraphOptions())
    return graph, sme.subgraph_centrality(graph)


def assert_right(response, size, tag):
    assert response.status_code == 200, response.text
    graph, result = truth(size)
    report = response.json()
    assert (report["graph"]["nodes"], report["graph"]["edges"]) == (
        graph.num_nodes,
        graph.num_edges,
    )
    assert [(row["node"], row["log_value"]) for row in report["ranking"]] == [
        (f"{row.node}{tag}", row.log_value) for row in result.top(TOP)
    ]


class Ledger:
    """What a server has acknowledged, and the check that it still holds."""

    def __init__(self, sizes):
        self.sizes, self._tags = sizes, itertools.count()
        self.graphs, self.jobs, self.deleted = {}, {}, set()

    def act(self, server, rng):
        """One request. False if the server refused it for want of room."""
        size, tag = rng.choice(self.sizes), next(self._tags)
        body, query = edge_list(size, tag), {"name": f"{size}-{tag}"}
        if is_job := rng.random() < 0.4:
            response = server.rank({**query, "wait": 0, "top": TOP}, content=body)
        else:
            response = server.http.post("/v1/graphs", params=query, content=_slowly(body))
        if response.status_code in (429, 507):
            time.sleep(0.05)
            return False
        assert response.status_code == (202 if is_job else 201), response.text
        if is_job:
            self.jobs[response.headers["Location"]] = size, tag
        elif rng.random() < 0.8:
            self.graphs[response.json()["id"]] = size, tag
        elif server.http.delete(response.headers["Location"]).is_success:
            self.deleted.add(response.json()["id"])
        return True

    def check_listed(self, server):
        listed = {graph["id"] for graph in self._listing(server) if graph["kept"]}
        assert self.graphs.keys() <= listed
        assert not self.deleted & listed
        assert all(server.http.get(job).is_success for job in self.jobs)

    def check_answers(self, server, *, may_have_failed=False):
        """Every job has the right result, and so has every graph, acknowledged or not."""
        self.check_listed(server)
        for job, (size, tag) in self.jobs.items():
            response = server.result(job)
            if not (may_have_failed and response.status_code == 507):
                assert_right(response, size, tag)
        for graph in (graphs := self._listing(server)):
            size, tag = graph["name"].split("-")
            assert_right(server.rank({"graph": graph["id"], "top": TOP}), int(size), tag)
        return len(graphs)

    def _listing(self, server):
        return server.http.get("/v1/graphs", params={"limit": 10**6}).json()


def _slowly(body):
    for start in range(0, len(body), 1 << 16):
        yield body[start : start + (1 << 16)]
        time.sleep(0.002)


def kills(folder, count, sizes, within_seconds, seed=0):
    """Kill a busy server again and again, at times with its workers, and check what is left."""
    rng, ledger, found = random.Random(seed), Ledger(sizes), Counter(kills=count)

    def keep_acting(server, rng):
        with suppress(httpx.TransportError):
            while True:
                ledger.act(server, rng)

    for _ in range(count):
        with serving(folder, "--queue=4") as server, ThreadPoolExecutor(3) as pool:
            ledger.check_listed(server)
            server.http.get("/v1/devices")
            actors = [pool.submit(keep_acting, server, random.Random(rng.random())) for _ in "abc"]
            time.sleep(rng.uniform(0.05, within_seconds))
            workers = server.workers()
            for process in [server.process, *workers * rng.randrange(2)]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            for actor in actors:
                actor.result()
            wait_until(lambda workers=workers: not any(map(_is_alive, workers)))
            found["kills amid a write"] += any(server.data.glob("files/scratch-*"))
    with serving(folder) as server:
        wait_until(lambda: all(job["finished"] for job in server.http.get("/v1/jobs").json()))
        found["graphs checked"] = ledger.check_answers(server)
        assert not list(server.data.glob("files/scratch-*"))
    return {**found, "graphs acknowledged": len(ledger.graphs), "jobs": len(ledger.jobs)}


def _is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def crowd(server, clients, seconds, sizes):
    """Half of the clients post files, half use `sme.Client`. No two requests are the same.

    Returns the counts of answers, and each second's memory of the server and of its workers.
    """
    for size in sizes:
        truth(size)
    answers, memory, tags, over = Counter(), [], itertools.count(), threading.Event()

    def post(http, size, tag):
        response = http.post("/v1/centrality", params={"top": TOP}, content=edge_list(size, tag))
        if response.status_code == 429:
            assert int(response.headers["Retry-After"]) > 0
            raise BusyError
        assert_right(response, size, tag)

    def call(http, size, tag):
        graph, result = truth(size)
        client = sme.Client(server.url, http=http, retry_seconds=0)
        found = client.subgraph_centrality(graph, memory=1024 + tag)
        assert np.array_equal(found.log_values, result.log_values)

    def keep_asking(number):
        rng, outcomes = random.Random(number), Counter()
        with httpx.Client(base_url=server.url, timeout=120, trust_env=False, verify=False) as http:
            while not over.is_set():
                try:
                    (post, call)[number % 2](http, rng.choice(sizes), next(tags))
                    outcomes["right"] += 1
                except BusyError:
                    outcomes["429"] += 1
                    over.wait(rng.uniform(0.5, 1.5))
        return outcomes

    with ThreadPoolExecutor(clients) as pool:
        asking = [pool.submit(keep_asking, number) for number in range(clients)]
        try:
            for _ in range(seconds):
                time.sleep(1)
                workers = sum(worker.memory_info().rss for worker in server.workers())
                memory.append((psutil.Process(server.process.pid).memory_info().rss, workers))
        finally:
            over.set()
        for each in asking:
            answers += each.result()
    return answers, np.array(memory)

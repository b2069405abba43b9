"""Graph files, and the command and the server as real processes."""

import os
import re
import subprocess
import sys
import sysconfig
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import networkx as nx
import pytest

COMMAND = Path(sysconfig.get_path("scripts"), "sme")
PATIENCE_SECONDS = 60  # only a hang takes this long, even with cold caches
BUSY_SHARE = 0.25  # of one core: far above an idle server, and below a job on a loaded machine


def environment(changes=None):
    """The caller's environment without a token. A change to None removes a variable."""
    merged = {**os.environ, "SME_TOKEN": None, **(changes or {})}
    return {name: str(value) for name, value in merged.items() if value is not None}


def execute(*words, env=None, input="", **options):
    return subprocess.run(
        list(map(str, words)),
        env=environment(env),
        input=input,
        capture_output=True,
        encoding="utf-8",
        timeout=PATIENCE_SECONDS,
        **options,
    )


@contextmanager
def running(*words, env=None, **options):
    words = list(map(str, [COMMAND, *words]))
    with subprocess.Popen(
        words, env=environment(env), stdin=subprocess.DEVNULL, **options
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition, seconds=PATIENCE_SECONDS):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.05)
    return outcome


class Server:
    """A running `sme serve`."""

    def __init__(self, process, log):
        self.process, self.log = process, log
        self.port = int(wait_until(self._announced_port))
        self.url = f"http://127.0.0.1:{self.port}"
        self.http = httpx.Client(base_url=self.url, timeout=PATIENCE_SECONDS, trust_env=False)

    def rank(self, params=None, **request):
        return self.http.post("/v1/centrality", params=params, **request)

    def wait_until_busy(self):
        wait_until(lambda: self._is_busy() and self._is_busy())

    def wait_until_idle(self, seconds):
        wait_until(lambda: not self._is_busy(), seconds)

    def _announced_port(self):
        assert self.process.poll() is None, self.log.read_text()
        match = re.search(r"http://127\.0\.0\.1:([1-9]\d*)", self.log.read_text())
        return match and match[1]

    def _is_busy(self, seconds=0.4):
        before = self._cpu_seconds()
        time.sleep(seconds)
        return self._cpu_seconds() - before > BUSY_SHARE * seconds

    def _cpu_seconds(self):
        stat = Path(f"/proc/{self.process.pid}/stat")
        if not stat.exists():
            pytest.skip("needs /proc to see whether the server is working")
        user, system = stat.read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


@contextmanager
def serving(folder, *flags):
    log = folder / "server.log"
    with (
        log.open("wb") as sink,
        running("serve", "--port", 0, *flags, stdout=sink, stderr=sink) as process,
    ):
        server = Server(process, log)
        with server.http:
            yield server


@pytest.fixture(scope="session")
def cli():
    """Run `sme` to its end."""
    return lambda *words, **options: execute(COMMAND, *words, **options)


@pytest.fixture(scope="session")
def python():
    """Run a script in a fresh interpreter."""
    return lambda code, *words, **options: execute(sys.executable, "-c", code, *words, **options)


@pytest.fixture
def start():
    """Start `sme`, and end it after the test."""
    with ExitStack() as stack:
        yield lambda *words, **options: stack.enter_context(running(*words, **options))


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server")) as server:
        yield server


@pytest.fixture(scope="session")
def guarded_server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("guarded"), "--token", "sesame") as server:
        yield server


@pytest.fixture
def own_server(tmp_path):
    """A server that the test may stop."""
    with serving(tmp_path) as server:
        yield server


def edge_file(tmp_path_factory, graph):
    path = tmp_path_factory.mktemp("graph") / "edges.txt"
    nx.write_edgelist(graph, path, data=False)
    return path


@pytest.fixture(scope="session")
def karate(tmp_path_factory):
    return edge_file(tmp_path_factory, nx.karate_club_graph())


@pytest.fixture(scope="session")
def sampled(tmp_path_factory):
    """A graph large enough for random probes and the compiled host loops."""
    return edge_file(tmp_path_factory, nx.barabasi_albert_graph(2500, 2, seed=0))


@pytest.fixture(scope="session")
def slow(tmp_path_factory):
    """A graph that takes minutes if `exact_top` covers all its 100,000 nodes."""
    return edge_file(tmp_path_factory, nx.barabasi_albert_graph(100_000, 2, seed=0))

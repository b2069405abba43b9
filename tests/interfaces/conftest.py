"""Graph files, and the command and the server as real processes."""

import sys
from contextlib import ExitStack

import networkx as nx
import pytest

from tests.processes import COMMAND, execute, running, serving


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
    return edge_file(tmp_path_factory, nx.barabasi_albert_graph(4000, 2, seed=0))


@pytest.fixture(scope="session")
def slow(tmp_path_factory):
    """A graph that takes minutes if `exact_top` covers all its 100,000 nodes."""
    return edge_file(tmp_path_factory, nx.barabasi_albert_graph(100_000, 2, seed=0))

"""What a dependency that is too old breaks. `make test-oldest` runs these on the minimums."""

import sys

import pytest

from tests.processes import COMMAND, execute

BY_PRIORITY = """
import sys, networkx as nx
nx.subgraph_centrality(nx.barabasi_albert_graph(1500, 2, seed=0))
assert "sme.backends" in sys.modules
"""


@pytest.mark.parametrize("words", [(), ("centrality",), ("energy",), ("serve",)])
def test_help(words):
    done = execute(COMMAND, *words, "--help")
    assert done.returncode == 0, done.stderr
    assert "Usage" in done.stdout


def test_networkx_dispatches_by_priority():
    done = execute(sys.executable, "-c", BY_PRIORITY, env={"NETWORKX_BACKEND_PRIORITY": "sme"})
    assert done.returncode == 0, done.stderr


def test_the_kernels_run(opencl_device):
    """Without this, the examples would pass on SciPy."""
    done = execute(COMMAND, "devices")
    assert f"{opencl_device.name} (" in done.stdout

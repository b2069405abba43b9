"""What a dependency that is too old breaks. `make test-oldest` runs these on the minimums."""

import subprocess
import sys

import pytest

from tests.processes import COMMAND, environment, execute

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


def test_help_on_a_pipe_of_windows():
    command, env = [COMMAND, "centrality", "--help"], environment({"PYTHONIOENCODING": "cp1252"})
    assert b"--beta" in subprocess.check_output(command, env=env | {"NO_COLOR": "1"})


def test_networkx_dispatches_by_priority():
    done = execute(sys.executable, "-c", BY_PRIORITY, env={"NETWORKX_BACKEND_PRIORITY": "sme"})
    assert done.returncode == 0, done.stderr


def test_the_kernels_run(opencl_device):
    """Without this, the examples would pass on SciPy."""
    done = execute(COMMAND, "devices")
    assert f"{opencl_device.name} (" in done.stdout

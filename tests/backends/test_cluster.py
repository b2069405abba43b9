"""A Dask cluster of separate processes gives what one process gives."""

import os
import signal

import networkx as nx
import numpy as np
import pytest
from distributed import Client, LocalCluster

import sme
from sme.backends import cluster as backend
from tests import truth
from tests.processes import wait_until

MATRIX = truth.adjacency(nx.powerlaw_cluster_graph(3000, 3, 0.3, seed=0))
LARGE = truth.adjacency(nx.powerlaw_cluster_graph(6000, 3, 0.3, seed=0))  # too large for LAPACK
PAIRS = np.column_stack(MATRIX.nonzero())
JOBS = {
    "centrality": lambda **on: sme.subgraph_centrality(MATRIX, 0.4, **on).values,
    "published": lambda **on: sme.diagonal(MATRIX, np.cos, method="published", **on).values,
    "diagonal": lambda **on: sme.diagonal(MATRIX / 4, np.cosh, **on).values,
    "entries": lambda **on: sme.entries(MATRIX / 8, np.exp, PAIRS, rtol=0.1, **on).values,
    "trace": lambda **on: sme.trace(MATRIX, np.cos, rtol=0.02, **on).value,
    "spectrogram": lambda **on: sme.spectrogram(LARGE, rtol=2e-4, **on).counts,
    "features": lambda **on: sme.random_walk_returns(MATRIX, 8, **on),
}


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        yield client


def tasks_run(client):
    return client.run(lambda dask_worker: dask_worker.state.executed_count)


def assert_same(found, expected):
    """Blocks of another width sum in another order, which shows in a nearly empty bin."""
    np.testing.assert_allclose(found, expected, rtol=2e-5, atol=2e-5 * np.median(np.abs(expected)))


@pytest.mark.parametrize("name", JOBS)
def test_every_worker_helps_and_the_result_is_the_same(client, name):
    before = tasks_run(client)
    assert_same(JOBS[name](cluster=client), JOBS[name]())
    assert all(count > before[worker] for worker, count in tasks_run(client).items())
    wait_until(lambda: not any(client.has_what().values()))


def test_the_matrix_is_sent_to_each_worker_once(client, monkeypatch):
    sent, scatter = [], client.scatter

    def counting(values, workers, **options):
        sent.extend(workers if isinstance(values[0], backend.Copy) else [])
        return scatter(values, workers, **options)

    monkeypatch.setattr(client, "scatter", counting)
    JOBS["centrality"](cluster=client)
    assert sorted(sent) == sorted(client.nthreads())


def test_workers_are_numbered_on_each_machine_and_keep_their_numbers():
    first, second, other, new = (f"tcp://{name}" for name in ("a:1", "a:2", "b:1", "a:3"))
    ranks = backend.local_ranks([second, other, first], {})
    assert ranks == {first: 0, second: 1, other: 0}
    assert backend.local_ranks([second, other, new], ranks) == {new: 0, second: 1, other: 0}


def test_a_workers_error_is_the_librarys(client):
    with pytest.raises(sme.InputError, match='no device "tpu"'):
        JOBS["published"](cluster=client, device="tpu")
    with pytest.raises(sme.InputError, match=r"distributed\.Client"):
        JOBS["published"](cluster="127.0.0.1:8786")
    (closed := Client(client.cluster, set_as_default=False)).close()
    with pytest.raises(sme.InputError, match="is closed"):
        JOBS["published"](cluster=closed)


@pytest.mark.parametrize("share", [0, 0.3])
def test_a_worker_is_killed_in_the_middle(client, share):
    client.wait_for_workers(2)
    victims = list(client.run(os.getpid).values())[:1]

    def kill(phase, done):
        if phase.startswith("sampling") and done >= share and victims:
            os.kill(victims.pop(), signal.SIGKILL)

    found = JOBS["published"](cluster=client, probes=4096, progress=kill)
    assert not victims
    assert_same(found, JOBS["published"](probes=4096))

"""Graphs that stay loaded, and the choice of the worker that has them."""

import asyncio

import networkx as nx
import pytest

import sme
from sme.server.storage import graphfile
from sme.server.storage.loaded import Loaded
from sme.server.work.pool import Pool, Turn


@pytest.fixture
def paths(tmp_path):
    found = [tmp_path / name for name in "abc"]
    for path in found:
        path.touch()
        graphfile.save(sme.graphs.as_graph(nx.cycle_graph(2000), sme.graphs.GraphOptions()), path)
    return found


def test_the_graphs_used_last_stay_within_the_limit(paths):
    first, second, third = paths
    loaded = Loaded(graphfile.load, limit=2.5 * (first.stat().st_size + 16 * 2000))
    kept = loaded.get(first)
    loaded.get(second)
    assert loaded.get(first) is kept
    loaded.get(third)
    assert loaded.prune() == ["a", "c"]
    first.unlink()
    assert loaded.prune() == ["c"]


def test_a_graph_past_the_limit_is_loaded_and_not_kept(paths):
    loaded = Loaded(graphfile.load, limit=100)
    assert loaded.get(paths[0]).num_edges == 2000
    assert loaded.prune() == []


def test_a_job_gets_the_worker_that_has_its_graph(paths, tmp_path):
    (output := tmp_path / "result").touch()
    task = {"kind": "estrada-index", "operands": {}, "output": output}
    task |= {"sizes": None, "scheduler": None}

    async def main():
        pool = Pool(places=1, graph_memory=2**30)
        try:
            async with pool.lease(Turn(0, 0)) as one, pool.lease(Turn(0, 1)) as other:
                owners = {"a": one, "b": other}
                for name, worker in owners.items():
                    options = {"device": "scipy"}
                    await worker.call("compute", paths=[tmp_path / name], options=options, **task)
            for name in "abba":
                async with pool.lease(Turn(0, 2, frozenset(name))) as worker:
                    assert worker is owners[name]
        finally:
            await pool.close()

    asyncio.run(main())

import io
import random
import resource
import sqlite3
import time
from contextlib import closing

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays, scalar_dtypes

import sme
from sme import errors
from sme.core import packing
from sme.server.settings import Settings
from sme.server.storage import folders, graphfile, index, store
from sme.server.storage.graphs import Graphs, file_name
from tests.processes import serving
from tests.server.trials import Ledger, kills

GRAPH = "0" * 32
FACTS = {"id": GRAPH, "name": "", "nodes": 0, "edges": 0, "loops": 0, "merged_repeats": 0}


@pytest.fixture
def small(tmp_path):
    with closing(store.Store(tmp_path / "data", quota=1000, cache=300)) as opened:
        yield opened


def put(opened, name, size=100, **how):
    with opened.scratch() as path:
        path.write_bytes(bytes(size))
        opened.add(name, path, **how)


def names(opened):
    listed = {entry.name for entry in opened.select("1")}
    assert listed == {path.name for path in opened.folder.glob("files/*")}
    return listed


def test_the_cache_drops_the_oldest_of_what_nobody_needs(small, monkeypatch):
    monkeypatch.setattr(store, "RECENT_SECONDS", 0)
    put(small, "kept", kept=True)
    for name in "held", "used", "old":
        put(small, name)
    small.holds["job"] = {"held"}
    small.find("used")
    put(small, "new")
    assert names(small) == {"kept", "held", "used", "new"}


def test_the_quota_refuses_and_never_evicts(small):
    put(small, "first", 600, kept=True)
    put(small, "passing", 600)
    with pytest.raises(errors.StorageError, match="quota"):
        put(small, "second", 600, kept=True)
    with pytest.raises(errors.StorageError, match="quota"):
        small.keep("passing")
    put(small, "first", 600, kept=True)
    put(small, "next", 600)
    assert names(small) == {"first", "next"}


def test_an_attachment_is_replaced_counted_and_deleted_with_its_graph(small):
    put(small, file_name(GRAPH), facts={"graph": {**FACTS, "has_weights": False}})
    graphs = Graphs(small)

    def attach(content):
        with small.scratch() as path:
            path.write_bytes(content)
            graphs.attach(GRAPH, "../x*", path)

    assert graphs.attachment(GRAPH, "../x*") is None
    for content in b"one", b"other", b"other":
        attach(content)
        assert graphs.attachment(GRAPH, "../x*").read_bytes() == content
    with pytest.raises(errors.StorageError):
        attach(bytes(900))
    assert small.usage(kept=True) == (2, 105)
    assert graphs.attachments(GRAPH) == ["../x*"]
    graphs.detach(GRAPH, "../x*")
    assert names(small) == {file_name(GRAPH)}
    attach(b"again")
    graphs.delete(GRAPH)
    assert not names(small)


def test_a_folder_that_is_in_use_newer_or_not_a_store_is_refused(small, tmp_path):
    with pytest.raises(sme.InputError, match="another server"):
        store.Store(small.folder, 1, 1)
    with closing(sqlite3.connect(tmp_path / index.FILE_NAME)) as database:
        database.execute(f"PRAGMA user_version = {index.VERSION + 1}")
    with pytest.raises(sme.InputError, match="Upgrade"):
        store.Store(tmp_path, 1, 1)
    put(small, file_name(GRAPH))
    small.close()
    (small.folder / index.FILE_NAME).unlink()
    with pytest.raises(sme.InputError, match="Restore"):
        store.Store(small.folder, 1, 1)
    assert small.path(file_name(GRAPH)).exists()


def test_two_servers_with_the_default_folder_each_find_their_own_again(tmp_path, monkeypatch):
    monkeypatch.setattr(folders.platformdirs, "user_data_path", lambda *_, **__: tmp_path)
    seen = []
    for first, second in (8000, 8001), (8001, 8000):
        with (
            folders.open_store(Settings(), first) as a,
            folders.open_store(Settings(), second) as b,
        ):
            seen.append({first: a.folder, second: b.folder})
    assert seen[0] == seen[1] == {8000: tmp_path / "server", 8001: tmp_path / "server-8001"}


def test_without_a_home_the_server_runs_and_says_that_nothing_lasts(tmp_path, monkeypatch, caplog):
    (home := tmp_path / "file").touch()
    monkeypatch.setattr(folders.platformdirs, "user_data_path", lambda *_, **__: home)
    with folders.open_store(Settings(), 8000) as opened:
        put(opened, "anything")
    assert "--data-dir" in caplog.text
    with (
        pytest.raises(sme.InputError, match="file"),
        folders.open_store(Settings(data_dir=home), 0),
    ):
        pass


@given(st.lists(arrays(scalar_dtypes(), array_shapes(min_dims=0, min_side=0))), st.text())
def test_packed_arrays_come_back(parts, text):
    packing.write({"text": text, "parts": [part.T for part in parts]}, stream := io.BytesIO())
    found = packing.read(stream.getvalue())
    assert found["text"] == text
    assert [(a.dtype, a.shape, a.tobytes()) for a in found["parts"]] == [
        (a.dtype, a.T.shape, a.T.tobytes()) for a in parts
    ]


_label = (
    st.integers() | st.text() | st.floats(allow_nan=False) | st.tuples(st.text(), st.integers())
)


@given(edges=st.lists(st.tuples(_label, _label, st.sampled_from([0, 1, 2.5])), max_size=6))
def test_a_stored_graph_comes_back(tmp_path_factory, edges):
    edges = edges + [(u, v, 1) for u, v, _ in edges[:2]]
    graph = sme.Graph.from_edges([edge[:2] for edge in edges], [edge[2] for edge in edges])
    (path := tmp_path_factory.getbasetemp() / f"graph-{time.monotonic_ns()}").touch()
    graphfile.save(graph, path)
    found = graphfile.load(path)
    del found.id  # so that it is worked out from what was loaded
    assert (found.id, repr(found)) == (graph.id, repr(graph))
    options = sme.graphs.GraphOptions(weighted=True, duplicates="sum")
    assert np.array_equal(found.matrix(options).toarray(), graph.matrix(options).toarray())
    options = sme.graphs.GraphOptions(weighted=True, duplicates="sum", directed=True)
    assert (found.matrix(options, arcs=True) != graph.matrix(options, arcs=True)).nnz == 0


def test_nothing_acknowledged_is_lost_to_kill_9(tmp_path):
    found = kills(tmp_path, count=3, sizes=[30, 3000], within_seconds=1)
    assert found["jobs"]


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="needs Linux's prlimit")
def test_a_full_disk_refuses_new_work_and_loses_nothing(tmp_path):
    ledger, rng = Ledger([30, 3000]), random.Random(0)
    with serving(tmp_path) as server:
        assert all(ledger.act(server, rng) for _ in range(6))
        ledger.check_answers(server)
        for room in 40_000, 0:  # part of a file fits, and then nothing
            limit = room, resource.RLIM_INFINITY
            psutil.Process(server.process.pid).rlimit(resource.RLIMIT_FSIZE, limit)
            assert not any(ledger.act(server, rng) for _ in range(6))
            assert server.http.get("/healthz").is_success
            ledger.check_answers(server)
        psutil.Process(server.process.pid).rlimit(resource.RLIMIT_FSIZE, (limit[1], limit[1]))
        assert ledger.act(server, rng)
        ledger.check_answers(server)
        assert not list(server.data.glob("files/scratch-*"))


def test_a_file_takes_the_parts_of_its_parts_along_but_none_that_was_kept(small):
    put(small, "whole", 1, kept=True)
    put(small, "kept before", 1, kept=True)
    for name in "part", "kept after", "late":
        put(small, name, 1)
    put(small, "part's part", 1, part_of=["part"])
    for name in "part", "kept before", "kept after":
        small.make_part(name, "whole")
    small.keep("kept after")
    assert small.remove("whole") == {"whole", "part", "part's part"}
    with pytest.raises(errors.NotFoundError, match="deleted in the meantime"):
        small.make_part("late", "whole")
    assert names(small) == {"kept before", "kept after"}

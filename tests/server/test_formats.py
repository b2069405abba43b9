"""What users stored opens in every later release.

store-1.zip is a data folder that a server wrote in format 1, with its ids. Never write it again: if
this test fails, give a result's new field a default, or have the store migrate the old format.
"""

import json
import math
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import pytest

from sme.core import packing
from sme.server.storage.graphs import Graphs
from sme.server.storage.store import Store
from tests.processes import serving


def test_a_store_of_version_1_opens(tmp_path):
    with ZipFile(Path(__file__).with_name("store-1.zip")) as archive:
        archive.extractall(tmp_path)
    ids = json.loads((tmp_path / "ids.json").read_text())
    with closing(Store(tmp_path / "data", quota=1e9, cache=1e9)) as store:
        attached = Graphs(store).attachment(ids["path"], "rows")
        assert packing.read_file(attached)["x"].tolist() == [0, 1, 2]

    with serving(tmp_path, "--keep-days=1e6") as server:
        listed = server.http.get("/v1/graphs", params={"kept": True}).json()
        assert [graph["name"] for graph in listed] == ["path.json", "repeats.txt"]
        query = {"graph": ids["repeats"], "weighted": True, "duplicates": "sum"}
        ranking = server.rank(query).json()["ranking"]
        assert {row["node"]: row["value"] for row in ranking} == pytest.approx(
            dict.fromkeys(["é", "<b>"], math.cosh(5))
        )

        assert [graph["keeps_arcs"] for graph in listed] == [False, False]
        assert "Upload it again" in server.rank(query | {"directed": True}).json()["detail"]

        def result(job):
            return server.result(ids[job]).json()

        first, _ = result("centrality")["ranking"]
        assert (first["node"], first["value"]) == (8, pytest.approx(2.1781835566))
        assert result("spectrogram")["counts"] == [1, 1, 1]
        assert result("heat-trace")["values"] == pytest.approx([3, 1 + math.exp(-1) + math.exp(-2)])
        assert result("estrada-index")["value"] == pytest.approx(1 + 2 * math.cosh(math.sqrt(2)))
        assert result("features")["values"] == [[0, 0.5], [0, 1], [0, 0.5]]
        assert result("compare")["distances"][0][1] == pytest.approx((2 * math.sqrt(2) - 1) / 3)
        assert "line 3" in result("failed")["detail"]
        assert result("unfinished")["ranking"][0]["value"] == pytest.approx(math.cosh(1))

"""The spectral functions give the library's results through the other interfaces."""

import csv
import json

import networkx as nx
import numpy as np
import pytest

import sme

PNG = b"\x89PNG"
CALLS = {
    "spectrogram": (
        {"bins": 12, "matrix": "laplacian", "nodes": ["0", "7"]},
        ["counts", "edges", "local"],
    ),
    "heat-trace": ({"times": [0.1, 2.5], "normalization": "empty"}, ["times", "values", "stderr"]),
    "estrada-index": ({"beta": [0.5, 1]}, ["log_value", "value"]),
}


def as_text(options):
    return {
        name: ",".join(map(str, v)) if isinstance(v, list) else v for name, v in options.items()
    }


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("with_options", [False, True])
def test_each_interface_gives_the_librarys_result(cli, server, sampled, name, with_options):
    options, fields = CALLS[name][0] if with_options else {}, CALLS[name][1]
    expected = getattr(sme, name.replace("-", "_"))(sampled, **options)
    remote = getattr(sme.Client(server.url), name.replace("-", "_"))(sampled, **options)
    printed = json.loads(
        cli(name, sampled, "--json", *(f"--{k}={v}" for k, v in as_text(options).items())).stdout
    )
    answer = server.http.post(f"/v1/{name}", params=as_text(options), content=sampled.read_bytes())
    assert answer.json() == printed
    assert expected.probes > 0
    assert repr(remote) == repr(expected)
    for field in fields:
        assert np.array_equal(getattr(remote, field), getattr(expected, field))
        assert np.array_equal(np.ravel(printed[field]), np.ravel(getattr(expected, field)))


def test_graphs_are_compared(cli, server, karate, sampled, tmp_path):
    expected = sme.spectral_distance(karate, sampled)
    pictures = tmp_path / "map.png", tmp_path / "overlay.png"
    printed = cli(
        "compare", karate, sampled, "--json", "--plot", pictures[0], "--overlay", pictures[1]
    )
    files = [("file", path.read_bytes()) for path in (karate, sampled)]
    for report in json.loads(printed.stdout), server.http.post("/v1/compare", files=files).json():
        assert np.array(report["distances"]) == pytest.approx(expected * (1 - np.eye(2)), rel=1e-3)
        assert [graph["nodes"] for graph in report["graphs"]] == [34, 4000]
    assert sme.Client(server.url).spectral_distance(karate, sampled) == expected
    assert all(picture.read_bytes().startswith(PNG) for picture in pictures)
    assert f"{expected:.3f}"[:4] in cli("compare", karate, sampled).stdout


def test_a_spectrogram_as_a_file_and_a_picture(cli, karate, tmp_path):
    table, picture = tmp_path / "bins.csv", tmp_path / "bins.png"
    assert (
        cli("spectrogram", karate, "--bins=-10,0.1,10", "-o", table, "--plot", picture).returncode
        == 0
    )
    with table.open() as rows:
        assert [float(row["count"]) for row in csv.DictReader(rows)] == [22, 12]
    assert picture.read_bytes().startswith(PNG)


def test_the_client_keeps_labels_and_takes_lists(server):
    graphs = [nx.grid_2d_graph(2, 3), nx.grid_2d_graph(4, 4)]
    remote = sme.Client(server.url).spectrogram(graphs, nodes=[(1, 1)])
    for found, expected in zip(remote, sme.spectrogram(graphs, nodes=[(1, 1)]), strict=True):
        assert found.nodes == [(1, 1)]
        assert np.array_equal(found.local, expected.local)
        assert found.cdf(0.5) == expected.cdf(0.5)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["spectrogram", "--bins", "many"], "--bins"),
        (["spectrogram", "--nodes", "absent"], "no node 'absent'"),
        (["spectrogram", "--plot", "picture.txt"], ".png"),
        (["compare"], "two files"),
        (["heat-trace", "--times", "1,-2"], "--times"),
    ],
)
def test_bad_input_is_refused(cli, karate, words, message):
    done = cli(*words, karate)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr

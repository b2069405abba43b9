import csv
import json
import math
import os
import select
import signal
import subprocess
import time
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import sme

EXAMPLE = Path(__file__).parents[2] / "examples" / "tram.csv"
FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)"]
CONTROLS = ["\x1b[2Jwiped", "two\nlines", "back\rwards", "\x9b31mred"]


def succeeded(done):
    assert done.returncode == 0, done.stderr
    return done.stdout


def refused(done):
    assert done.returncode == 2, done.stderr
    assert done.stdout == ""
    assert "Traceback" not in done.stderr
    return done.stderr


def star(labels):
    return json.dumps({"edges": [["hub", label] for label in labels]})


def csv_rows(path):
    with path.open(newline="", encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def test_table_goes_to_standard_output_and_the_summary_to_standard_error(cli, karate):
    done = cli("centrality", karate)
    header, *lines = succeeded(done).splitlines()
    assert header.split()[:3] == ["rank", "node", "value"]
    for line, row in zip(lines, sme.subgraph_centrality(karate).top(20), strict=True):
        rank, node, value, log_value = line.split()
        assert (int(rank), node) == (row.rank, row.node)
        assert [float(value), float(log_value)] == pytest.approx([row.value, row.log_value], 1e-5)
    assert "34 nodes, 78 edges" in done.stderr
    assert "\x1b" not in done.stderr


def test_json_is_the_library_result_for_the_same_options(cli, sampled):
    flags = "--beta", 0.5, "--rtol", 0.05, "--exact-top", 7, "--seed", 3
    report = json.loads(succeeded(cli("centrality", sampled, "--json", "--all", *flags)))
    result = sme.subgraph_centrality(sampled, beta=0.5, rtol=0.05, exact_top=7, seed=3)
    assert report["ranking"] == [row._asdict() for row in result.top(None)]
    assert (report["error"], report["device"]) == (result.error, result.device)
    assert (report["graph"]["nodes"], report["graph"]["edges"]) == (4000, 7996)


def test_csv_file_holds_every_node_to_the_last_digit(cli, karate, tmp_path):
    assert succeeded(cli("centrality", karate, "-o", tmp_path / "out.csv")) == ""
    rows = [
        (int(row["rank"]), row["node"], float(row["log_value"]), float(row["value"]))
        for row in csv_rows(tmp_path / "out.csv")
    ]
    assert rows == sme.subgraph_centrality(karate).top(None)
    assert [path.name for path in tmp_path.iterdir()] == ["out.csv"]


def test_json_file_holds_the_top_rows(cli, karate, tmp_path):
    succeeded(cli("centrality", karate, "--top", 3, "-o", tmp_path / "out.json"))
    ranking = json.loads((tmp_path / "out.json").read_text())["ranking"]
    assert ranking == [row._asdict() for row in sme.subgraph_centrality(karate).top(3)]


def test_npz_file_loads_without_pickle_in_the_input_order(cli, karate, tmp_path):
    succeeded(cli("centrality", karate, "-o", tmp_path / "out.npz"))
    result = sme.subgraph_centrality(karate)
    with np.load(tmp_path / "out.npz") as arrays:
        for name in "nodes", "log_values", "values":
            assert arrays[name].tolist() == getattr(result, name).tolist()


def test_a_piped_file_gives_graphml_and_both_plots(cli, tmp_path):
    text = "\n".join(nx.generate_gexf(graph := nx.florentine_families_graph()))
    flags = "-o", "out.graphml", "--plot", "ranking.svg", "--subgraph", "top.png"
    succeeded(cli("centrality", "-", *flags, input=text, cwd=tmp_path))
    values = dict(nx.read_graphml(tmp_path / "out.graphml").nodes(data="value"))
    assert values == pytest.approx(nx.subgraph_centrality(graph))
    assert "Medici" in (tmp_path / "ranking.svg").read_text()
    assert (tmp_path / "top.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(("flag", "count"), [("--header", 2), ("--no-header", 4)])
def test_a_flag_settles_an_unclear_first_row(cli, flag, count):
    done = cli("centrality", "-", "--json", flag, input="Hund,Katze\nBello,Mimi\n")
    assert json.loads(succeeded(done))["graph"]["nodes"] == count


@pytest.mark.parametrize("times", ["1\r2", "1" * 200_000], ids=len)
def test_a_list_that_cannot_be_split_is_refused(times):
    with pytest.raises(sme.InputError, match="times="):
        sme.heat_trace(nx.path_graph(2), times)


def test_standard_input_keeps_labels_as_written(cli):
    done = cli("centrality", "-", "--json", input="007 NA\nNA 7\n")
    values = {row["node"]: row["value"] for row in json.loads(succeeded(done))["ranking"]}
    assert values == pytest.approx({"007": 1.5890917783, "NA": 2.1781835566, "7": 1.5890917783})


def test_the_example_is_read_with_its_header(cli):
    done = cli("centrality", EXAMPLE, "--top", 1)
    assert "Cathedral" in succeeded(done)
    assert "21 nodes" in done.stderr


def test_csv_labels_do_not_run_as_formulas(cli, tmp_path):
    labels = [*FORMULAS, "-1", 'say "a, b"', "two\nlines"]
    succeeded(cli("centrality", "-", "-o", tmp_path / "out.csv", input=star(labels)))
    written = {row["node"] for row in csv_rows(tmp_path / "out.csv")}
    assert written == {"hub", *(f"'{label}" if label in FORMULAS else label for label in labels)}


def test_control_characters_in_labels_do_not_reach_the_terminal(cli):
    lines = succeeded(cli("centrality", "-", input=star(CONTROLS))).splitlines()
    assert len(lines) == 2 + len(CONTROLS)
    assert all(line.isprintable() for line in lines)


def test_json_labels_are_unchanged(cli):
    done = cli("centrality", "-", "--json", input=star(FORMULAS + CONTROLS))
    labels = {row["node"] for row in json.loads(succeeded(done))["ranking"]}
    assert labels == {"hub", *FORMULAS, *CONTROLS}


def test_a_value_past_float64_is_null_and_its_log_is_right(cli):
    done = cli("centrality", "-", "--json", "--weighted", input="a b 1000\n")
    row = json.loads(succeeded(done), parse_constant=pytest.fail)["ranking"][0]
    assert row["value"] is None
    assert row["log_value"] == pytest.approx(1000 - math.log(2), abs=1e-4)


@pytest.mark.parametrize(
    ("text", "flags", "words"),
    [
        ("a b\n", ["--beta", "-1"], ["--beta"]),
        ("a b\n", ["--beta", "1e9"], ["--beta", "limit"]),
        ("a b\n", ["--exact-top", "many"], ["--exact-top"]),
        ("a b\n", ["--format", "xml"], ["--format", "edgelist"]),
        ("a b\n", ["--device", "abacus"], ["abacus", "scipy"]),
        ("a b\n", ["-o", "out.xlsx"], [".csv"]),
        ("a b\n", ["-o", "absent/out.csv"], ["absent/out.csv"]),
        ("a b 1\nb c nan\n", ["--weighted"], ["line 2", "--weighted"]),
        ("a b 1\na b 2\n", ["--weighted"], ["--duplicates"]),
        ("Hund,Katze\nBello,Mimi\n", [], ["--header ", "--no-header "]),
        ("a -> b\nb -> c\n", [], ["--undirected"]),
    ],
)
def test_bad_input_is_refused_with_the_way_out(cli, tmp_path, text, flags, words):
    message = refused(cli("centrality", "-", *flags, input=text, cwd=tmp_path))
    assert all(word in message for word in words), message


def test_a_file_name_that_looks_like_an_option_is_quoted_unchanged(cli, tmp_path):
    assert "beta=0.5.txt" in refused(cli("centrality", "beta=0.5.txt", cwd=tmp_path))


def test_a_tolerance_past_the_chosen_precision_is_met_or_refused(cli, karate):
    done = cli("centrality", karate, "--json", "--rtol", 1e-8, "--precision", "float32")
    if done.returncode:
        assert "precision" in refused(done)
    else:
        assert json.loads(done.stdout)["error"] <= 1e-8


def test_a_missing_file_is_named(cli, tmp_path):
    assert "absent.txt" in refused(cli("centrality", tmp_path / "absent.txt"))


def test_a_failed_run_leaves_the_output_file_as_it_was(cli, tmp_path):
    output = tmp_path / "out.csv"
    output.write_text("earlier results")
    refused(cli("centrality", "-", "--weighted", "-o", output, input="a b 1\nb c nan\n"))
    assert output.read_text() == "earlier results"
    assert list(tmp_path.iterdir()) == [output]


def test_the_input_is_not_overwritten_under_another_name(cli, tmp_path):
    edges = tmp_path / "edges.csv"
    edges.write_text("a,b\nb,c\n")
    assert "input" in refused(cli("centrality", edges, "-o", "edges.csv", cwd=tmp_path))
    assert edges.read_text() == "a,b\nb,c\n"


def test_the_input_is_not_overwritten_when_it_is_redirected(cli, tmp_path):
    edges = tmp_path / "edges.csv"
    edges.write_text("a,b\nb,c\n")
    with edges.open() as stream:
        assert "input" in refused(cli("centrality", "-", "-o", edges, input=None, stdin=stream))
    assert edges.read_text() == "a,b\nb,c\n"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_behind_standard_output_is_an_error(start, karate):
    with Path("/dev/full").open("wb") as full:
        process = start("centrality", karate, stdout=full, stderr=subprocess.PIPE, text=True)
        message = process.communicate(timeout=60)[1]
    assert process.returncode != 0
    assert "Traceback" not in message
    assert "Exception" not in message


def test_a_closed_pipe_is_quiet(start, tmp_path):
    pairs = tmp_path / "pairs.txt"
    pairs.write_text("".join(f"{2 * i} {2 * i + 1}\n" for i in range(10_000)))
    process = start("centrality", pairs, "--all", stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    assert process.stdout.readline().split()[0] == b"rank"
    process.stdout.close()
    notes = process.stderr.read().decode()
    assert not any(word in notes for word in ("Traceback", "Exception", "pipe")), notes


def test_a_long_run_shows_a_bar_and_stops_on_ctrl_c(start, slow, tmp_path):
    screen, terminal = os.openpty()
    flags = "--exact-top", 100_000, "-o", tmp_path / "out.csv"
    process = start("centrality", slow, *flags, stderr=terminal, env={"TERM": "xterm"})
    shown = bytearray()

    def watch_until(condition, seconds):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, shown[-500:]
            while select.select([screen], [], [], 0.02)[0]:
                shown.extend(os.read(screen, 1 << 16))

    try:
        watch_until(lambda: shown.count(b"%") >= 10, 60)
        process.send_signal(signal.SIGINT)
        watch_until(lambda: process.poll() is not None, 2.5)
    finally:
        os.close(screen)
        os.close(terminal)
    assert process.returncode in (128 + signal.SIGINT, -signal.SIGINT)
    assert b"Traceback" not in shown
    assert shown.rfind(b"\x1b[?25h") >= shown.rfind(b"\x1b[?25l"), "the cursor stays hidden"
    assert list(tmp_path.iterdir()) == []


def test_devices_are_those_of_the_library(cli):
    listed = json.loads(succeeded(cli("devices", "--json")))
    assert [device["name"] for device in listed] == [device.name for device in sme.devices()]


def test_the_node_table_is_not_overwritten(cli, tmp_path):
    (nodes := tmp_path / "nodes.csv").write_text("Id,type\na,drug\n")
    assert "input" in refused(
        cli("centrality", "-", "--node-table", nodes, "-o", nodes, input="a b")
    )


def test_a_stack_of_matrices_gives_a_row_for_each(cli, tmp_path):
    np.save(tmp_path / "stack.npy", np.multiply.outer([1, 2], 1 - np.eye(2)))
    table = succeeded(cli("estrada-index", "stack.npy", "--weighted", cwd=tmp_path))
    rows = [line.split() for line in table.splitlines()[1:]]
    assert [(row[0], float(row[2])) for row in rows] == [
        (f"stack.npy[{place}]", pytest.approx(2 * math.cosh(place + 1))) for place in range(2)
    ]

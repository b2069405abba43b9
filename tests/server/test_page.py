"""The web page, in Chromium against a real server."""

import csv
import re
from contextlib import contextmanager

import networkx as nx
import numpy as np
import pytest
from playwright.sync_api import expect
from scipy.linalg import expm
from scipy.stats import wasserstein_distance

from sme.core.options import declared
from sme.graphs import GraphOptions
from sme.server.page import EXAMPLES
from tests.processes import serving, wait_until
from tests.server.browser import CHROMIUM, chromium, settle

MARKUP = ["<script>", "<img src=x onerror=alert(1)>", "</text><b>&amp;", "=1+1"]
DIRECTED = "%%MatrixMarket matrix coordinate pattern general\n4 4 3\n1 2\n2 3\n3 4\n"
KARATE = nx.to_numpy_array(nx.karate_club_graph(), weight=None)


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("chromium is not on PATH")
    with chromium() as browser:
        yield browser


@contextmanager
def visiting(browser, server, **options):
    """A page that must ask no other origin, and log no error but the refusals that a test lists."""
    with browser.new_context(**options) as context:
        page, errors, urls = context.new_page(), [], []
        page.refusals = []
        page.on("console", lambda entry: entry.type == "error" and errors.append(entry.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        context.on("request", lambda request: urls.append(request.url))
        page.goto(server.url)
        expect(page.locator("#examples li")).to_have_count(len(EXAMPLES))
        yield page
    assert all(url.removeprefix("blob:").startswith(f"{server.url}/") for url in urls), urls
    refused = re.compile(r"^Failed to load resource: .* status of (\d+).*")
    assert [refused.sub(r"\1", error) for error in errors] == list(map(str, page.refusals))


@pytest.fixture
def page(browser, server):
    with visiting(browser, server) as page:
        yield page


def button(page, name):
    return page.get_by_role("button", name=name)


def press(page, name):
    button(page, name).click()
    settle(page)


def choose(page, name, text, field="#file"):
    page.set_input_files(field, {"name": name, "mimeType": "text/plain", "buffer": text.encode()})
    settle(page)


def column(page, number):
    return page.locator(f"#rows tr > :nth-child({number})")


def numbers(cells):
    return [float(text.replace(",", "")) for text in cells.all_inner_texts()]


def facts(page):
    terms, values = (page.locator(f"#facts {tag}").all_inner_texts() for tag in ("dt", "dd"))
    return dict(zip(terms, values, strict=True))


def download(page, name):
    with page.expect_download() as started:
        button(page, f"Download the {name} as CSV").click()
    with started.value.path().open(encoding="utf-8", newline="") as stream:
        return list(csv.reader(stream))


def top_values(matrix):
    return np.sort(np.diag(expm(matrix)))[::-1][:12]


def test_an_example_shows_its_true_ranking_subgraph_and_spectrum(page):
    press(page, "Karate club")
    assert facts(page).items() >= {"Nodes": "34", "Edges": "78", "Weights": "not used"}.items()
    expect(page.locator("#accuracy")).to_contain_text("Exact")
    assert numbers(column(page, 3)) == pytest.approx(top_values(KARATE), rel=1e-4)

    page.select_option("#drawn", "15")
    settle(page)
    drawn = [int(label) for label in page.locator("#drawing text").all_text_contents()]
    assert set(drawn) == set(np.argsort(-np.diag(expm(KARATE)))[:15])
    outline = page.locator("#drawing .edges").get_attribute("d")
    assert outline.count("M") == KARATE[np.ix_(drawn, drawn)].sum() / 2

    low, high, counts, _ = np.array(download(page, "spectrogram")[1:], float).T
    assert (counts == np.histogram(np.linalg.eigvalsh(KARATE), [*low, high[-1]])[0]).all()
    page.locator("#histogram").press("End")
    expect(page.locator("#bin-readout")).to_have_text(re.compile(r"^1 eigenvalue from 6\.\d+ to"))

    page.get_by_label("β").fill("0.1")
    page.get_by_label("weighted").check()
    press(page, "Compute")
    weighted = nx.to_numpy_array(nx.karate_club_graph())
    assert numbers(column(page, 3)) == pytest.approx(top_values(0.1 * weighted), rel=1e-4)


def test_labels_and_file_names_stay_text(page):
    name = "<img src=x onerror=alert(2)>.csv"
    page.on("dialog", lambda dialog: pytest.fail(f"A label ran: {dialog.message}"))
    rows = "".join(f"{MARKUP[0]},{label}\n" for label in MARKUP[1:])
    choose(page, name, f"source,target\n{rows}")
    assert column(page, 2).all_inner_texts() == MARKUP
    assert {"<script>", "=1+1"} < set(page.locator("#drawing text").all_text_contents())
    expect(page.locator("#name")).to_have_text(name)
    expect(page.locator("#stored")).to_contain_text(name)
    assert [row[1] for row in download(page, "ranking")[1:]] == [*MARKUP[:3], "'=1+1"]

    page.get_by_label("Search the nodes").fill("<SCRIPT")
    expect(column(page, 2)).to_have_text(["<script>"])

    choose(page, "bad.csv", f"source,target,weight\na,b,1\nb,c,{MARKUP[0]}\n")
    page.get_by_label("weighted").check()
    press(page, "Compute")
    page.refusals = [400]
    expect(page.get_by_role("alert")).to_contain_text("<script>")
    expect(page.locator("#rows")).to_be_hidden()  # they were computed without the weights
    assert page.locator("main script, main b, main [onerror]").count() == 0
    press(page, "Leave out weighted")
    expect(page.locator("#rows")).to_be_visible()


def test_the_ranking_is_paged_and_searched_with_true_ranks_and_long_ids(page):
    ids = [2**62 + number for number in range(30)]  # JavaScript would round them all to one
    choose(page, "ids.txt", "".join(f"{ids[0]} {other}\n" for other in ids[1:]))
    expect(button(page, "Previous page")).to_be_disabled()
    for position in "13–24 of 30", "25–30 of 30":
        button(page, "Next page").press("Enter")
        expect(page.locator("#position")).to_have_text(position)
    expect(button(page, "Next page")).to_be_disabled()

    rank, label, *_ = download(page, "ranking")[20]
    page.get_by_label("Search the nodes").fill(label)
    expect(column(page, 2)).to_have_text([label])
    expect(column(page, 1)).to_have_text([rank])
    page.get_by_label("Search the nodes").fill("absent")
    expect(page.locator("#position")).to_have_text("No node found")


def test_values_past_float64_are_shown(page):
    page.get_by_label("β").fill("1000")
    choose(page, "pair.txt", "left right\nright left\nleft left\nright right\n")
    expect(column(page, 3)).to_have_text(["1.9406e868"] * 2)  # exp(2000) / 2


def test_an_empty_file_is_named_as_the_cause(page):
    choose(page, "nothing.txt", "")
    expect(page.get_by_role("alert")).to_have_text("nothing.txt is empty.")


def test_advice_is_one_click_and_holds_for_that_file_only(page):
    page.refusals = [400, 400, 400]
    choose(page, "arcs.mtx", DIRECTED)
    expect(page.get_by_role("alert")).to_contain_text("the input is directed")
    press(page, "Use undirected=True")
    assert facts(page)["Edges"] == "3"
    expect(page.get_by_label("undirected")).to_be_checked()

    choose(page, "second.mtx", DIRECTED.replace("3 4\n", "2 4\n"), "#other-file")
    expect(page.locator("#rows")).to_be_visible()
    press(page, "Use undirected=True")
    expect(page.locator("#legend li")).to_have_text(["arcs.mtx", "second.mtx"])

    choose(page, "third.mtx", DIRECTED)
    expect(page.get_by_label("undirected")).not_to_be_checked()
    expect(button(page, "Use undirected=True")).to_be_visible()


def test_each_kind_of_advice_becomes_the_right_buttons(page):
    expected = {
        'Pass duplicates="sum" or duplicates="max".': [
            {"duplicates": "sum"},
            {"duplicates": "max"},
        ],
        'such as encoding="cp1252" or "utf-16".': [{"encoding": "cp1252"}, {"encoding": "utf-16"}],
        'Pass format="edgelist", target="3".': [{"format": "edgelist", "target": "3"}],
        'Pass format="mtx", or header=False.': [{"format": "mtx"}, {"header": "false"}],
        "At beta=1 it is flat. For more, try beta=2.5e-05.": [{"beta": "2.5e-05"}],
        "Fix it, or leave out weighted=True.": [{"weighted": "", "weight": ""}],
        "rtol=0.001 cannot be met. The cell says x=True.": ["option-rtol"],
        "Name two columns with source= and target=.": ["option-source", "option-target"],
    }
    click_all = """async (message) => {
        const { buttons } = await import("./page/advice.js");
        return buttons(message, (changes) => (window.applied = changes)).map((button) => {
            window.applied = null;
            button.click();
            return window.applied ?? document.activeElement.id;
        });
    }"""
    assert {message: page.evaluate(click_all, message) for message in expected} == expected


def test_every_reading_option_has_a_field_that_reaches_the_reader(page):
    for option in declared(GraphOptions):
        expect(page.get_by_label(option.name, exact=True)).to_have_count(1)
    page.get_by_text("Reading a file").click()
    for name, value in {"source": "p", "target": "q", "weight": "w"}.items():
        page.get_by_label(name, exact=True).fill(value)
    choose(page, "columns.csv", "x,y,p,q,w\n1,2,a,b,3\n")
    assert column(page, 2).all_inner_texts() == ["a", "b"]
    assert numbers(column(page, 3)) == pytest.approx([np.cosh(3)] * 2, rel=1e-4)


def test_two_dropped_files_are_overlaid_with_their_distance(page):
    graphs = {"ring.txt": nx.cycle_graph(9), "star.txt": nx.star_graph(5)}
    files = {name: "\n".join(nx.generate_edgelist(g, data=False)) for name, g in graphs.items()}
    carrying = """(files) => {
        const transfer = new DataTransfer();
        for (const name in files) transfer.items.add(new File([files[name]], name));
        return transfer;
    }"""
    page.dispatch_event("body", "drop", {"dataTransfer": page.evaluate_handle(carrying, files)})
    settle(page)
    expect(page.locator("#histogram .steps")).to_have_count(2)
    for matrix, spectrum in (
        ("adjacency", nx.adjacency_spectrum),
        ("laplacian", nx.laplacian_spectrum),
    ):
        page.get_by_label("matrix").select_option(label=matrix.replace("lap", "Lap"))
        settle(page)
        truth = wasserstein_distance(*(spectrum(graph).real for graph in graphs.values()))
        assert numbers(page.locator("#distance")) == pytest.approx([truth], rel=1e-3)
        assert float(download(page, "distance")[1][2]) == pytest.approx(truth)


def test_a_stored_graph_opens_after_a_reload_and_is_deleted_once_confirmed(page, server):
    choose(page, "kept.txt", "k1 k2\nk2 k3\n")
    page.reload()
    press(page, "kept.txt 3 nodes, 2 edges")
    expect(column(page, 2).first).to_have_text("k2")
    for answer, is_left in ("dismiss", True), ("accept", False):
        page.once("dialog", lambda dialog, answer=answer: getattr(dialog, answer)())
        button(page, "Delete kept.txt").click()
        expect(button(page, "Delete kept.txt")).to_have_count(int(is_left))
        names = [graph["name"] for graph in server.http.get("/v1/graphs").json()]
        assert ("kept.txt" in names) == is_left
    expect(page.locator("#ranking")).to_be_hidden()


def test_progress_shows_and_cancelling_stops_the_job(page, server, endless):
    page.get_by_text("Computing").click()
    for name, value in endless["params"].items():
        page.fill(f"#option-{name}", str(value))
    file = {"name": "long.txt", "mimeType": "text/plain", "buffer": endless["content"]}
    page.set_input_files("#file", file)
    expect(page.get_by_role("progressbar", name="Ranking the nodes")).to_have_attribute(
        "value", re.compile(r"^0\.")
    )
    press(page, "Cancel")
    expect(page.get_by_role("alert")).to_contain_text("Cancelled")
    wait_until(lambda: not server.running_jobs())


def test_a_dark_phone_gets_past_the_token_and_needs_no_sideways_scrolling(browser, tmp_path):
    phone = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "color_scheme": "dark"}
    with (
        serving(tmp_path, "--token=sesame") as server,
        visiting(browser, server, **phone) as page,
    ):
        page.refusals = [401, 401]
        for token, reason in ("wrong", "SME_TOKEN"), ("sesame", "refused"):
            expect(page.get_by_role("dialog")).to_contain_text(reason)
            page.get_by_label("Token", exact=True).fill(token)
            page.keyboard.press("Enter")
        choose(page, f"{'long' * 40}.txt", f"{'a' * 300} b\nb c\n")
        assert len(download(page, "ranking")) == 4
        expect(page.locator("#name")).to_be_in_viewport()
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_page_is_served_under_a_strict_policy_and_serves_only_its_own_files(server):
    policy = server.http.get("/").headers["Content-Security-Policy"]
    assert policy.startswith("default-src 'none'")
    assert "unsafe" not in policy
    for path in "/page/app.py", "/page/%2e%2e%2fapp.py", "/page/examples/absent":
        assert server.http.get(path).status_code == 404


def test_every_example_reads_as_the_graph_that_it_is(server):
    for listed, example in zip(
        server.http.get("/page/examples").json(), EXAMPLES.values(), strict=True
    ):
        content, truth = server.http.get(f"/{listed['path']}").content, example.make(nx)
        read = server.http.post("/v1/graphs?keep=false", content=content).json()
        assert (read["nodes"], read["edges"]) == (len(truth), truth.number_of_edges())

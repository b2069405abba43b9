"""The web page, in Chromium against a real server: what it shows of a graph."""

import codecs
import re

import networkx as nx
import numpy as np
import pytest
from playwright.sync_api import expect
from scipy.linalg import expm

from sme.server.page import EXAMPLES
from tests.server.browser import (
    button,
    choose,
    column,
    compute,
    download,
    drop,
    facts,
    numbers,
    press,
    saved,
    settle,
)
from tests.server.trials import edge_list

MARKUP = ["<script>", "<img src=x onerror=alert(1)>", "</text><b>&amp;", "=1+1"]
KARATE = nx.to_numpy_array(nx.karate_club_graph(), weight=None)
ARCS = (
    "%%MatrixMarket matrix coordinate pattern general\n4 4 7\n1 2\n1 3\n2 1\n2 3\n3 2\n3 4\n4 2\n"
)
GEPHI = {
    "nodes.csv": "Id,Label,type\n1,TP53,Gene\n2,Aspirin,Drug\n3,BRCA1,Gene\n4,Éther,Drug\n",
    "edges.csv": "Source,Target\n1,2\n1,3\n1,4\n2,3\n",
}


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

    compute(page, beta=0.1, weighted=True)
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
    compute(page, weighted=True)
    page.refusals = {400}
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
    expect(page.locator("#position")).to_have_text("Nothing found")


def test_values_past_float64_are_shown(page):
    page.get_by_label("β", exact=True).fill("1000")
    choose(page, "pair.txt", "left right\nright left\nleft left\nright right\n")
    expect(column(page, 3)).to_have_text(["1.9406e868"] * 2)  # exp(2000) / 2


def test_a_beta_of_zero_is_refused_in_few_digits(page):
    page.refusals = {400}
    press(page, "Karate club")
    compute(page, beta=0)
    expect(page.get_by_role("alert")).to_contain_text("beta")
    assert "000000" not in page.inner_text("main")


def test_search_puts_an_exact_match_first_and_ignores_accents(page):
    choose(page, "numbers.txt", "".join(f"{k} {k // 2}\n" for k in range(1, 500)) + "1 Éponine\n")
    for text, found in ("42", "42"), ("420", "420"), ("eponine", "Éponine"):
        page.get_by_label("Search the nodes").fill(text)
        expect(column(page, 2).first).to_have_text(found)


def test_ranks_that_are_not_settled_are_marked(page):
    choose(page, "sampled.txt", edge_list(20_000))
    compute(page, beta="auto", exact_top=3)
    settled = int(re.search(r"(\d+) ranks? settled", page.inner_text("#accuracy"))[1])
    page.goto(f"{page.url}&offset={settled - 1}")
    expect(column(page, 1).nth(1)).to_have_text(f"≈{settled + 1}")
    expect(column(page, 1).first).to_have_text(str(settled))


def test_every_measure_of_the_registry_can_be_chosen(page, server):
    press(page, "Karate club")
    button(page, "33").first.click()
    for measure in server.http.get("/v1/measures").json():
        if measure["shape"] != "other":
            page.select_option("#measure", measure["name"])
            settle(page)
            expect(page.locator(".card:visible", has_text=measure["title"]).first).to_be_visible()
            assert page.locator(".notice.error, .stale:visible").count() == 0, measure["name"]
    page.select_option("#measure", "features")
    assert len(np.load(saved(page, "arrays").path())["values"]) == 34


def test_edges_are_ranked_by_communicability(page):
    press(page, "Karate club")
    page.select_option("#measure", "communicability")
    settle(page)
    truth = np.sort(expm(KARATE)[np.triu(KARATE) > 0])[::-1]
    assert numbers(column(page, 3)) == pytest.approx(truth[:12], rel=1e-4)
    expect(page.locator("#position")).to_have_text("1–12 of 78")


def test_the_scalars_stand_together(page):
    press(page, "Karate club")
    spectrum, found = np.linalg.eigvalsh(KARATE), facts(page, "#numbers")
    for title, truth in {
        "Spectral radius": spectrum[-1],
        "Graph energy": abs(spectrum).sum(),
        "Estrada index": np.exp(spectrum).sum(),
        "Bipartivity": np.cosh(spectrum).sum() / np.exp(spectrum).sum(),
    }.items():
        assert float(found[title].replace(",", "")) == pytest.approx(truth, rel=1e-4)


def test_each_function_of_a_trace_gets_a_tile(page):
    choose(page, "edge.txt", "a b\n")
    page.refusals.add(400)  # until it has a function
    page.select_option("#measure", "trace")
    compute(page, function="exp:1,log:3")
    tiles = page.locator('#numbers > [aria-current="true"] dd')
    expect(tiles).to_have_text(["3.0862", "exp:1.0", "2.0794", "log:3.0"])  # of 1 and −1


def test_a_scalar_of_arcs_counts_them(page):
    choose(page, "cycle.txt", "a b\nb a\nb c\n")
    page.select_option("#measure", "spectral-radius")
    compute(page, directed=True)
    assert facts(page)["Arcs"] == "3"


def test_balance_says_that_it_took_the_weights_and_is_shown_below_float64(page):
    choose(page, "signed.csv", "source,target,weight\na,b,1\nb,c,1\nc,a,-1\n")
    tile = page.locator("#numbers > div", has_text="Balance")
    compute(page, beta=1000)
    expect(tile.locator("dd")).to_have_text(["1.0152e−434", "β = 1,000 · weighted"])  # 2 / e¹⁰⁰⁰

    page.refusals.add(400)
    compute(page, weighted=True)
    press(page, "Use weighted=False")
    expect(tile).to_have_count(0)  # without its signs, every graph has a balance of 1


def test_a_directed_file_offers_the_measures_that_follow_arcs(page):
    choose(page, "arcs.mtx", ARCS)
    assert facts(page)["Arcs"] == "7"
    assert page.locator(".notice.error").count() == 0
    apart = page.locator('#measure [label="Only without directions"] option').all_inner_texts()
    assert "Subgraph centrality" in apart
    assert "Katz centrality" not in apart
    page.select_option("#measure", "authority-centrality")
    settle(page)
    assert numbers(column(page, 3)) == [3.0209, 2.2796, 1.5922, 1.5906]

    press(page, "Treat the arcs as edges")
    assert facts(page)["Edges"] == "5"
    expect(page.locator("#histogram")).to_be_visible()


def test_a_click_on_a_node_gives_its_ranks_and_its_related_nodes(page):
    press(page, "Karate club")
    page.locator("#rows").get_by_role("button", name="2", exact=True).click()
    settle(page)
    radius = np.linalg.eigvalsh(KARATE)[-1]
    katz = np.linalg.solve(np.eye(34) - 0.85 / radius * KARATE, np.ones(34))
    row = page.locator("#ranks tr", has_text="Katz centrality").locator("td")
    expect(row).to_have_text([f"{(katz >= katz[2]).sum()} of 34", f"{katz[2]:#.5g}"])

    walks = expm(2 / radius * KARATE)
    related = walks[2] / np.sqrt(walks[2, 2] * np.diag(walks))
    best = np.argsort(-related)[1:9]
    assert numbers(column(page, 2, "#related")) == best.tolist()
    assert numbers(column(page, 3, "#related")) == pytest.approx(related[best], rel=1e-4)


@pytest.mark.parametrize("is_together", [True, False])
def test_a_table_of_nodes_names_them_and_ranks_within_a_type(page, is_together):
    for files in [GEPHI] if is_together else [{name: GEPHI[name]} for name in sorted(GEPHI)]:
        drop(page, files)
    expect(column(page, 2).first).to_have_text("TP53")
    expect(page.locator("#ranking th.attribute", has_text="type")).to_be_visible()
    page.get_by_label("Rank within").select_option("type=Drug")
    settle(page)
    expect(column(page, 2)).to_have_text(["Aspirin", "Éther"])
    expect(column(page, 1)).to_have_text(["1", "2"])
    press(page, "Éther")
    assert facts(page, "#node-columns")["type"] == "Drug"


def test_an_edge_shows_the_columns_of_both_its_ends(page):
    drop(page, {"edges.csv": "source,target\na,b\n", "nodes.csv": "id,type\na,Drug\nb,Gene\n"})
    page.select_option("#measure", "communicability")
    expect(page.locator("#rows .attribute")).to_have_text(["Drug – Gene"])


def test_one_click_tries_auto_where_beta_gives_only_the_leading_eigenvector(page):
    graph = nx.gnp_random_graph(1200, 0.03, seed=0)
    choose(page, "dense.txt", "\n".join(nx.generate_edgelist(graph, data=False)))
    press(page, "Use beta=auto")
    matrix = nx.to_numpy_array(graph)
    truth = top_values(2 / np.linalg.eigvalsh(matrix)[-1] * matrix)
    assert numbers(column(page, 3)) == pytest.approx(truth, rel=1e-4)
    expect(page.locator("#notes")).to_be_empty()


def test_an_error_of_the_ranking_leaves_the_spectrum(page):
    page.refusals = {400}
    press(page, "Karate club")
    for wrong in "much", "0,5":
        compute(page, beta=wrong)
        expect(page.locator("#ranking").get_by_role("alert")).to_contain_text(wrong)
        page.reload()
        settle(page)
        expect(page.locator("#histogram .bars")).to_be_visible()


def test_a_download_keeps_its_accents_in_excel_and_is_named_by_its_settings(page):
    choose(page, "mis.csv", "source,target,weight,texts\nÉponine,Marius,1,2\n")
    file = saved(page, "ranking")
    assert file.suggested_filename == "mis_centrality.csv"
    assert file.path().read_bytes().startswith(codecs.BOM_UTF8)
    assert "Éponine".encode() in file.path().read_bytes()
    compute(page, beta=0.5, weight="texts")
    name = saved(page, "ranking").suggested_filename
    assert name == "mis_centrality_weight=texts_beta=0.5_weighted.csv"


def test_long_labels_keep_the_part_in_which_they_differ(page):
    labels = [f"https://example.org/a/long/path/{name}/index.html" for name in ("ann", "bob", "cy")]
    choose(page, "urls.txt", f"{labels[0]} {labels[1]}\n{labels[0]} {labels[2]}\n")
    assert len(set(page.locator("#drawing text").all_text_contents())) == 3
    assert page.evaluate(
        "[...rows.querySelectorAll('th')].every(c => c.scrollWidth <= c.clientWidth)"
    )


def test_the_best_nodes_have_labels_in_a_crowd_and_a_row_highlights_its_node(page):
    page.set_viewport_size({"width": 1280, "height": 900})
    press(page, "Scale-free")
    page.select_option("#drawn", "250")
    settle(page)
    best = column(page, 2).all_inner_texts()[:10]
    assert set(best) <= set(page.locator("#drawing text:not(.crowded)").all_text_contents())
    size = page.locator("#drawing").bounding_box()
    column(page, 3).nth(2).hover()
    expect(page.locator("#drawing .chosen text")).to_have_text(best[2])
    assert page.locator("#drawing").bounding_box() == size


def test_a_narrow_phone_needs_no_sideways_scrolling(page):
    page.set_viewport_size({"width": 320, "height": 640})
    choose(page, f"{'long' * 40}.txt", f"{'a' * 300} b\nb c\n")
    expect(page.locator("#name")).to_be_in_viewport()
    press(page, "a" * 300)
    expect(page.locator("#spectrum-axis")).to_contain_text("Eigenvalue of the")
    assert page.evaluate("document.documentElement.scrollWidth") == 320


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

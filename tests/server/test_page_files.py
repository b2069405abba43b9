"""The web page: how it reads files, and the list of those that are stored."""

import networkx as nx
import numpy as np
import pytest
from playwright.sync_api import expect
from scipy.stats import wasserstein_distance

from sme.core.options import declared
from sme.graphs import GraphOptions
from tests.server.browser import (
    as_file,
    button,
    choose,
    column,
    compute,
    download,
    drop,
    facts,
    navigating,
    numbers,
    press,
    send,
    set_options,
    settle,
)

ARCS = "%%MatrixMarket matrix coordinate integer general\n4 4 3\n1 2 5\n2 3 5\n3 4 5\n"


def pair(weight, texts, node="a"):
    """One edge, so that both nodes have the centrality cosh(its weight)."""
    return f"source,target,weight,texts\n{node},b,{weight},{texts}\n"


def assert_weight(page, weight):
    assert numbers(column(page, 3)) == pytest.approx([np.cosh(weight)] * 2, rel=1e-4)


def stored(page, name):
    return page.locator("#stored li", has_text=name)


def test_an_empty_file_is_named_as_the_cause(page):
    choose(page, "nothing.txt", "")
    expect(page.get_by_role("alert")).to_have_text("nothing.txt is empty.")


def test_every_reading_option_has_a_field_that_reaches_the_reader(page):
    for option in declared(GraphOptions):
        expect(page.locator(f"#option-{option.name}")).to_have_count(1)
    set_options(page, source="p", target="q", weight="w")
    choose(page, "columns.csv", "x,y,p,q,w\n1,2,a,b,3\n")
    assert_weight(page, 3)
    expect(page.locator("#credit")).to_have_text("Edges from the columns p and q · weights in w")


def test_two_dropped_files_are_overlaid_with_their_distance(page):
    graphs = {"ring.txt": nx.cycle_graph(9), "star.txt": nx.star_graph(5)}
    drop(page, {name: "\n".join(nx.generate_edgelist(g, data=False)) for name, g in graphs.items()})
    expect(page.locator("#histogram .steps")).to_have_count(2)
    spectra = {"adjacency": nx.adjacency_spectrum, "Laplacian": nx.laplacian_spectrum}
    for matrix, spectrum in spectra.items():
        page.locator("#spectrum").get_by_label("matrix").select_option(label=matrix)
        settle(page)
        truth = wasserstein_distance(*(spectrum(graph).real for graph in graphs.values()))
        assert numbers(page.locator("#distance")) == pytest.approx([truth], rel=1e-3)
        assert float(download(page, "distance")[1][2]) == pytest.approx(truth)


def test_a_compared_file_is_read_with_the_same_options(page):
    drop(page, {"one.csv": pair(1, 2), "two.csv": pair(5, 2)})
    compute(page, weight="texts")
    expect(page.locator("#distance")).to_have_text("0")
    expect(page.locator("#legend li")).to_have_text(["one.csv (texts)", "two.csv (texts)"])
    choose(page, "three.csv", pair(7, 2), "#other-file")
    expect(page.locator("#distance")).to_have_text("0")


def test_advice_about_the_compared_file_leaves_the_first_alone(page):
    page.refusals = {400}
    set_options(page, weight="texts")
    choose(page, "first.csv", pair(1, 2))
    choose(page, "calls.csv", "source,target,calls\nÉ,b,5\n".encode("cp1252"), "#other-file")
    press(page, "Use encoding=cp1252")
    page.get_by_label("New weight").fill("calls")
    press(page, "Apply")
    expect(page.locator("#legend li")).to_have_text(["first.csv (texts)", "calls.csv (calls)"])
    expect(page.locator("#distance")).to_have_text("3")
    assert_weight(page, 2)


def test_a_stored_graph_gives_another_columns_numbers_or_refuses(page):
    page.refusals = {400}
    choose(page, "stored.csv", pair(2, 3))
    compute(page, weight="nonsense")
    expect(page.get_by_role("alert")).to_contain_text("nonsense")
    expect(page.locator("#rows")).to_be_hidden()
    page.go_back()
    page.reload()  # and the file is out of reach
    settle(page)

    compute(page, weight="texts")
    expect(page.get_by_role("alert")).to_contain_text("needs the file")
    expect(page.locator("#rows")).to_be_hidden()
    assert not facts(page)
    with page.expect_file_chooser() as chooser:
        press(page, "Choose the file…")
    with navigating(page):
        chooser.value.set_files(as_file("stored.csv", pair(2, 3)))
    settle(page)
    assert_weight(page, 3)


def test_weighted_can_be_unticked_while_a_column_is_named(page):
    set_options(page, weight="texts")
    choose(page, "unticked.csv", pair(2, 3))
    compute(page, weighted=False)
    expect(page.locator("#option-weighted")).not_to_be_checked()
    assert facts(page)["Weights"] == "not used"
    assert_weight(page, 1)


def test_another_file_of_the_same_name_gets_fresh_options(page):
    choose(page, "same.mtx", ARCS)
    compute(page, undirected=True, weighted=True)
    assert facts(page).items() >= {"Edges": "3", "Weights": "used"}.items()
    choose(page, "same.mtx", ARCS.replace("3 4 5", "2 4 5"))
    assert facts(page).items() >= {"Arcs": "3", "Weights": "not used"}.items()
    expect(page.locator("#options :checked:not(option)")).to_have_count(0)


def test_a_copy_under_a_new_name_is_listed_and_deleted_on_its_own(page):
    for name in "original.txt", "duplicate.txt":
        choose(page, name, "k1 k2\nk2 k3\n")
    for answer, left in ("dismiss", 1), ("accept", 0):
        page.once("dialog", lambda dialog, answer=answer: getattr(dialog, answer)())
        button(page, "Delete duplicate.txt").click()
        expect(stored(page, "duplicate.txt")).to_have_count(left)
    expect(page.locator("#welcome")).to_be_visible()
    press(page, "original.txt 3 nodes, 2 edges")
    expect(column(page, 2).first).to_have_text("k2")


def test_one_file_read_in_two_ways_gives_entries_that_differ(page):
    choose(page, "twice.csv", pair(2, 3, "twice"))
    compute(page, weight="texts")
    entries = stored(page, "twice.csv")
    expect(entries).to_contain_text(["weights in texts", "weights in weight"])
    expect(entries.first).to_contain_text(page.evaluate("String(new Date().getFullYear())"))
    other = entries.last.locator("[data-graph]").get_attribute("data-graph")
    page.select_option("#other", other)
    expect(page.locator("#legend li")).to_contain_text(
        ["twice.csv (texts, ", "twice.csv (weight, "]
    )
    expect(page.locator("#distance")).to_have_text("1")


def test_a_graph_that_was_deleted_elsewhere_leaves_the_list_and_is_named(page, server):
    page.refusals = {404}
    choose(page, "doomed.txt", "d1 d2\n")
    expect(stored(page, "doomed.txt")).to_have_count(1)
    (graph,) = (g for g in server.http.get("/v1/graphs").json() if g["name"] == "doomed.txt")
    server.http.delete(f"/v1/graphs/{graph['id']}")
    compute(page, beta=2)
    expect(page.locator("#unread")).to_contain_text("doomed.txt is no longer on the server.")
    expect(stored(page, "doomed.txt")).to_have_count(0)
    press(page, "Send it again")
    assert_weight(page, 2)


def test_a_file_that_is_chosen_before_the_server_has_answered_is_opened(page):
    held = []
    page.route("**/v1/measures", lambda route: held.append(route))
    with page.expect_request("**/v1/measures"):
        page.reload()
    send(page, "early.csv", pair(1, 1))
    held[0].continue_()
    settle(page)
    assert_weight(page, 1)


def test_the_docs_compute_on_a_stored_id(page, server):
    graph = server.store("swagger ui\n")
    page.goto(f"{server.url}/docs")
    route = page.locator(".opblock", has=page.locator('[data-path="/v1/centrality"]'))
    route.locator(".opblock-summary-control").click()
    route.get_by_role("button", name="Try it out").click()
    field = route.locator('[data-param-name="graph"]')
    field.get_by_role("button", name="Add string item").click()
    field.locator("input").fill(graph)
    field.locator("input").blur()
    page.wait_for_function(
        "(id) => JSON.stringify(ui.getState().getIn(['spec', 'meta'])).includes(id)", arg=graph
    )
    route.get_by_role("button", name="Execute").click()
    expect(route.locator(".live-responses-table .response .response-col_status")).to_have_text(
        "200"
    )

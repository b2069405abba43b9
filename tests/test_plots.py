import io

import networkx as nx
import pytest
from matplotlib.figure import Figure

import sme


def rendered(axes):
    axes.figure.savefig(io.BytesIO(), format="svg")
    return axes


def test_the_ranking_and_its_subgraph_show_the_top_nodes():
    graph = nx.les_miserables_graph()
    result = sme.subgraph_centrality(graph, device="scipy")
    names = [row.node for row in result.top(8)]
    ranking = result.plot(Figure().subplots(), 8)
    assert [label.get_text() for label in ranking.get_yticklabels()] == names
    assert ranking.lines[0].get_xdata().tolist() == [row.log_value for row in result.top(8)]
    subgraph = result.plot_subgraph(graph, Figure().subplots(), 8)
    assert [text.get_text() for text in subgraph.texts] == names
    assert len(subgraph.collections[0].get_segments()) == graph.subgraph(names).size()


@pytest.mark.parametrize(
    "rows", [[], [("$\\bad{$", "x" * 500, 1000), ("\x1b", "\x1b", 1)]], ids=len
)
def test_awkward_results_render(rows):
    graph = sme.Graph.from_edges(rows)
    result = sme.subgraph_centrality(graph, device="scipy", weighted=bool(rows))
    assert len(rendered(result.plot(Figure().subplots())).get_yticks()) == graph.num_nodes
    assert len(rendered(result.plot_subgraph(graph, Figure().subplots())).texts) == graph.num_nodes

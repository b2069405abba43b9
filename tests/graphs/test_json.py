import pytest

from sme.errors import InputError


def test_labels_keep_their_type_and_missing_weights_are_one(read, edges):
    graph = read('{"edges": [[1, "1"], [1, 2, 0.5]], "nodes": ["alone"]}')
    assert graph.nodes.tolist() == ["alone", 1, "1", 2]
    assert edges(graph, weighted=True) == {(1, "1"): 1, (1, 2): 0.5}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"edges": [[1, 2],]}', "line 1"),
        ('{"edges": [[1, 2], [3]]}', "edge 2"),
        ('{"edges": ["ab"]}', "edge 1"),
        ('{"edges": [[1, true]]}', "cannot name a node"),
        ('{"edges": [], "nodes": 3}', "shape of a graph"),
        ('{"edges": [[1, 2]], "directed": true}', "undirected=True"),
        ('{"nodes": [], "links": []}', "node-link"),
        pytest.param("[" * 10_000, "JSON", id="deep"),
    ],
)
def test_refusals_name_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)

import networkx as nx
import numpy as np

from sme.linalg.pattern.balls import ball
from tests.truth import adjacency


def test_a_ball_has_each_near_node_once_and_its_centres_first():
    graph, centres = nx.watts_strogatz_graph(2000, 4, 0.05, 0), np.array([700, 3, 5])
    found = ball(adjacency(graph), centres, 4, 4000)
    near = nx.multi_source_dijkstra_path_length(graph, set(centres), cutoff=4)
    assert found[:3].tolist() == centres.tolist()
    assert sorted(found) == sorted(near)
    assert ball(adjacency(graph), centres, 40, 4000) is None

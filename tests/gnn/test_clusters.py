import networkx as nx
import pytest
import torch
from torch_geometric.data import Data

import sme
from sme.gnn import ClusterData, ClusterLoader


@pytest.mark.parametrize(("layout", "sorted_row"), [("csr", 0), ("csc", 1)])
def test_batches_are_the_induced_subgraphs_of_a_partition(data, layout, sorted_row):
    parts = ClusterData(data, 10, sparse_format=layout)
    batches = list(ClusterLoader(parts, batch_size=3, shuffle=True))
    assert sorted(torch.cat([batch.y for batch in batches])) == list(range(200))
    for batch in [*batches, *parts, parts[-1], parts.data]:
        inside = torch.isin(data.edge_index, batch.y).all(dim=0)
        assert sorted(batch.e_id) == inside.nonzero().ravel().tolist()
        assert batch.edge_attr.T.equal(batch.y[batch.edge_index].float())
        assert (batch.edge_index[sorted_row].diff() >= 0).all()
    assert parts.data.y.equal(parts.partition.node_perm)


def test_one_way_edges_loops_and_repeats_are_cut_well():
    cliques = torch.tensor(list(nx.ring_of_cliques(4, 10).edges)).T
    ends = torch.cat([cliques, cliques[:, :9], torch.arange(40).expand(2, 40)], dim=1)
    parts = ClusterData(Data(edge_index=ends, num_nodes=40), 4)
    assert sorted(part.n_id.tolist() for part in parts) == torch.arange(40).view(4, 10).tolist()


def test_a_graph_without_edges():
    parts = ClusterData(Data(edge_index=torch.empty(2, 0, dtype=torch.long), num_nodes=9), 3)
    assert sum(batch.num_nodes for batch in ClusterLoader(parts)) == 9


def test_only_the_same_graph_finds_a_saved_partition(data, tmp_path, capsys):
    def cut(graph, num_parts=5):
        order = ClusterData(graph, num_parts, save_dir=tmp_path / "parts").partition.node_perm
        return order.tolist(), "METIS" in capsys.readouterr().err

    order, _ = cut(data)
    assert cut(data) == (order, False)
    [path] = (tmp_path / "parts").iterdir()
    path.write_bytes(path.read_bytes()[:200])
    assert cut(data) == (order, True)
    assert cut(data, 6)[1]
    assert cut(Data(edge_index=199 - data.edge_index, num_nodes=200))[1]


def test_a_folder_that_cannot_be_written_costs_a_warning(data, tmp_path):
    (tmp_path / "file").touch()
    with pytest.warns(UserWarning, match="not saved"):
        assert len(ClusterData(data, 5, save_dir=tmp_path / "file")) == 5


@pytest.mark.parametrize("num_parts", [0, 201])
def test_a_bad_number_of_parts_is_named(data, num_parts):
    with pytest.raises(sme.InputError, match=f"num_parts={num_parts}"):
        ClusterData(data, num_parts)


@pytest.mark.parametrize("num_parts", [130, 200])
def test_no_part_is_empty(data, num_parts):
    parts = ClusterData(data, num_parts)
    assert min(part.num_nodes for part in parts) == 1
    assert sorted(torch.cat([part.y for part in parts])) == list(range(200))
    with pytest.raises(sme.InputError, match="one index"):
        parts[1:3]

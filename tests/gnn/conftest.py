import networkx as nx
import pytest
import torch
from torch_geometric.data import Data, HeteroData


@pytest.fixture
def data():
    """A graph whose attributes give away the node or the edge that they belong to."""
    graph = nx.barabasi_albert_graph(200, 3, seed=0).to_directed()
    random = torch.Generator().manual_seed(0)
    edge_index = torch.tensor(list(graph.edges)).T
    edge_index = edge_index[:, torch.randperm(edge_index.shape[1], generator=random)]
    return Data(
        x=torch.randn(200, 5, generator=random),
        y=torch.arange(200),
        train_mask=torch.arange(200) % 4 == 1,
        edge_index=edge_index,
        edge_attr=edge_index.T.float(),
    )


@pytest.fixture
def typed():
    """Users, films and genres. As in `data`, the attributes name their nodes and edges."""
    graph, random = HeteroData(), torch.Generator().manual_seed(0)
    for name, count in ("user", 60), ("film", 40), ("genre", 4):
        graph[name].x, graph[name].y = torch.randn(count, 5, generator=random), torch.arange(count)
    for name, count in (
        (("user", "rates", "film"), 300),
        (("user", "follows", "user"), 120),
        (("genre", "has", "film"), 50),
    ):
        ends = [torch.randint(len(graph[end].y), (count,), generator=random) for end in name[::2]]
        graph[name].edge_index = torch.stack(ends)
    graph["film", "rev_rates", "user"].edge_index = graph["rates"].edge_index.flip(0)
    for store in graph.edge_stores:
        store.edge_attr = store.edge_index.T.float()
    return graph


def _plain(value):
    if isinstance(value, dict):
        return {key: _plain(part) for key, part in value.items()}
    return value.tolist() if torch.is_tensor(value) else value


@pytest.fixture
def plain():
    """Turn batches into lists and numbers, which compare with ==."""
    return lambda batches: [_plain(batch.to_dict()) for batch in batches]

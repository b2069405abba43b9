import networkx as nx
import pytest
import torch
from torch_geometric.data import Data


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
def plain():
    """Turn batches into lists and numbers, which compare with ==."""
    return lambda batches: [
        {key: value.tolist() if torch.is_tensor(value) else value for key, value in batch.items()}
        for batch in batches
    ]

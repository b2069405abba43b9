import pytest
import torch
from torch_geometric import nn

import sme
from sme.gnn import FeatureStore, layerwise_inference


@pytest.mark.parametrize("kind", [nn.GraphSAGE, nn.GCN, nn.GAT, nn.GIN])
def test_pygs_models_give_the_whole_graphs_output(data, kind):
    model = kind(5, 8, 3, 2, dropout=0.5, norm="batch_norm")
    result = layerwise_inference(model, data, batch_size=64, feature_store=FeatureStore(data.x))
    assert model.training
    torch.testing.assert_close(result, model.eval()(data.x, data.edge_index))


def test_layers_that_read_degrees_or_several_hops(data):
    data.edge_weight, wrapped = torch.rand(data.num_edges), nn.GCNConv(4, 4)
    layers = [nn.GCNConv(5, 4, cached=True), lambda *inputs: wrapped(*inputs), nn.SGConv(4, 2, K=2)]
    x = data.x
    for layer in layers:
        x = (expected := layer(x, data.edge_index, data.edge_weight)).relu()
    result = layerwise_inference(layers, data, 30, activation=torch.relu, edge_attr="edge_weight")
    torch.testing.assert_close(result, expected)


def test_what_cannot_be_batched_is_refused(data):
    with pytest.raises(sme.InputError, match="or is random"):
        layerwise_inference([lambda x, _: torch.rand_like(x)], data)
    with pytest.raises(sme.InputError, match="Pass a list"):
        layerwise_inference(torch.nn.Linear(5, 5), data)
    with pytest.raises(sme.InputError, match="jk"):
        layerwise_inference(nn.GCN(5, 5, 2, jk="cat"), data)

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


@pytest.mark.parametrize("norm", ["layer_norm", "graph_norm", "instance_norm", "pair_norm"])
def test_a_norm_sees_the_whole_graph(data, norm):
    model = nn.GraphSAGE(5, 8, 2, 3, norm=norm).eval()
    torch.testing.assert_close(layerwise_inference(model, data, 7), model(data.x, data.edge_index))
    with pytest.raises(sme.InputError, match="a norm over the graph"):
        layerwise_inference([nn.GINConv(nn.MLP([5, 8, 2], norm=norm))], data, 7)


@pytest.mark.parametrize("num_edges", [0, 60, 500])
def test_layers_that_read_outgoing_edges(data, num_edges):
    ends = torch.randint(200, (2, num_edges), generator=torch.Generator().manual_seed(0))
    data.edge_index, data.edge_attr, flow = ends, None, "target_to_source"
    layers = [kind(5, 3, flow=flow) for kind in (nn.SAGEConv, nn.GCNConv, nn.GATConv)]
    for layer in *layers, nn.ChebConv(5, 3, 2), nn.ChebConv(5, 3, 3), nn.TAGConv(5, 3, 2):
        torch.testing.assert_close(layerwise_inference([layer], data, 7), layer(data.x, ends))


@pytest.mark.parametrize("is_wrapped", [False, True])
def test_a_layers_cache_is_neither_used_nor_changed(data, is_wrapped):
    for conv in nn.SGConv(5, 3, cached=True), nn.APPNP(2, 0.1, cached=True):
        layers = [(lambda *inputs, conv=conv: conv(*inputs)) if is_wrapped else conv]
        for _ in "empty", "filled":
            result = layerwise_inference(layers, data, 30)
            torch.testing.assert_close(result, conv(data.x, data.edge_index))
            assert conv.cached


def test_a_last_layer_may_give_classes(data):
    conv = nn.SAGEConv(5, 3)
    classes = layerwise_inference([lambda *inputs: conv(*inputs).argmax(dim=1)], data, 30)
    assert classes.equal(conv(data.x, data.edge_index).argmax(dim=1))

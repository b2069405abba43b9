import pytest
import torch
from torch_geometric import nn
from torch_geometric.utils import degree, scatter

import sme
from sme.gnn import FeatureStore, NeighborLoader, layerwise_inference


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


@pytest.mark.parametrize("jk", ["last", "cat", "max", "lstm"])
def test_jumping_knowledge(data, jk):
    model = nn.GraphSAGE(5, 8, 3, 2, jk=jk, norm="batch_norm").eval()
    torch.testing.assert_close(layerwise_inference(model, data, 30), model(data.x, data.edge_index))


def _by_hand(x, edge_index):
    """A GCN's sums, without a PyG layer that could declare them."""
    scales = degree(edge_index[1], len(x)).clamp(min=1).rsqrt()[:, None]
    return scales * scatter((x * scales)[edge_index[0]], edge_index[1], dim_size=len(x))


@pytest.mark.parametrize("conv", [nn.GCNConv(4, 4), _by_hand])
def test_a_huge_column_hides_no_hop(data, conv):
    def layer(x, edge_index):
        return torch.cat([x, conv(x[:, 1:], edge_index)], dim=1)

    data.x[:, 0] = 5e4
    result = layerwise_inference([layer], data, 7)
    torch.testing.assert_close(result, layer(data.x, data.edge_index))


def test_what_layers_declare_counts_where_no_trial_could_see_it(data):
    first, second = nn.GCNConv(5, 5).double(), nn.SAGEConv(5, 5).double()

    def faint(x, edge_index):
        return x + 1e-6 * second(first(x, edge_index).relu(), edge_index)

    data.x = data.x.double()
    result = layerwise_inference([faint], data, 7)
    torch.testing.assert_close(result, faint(data.x, data.edge_index), rtol=0, atol=1e-13)


def test_branches_side_by_side_do_not_add_their_hops(data):
    convs = [nn.GCNConv(5, 2) for _ in range(6)]

    def wide(x, edge_index):
        return torch.cat([conv(x, edge_index) for conv in convs], dim=1)

    torch.testing.assert_close(layerwise_inference([wide], data, 30), wide(data.x, data.edge_index))


def test_a_model_with_a_forward_of_its_own_is_refused(data):
    class Scaled(nn.GraphSAGE):
        def forward(self, x, edge_index):
            return 2 * super().forward(x, edge_index)

    with pytest.raises(sme.InputError, match="all that its forward does"):
        layerwise_inference(Scaled(5, 5, 2), data)


def test_pygs_own_inference_takes_our_loader(data):
    model = nn.GraphSAGE(5, 8, 2, 3).eval()
    result = model.inference(NeighborLoader(data, [-1], batch_size=64))
    torch.testing.assert_close(result, model(data.x, data.edge_index))


def test_what_cannot_be_batched_is_refused(data):
    with pytest.raises(sme.InputError, match="or is random"):
        layerwise_inference([lambda x, _: torch.rand_like(x)], data)
    with pytest.raises(sme.InputError, match="Pass a list"):
        layerwise_inference(torch.nn.Linear(5, 5), data)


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


def test_a_layer_whose_output_depends_on_the_largest_degree_is_refused(data):
    with pytest.raises(sme.InputError, match="largest degree"):
        layerwise_inference(nn.GraphSAGE(5, 4, 2, aggr="lstm"), data.sort(sort_by_row=False))

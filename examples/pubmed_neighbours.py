"""Train GraphSAGE on PubMed from neighbour batches of one size, with fan-out [10, 10]."""

from functools import partial

import pubmed
from torch_geometric.nn import GraphSAGE

from sme.gnn import FixedSizeOptions, NeighborLoader, RemoteNeighborLoader

parser = pubmed.command_line(__doc__, plot="pubmed-neighbours.png", epochs=30)
parser.add_argument("--server", help="let the `sme serve` at this address draw the batches")
parser.add_argument("--token", help="the server's token, if it has one")
arguments = parser.parse_args()
data = pubmed.load(arguments.data)

remote = partial(RemoteNeighborLoader, arguments.server, token=arguments.token)
kind = remote if arguments.server else NeighborLoader
loader = partial(kind, data, [10, 10], data.train_mask, batch_size=20, shuffle=True)
size = FixedSizeOptions.from_loader(loader(seed=0))

pubmed.train(
    "GraphSAGE on neighbour batches",
    data,
    lambda: GraphSAGE(data.num_features, 64, 2, out_channels=3, dropout=0.5),
    lambda seed: loader(seed=seed, fixed_size=size),
    "seeds_mask",
    arguments,
)

"""Train GraphSAGE on PubMed from neighbour batches of one size, with fan-out [10, 10]."""

from functools import partial

import pubmed
from torch_geometric.nn import GraphSAGE

from sme.gnn import FixedSizeOptions, NeighborLoader

parser = pubmed.command_line(__doc__, plot="pubmed-neighbours.png", epochs=30)
arguments = parser.parse_args()
data = pubmed.load(arguments.data)

loader = partial(NeighborLoader, data, [10, 10], data.train_mask, batch_size=20, shuffle=True)
size = FixedSizeOptions.from_loader(loader(seed=0))

pubmed.train(
    "GraphSAGE on neighbour batches",
    data,
    lambda: GraphSAGE(data.num_features, 64, 2, out_channels=3, dropout=0.5),
    lambda seed: loader(seed=seed, fixed_size=size),
    "seeds_mask",
    arguments,
)

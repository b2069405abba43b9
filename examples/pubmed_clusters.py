"""Train a GCN on PubMed from cluster batches of one size: 100 parts, 10 to a batch."""

from functools import partial

import pubmed
from torch_geometric.nn import GCN
from torch_geometric.transforms import AddSelfLoops

from sme.gnn import ClusterData, ClusterLoader, FixedSizeOptions

parser = pubmed.command_line(__doc__, plot="pubmed-clusters.png", epochs=30)
parser.add_argument("--save-dir", help="a folder that keeps the partition between runs")
arguments = parser.parse_args()
# The loops are added once, here. GCNConv's own way has a shape that depends on the data.
data = AddSelfLoops()(pubmed.load(arguments.data))

parts = ClusterData(data, num_parts=100, save_dir=arguments.save_dir)
loader = partial(ClusterLoader, parts, batch_size=10, shuffle=True)
size = FixedSizeOptions.from_loader(loader(seed=0))

pubmed.train(
    "GCN on cluster batches",
    data,
    lambda: GCN(data.num_features, 64, 2, out_channels=3, dropout=0.5, add_self_loops=False),
    lambda seed: loader(seed=seed, fixed_size=size),
    "train_mask",
    arguments,
)

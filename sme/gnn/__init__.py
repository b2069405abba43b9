"""Transforms and loaders for PyTorch Geometric. docs/gnn.md is their manual."""

try:
    import torch_geometric  # noqa: F401
except ImportError as error:
    raise ImportError(
        'sme.gnn needs torch and torch-geometric. Install them, or sme\'s extra "gnn".'
    ) from error

from sme.gnn.clusters import ClusterData, ClusterLoader
from sme.gnn.inference import layerwise_inference
from sme.gnn.links import LinkNeighborLoader
from sme.gnn.neighbours import NeighborLoader
from sme.gnn.remote import RemoteNeighborLoader
from sme.gnn.sampler import NeighborSampler
from sme.gnn.sets import FixedSizeDataLoader
from sme.gnn.store import FeatureStore
from sme.gnn.transforms import AddCommunicability, AddRandomWalkPE, AddSubgraphCentrality
from sme.sampling.sizes import FixedSizeOptions, PaddingReport

__all__ = [
    "AddCommunicability",
    "AddRandomWalkPE",
    "AddSubgraphCentrality",
    "ClusterData",
    "ClusterLoader",
    "FeatureStore",
    "FixedSizeDataLoader",
    "FixedSizeOptions",
    "LinkNeighborLoader",
    "NeighborLoader",
    "NeighborSampler",
    "PaddingReport",
    "RemoteNeighborLoader",
    "layerwise_inference",
]

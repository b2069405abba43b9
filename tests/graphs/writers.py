"""Each format as its own programs write it: a function from a networkx graph to a file's bytes."""

import csv
import io
import json
import tempfile
from pathlib import Path

import igraph
import networkx as nx
import pandas as pd
import polars as pl
import scipy.io
import scipy.sparse


def saving(write, prepare=lambda graph: graph, **options):
    def saved(graph):
        write(prepare(graph), stream := io.BytesIO(), **options)
        return stream.getvalue()

    return saved


def with_igraph(format):
    def saved(graph):
        converted = igraph.Graph.from_networkx(graph, vertex_attr_hashable="name")
        with tempfile.TemporaryDirectory() as folder:
            converted.write(str(path := Path(folder, "graph")), format)
            return path.read_bytes()

    return saved


def as_csv(graph):
    writer = csv.writer(text := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([("Source", "Target", "Weight"), *graph.edges(data="weight")])
    return text.getvalue().encode()


def as_metis(graph):
    rows = nx.convert_node_labels_to_integers(graph, 1).adj.values()
    lines = (" ".join(f"{v} {data['weight']}" for v, data in row.items()) for row in rows)
    return "\n".join([f"{len(graph)} {graph.size()} 001", *lines, ""]).encode()


def columns(graph):
    return dict(
        zip(["from", "to", "weight"], zip(*graph.edges(data="weight"), strict=True), strict=True)
    )


def mmwrite(matrix, stream, **options):
    scipy.io.mmwrite(stream, matrix, **options)


def savemat(matrix, stream, **options):
    scipy.io.savemat(stream, {"Problem": {"title": "x", "A": matrix}, "n": 3}, **options)


sparse, dense = nx.to_scipy_sparse_array, nx.to_numpy_array

# These keep the nodes' labels, …
LABELLED = {
    "graphml": saving(nx.write_graphml),
    "graphml by igraph": with_igraph("graphml"),
    "gexf": saving(nx.write_gexf),
    "gml": saving(nx.write_gml),
    "gml by igraph": with_igraph("gml"),
    "pajek by igraph": with_igraph("pajek"),
    "node-link": lambda graph: json.dumps(nx.node_link_data(graph, edges="links")).encode(),
    "cyjs": lambda graph: json.dumps(nx.cytoscape_data(graph)).encode(),
}
# … these too, but only of nodes with edges, …
TABLES = {
    "csv": as_csv,
    "parquet": saving(pd.DataFrame.to_parquet, lambda graph: pd.DataFrame(columns(graph))),
    "parquet by polars": saving(pl.DataFrame.write_parquet, lambda x: pl.DataFrame(columns(x))),
}
# … and these number the nodes.
NUMBERED = {
    "mtx": saving(mmwrite, sparse),
    "general mtx": saving(mmwrite, sparse, symmetry="general"),
    "dense mtx": saving(mmwrite, dense),
    "general dense mtx": saving(mmwrite, dense, symmetry="general"),
    "metis": as_metis,
    "pajek": saving(nx.write_pajek, nx.convert_node_labels_to_integers),
    "npz": saving(lambda matrix, stream: scipy.sparse.save_npz(stream, matrix), sparse),
    "mat": saving(savemat, sparse),
    "compressed mat": saving(savemat, sparse, do_compression=True),
    "dense mat": saving(savemat, dense),
}
WRITERS = LABELLED | TABLES | NUMBERED

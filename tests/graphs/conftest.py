import io

import pytest
from scipy.sparse import triu

from sme.graphs import GraphOptions, read_stream


class Pipe:
    """Like standard input: it cannot seek, and may give less than is asked for."""

    def __init__(self, content):
        self._content = io.BytesIO(content)

    def read(self, size):
        return self._content.read(min(size, 1000))


@pytest.fixture(scope="session")
def read():
    def read(content, name="input", **options):
        content = content.encode() if isinstance(content, str) else content
        return read_stream(Pipe(content), name, GraphOptions(**options))

    return read


@pytest.fixture(scope="session")
def edges():
    """List a graph's matrix as {(u, v): value}, with u the earlier node."""

    def edges(graph, **options):
        matrix = graph.matrix(GraphOptions(**{"weighted": False, **options}))
        assert (matrix != matrix.T).nnz == 0
        assert (matrix.dtype, matrix.indices.dtype, matrix.indptr.dtype) == ("f8", "i4", "i4")
        assert type(matrix)(
            (matrix.data, matrix.indices, matrix.indptr), matrix.shape
        ).has_canonical_format
        nodes, upper = graph.nodes.tolist(), triu(matrix)
        entries = zip(upper.row, upper.col, upper.data, strict=True)
        return {(nodes[u], nodes[v]): value for u, v, value in entries}

    return edges

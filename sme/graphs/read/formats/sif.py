"""Cytoscape's simple interaction format: a node, a kind of edge, and neighbours."""

from functools import partial

from sme.graphs.graph import Graph
from sme.graphs.options import GraphOptions
from sme.graphs.read.cells import WHITESPACE, split
from sme.graphs.read.formats.adjlist import Splitter, read_neighbours
from sme.graphs.read.streams import Source
from sme.graphs.read.tables.sample import SAMPLE_ROWS
from sme.graphs.read.tables.separators import find_separator
from sme.graphs.read.text import Lines


def read(source: Source, options: GraphOptions) -> Graph:
    return read_neighbours(source, options, _find_splitter, skipped=1)


def _find_splitter(lines: Lines) -> Splitter:
    """One tab makes tabs the separator, as in Cytoscape. A spreadsheet may have put commas."""
    texts = [line for _, line in lines[:SAMPLE_ROWS]]
    separator = "\t" if any("\t" in text for text in texts) else find_separator(texts)
    is_short = separator != "\t" and any(text.count(separator) == 1 for text in texts)
    return partial(split, separator=WHITESPACE if is_short else separator)

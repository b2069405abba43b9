"""GraphML, as networkx, igraph, Gephi, Cytoscape and yEd write it."""

from xml.etree.ElementTree import Element

from sme.errors import InputError
from sme.graphs.graph import Graph
from sme.graphs.options import GraphOptions
from sme.graphs.read.formats.listing import Listing
from sme.graphs.read.formats.markup import elements
from sme.graphs.read.streams import Source


def read(source: Source, options: GraphOptions) -> Graph:
    listing = Listing(source.name, options)
    names: dict[str, str] = {}
    tags = {"key", "node", "edge", "hyperedge"}
    for element, ancestors, line in elements(source, options, "graphml", tags):
        get = element.get
        if element.tag == "key":
            name = names[get("id", "")] = get("attr.name") or get("id", "")
            if get("for", "all") in ("edge", "all"):
                listing.add_default(name, element.findtext("default"))
        elif element.tag == "node":
            listing.add_node(get("id"), _drawn(element) | _data(element, names))
        elif element.tag == "edge":
            usual = "true" if ancestors[-1].get("edgedefault") == "directed" else "false"
            is_arc = get("directed", usual) in ("true", "1")
            attributes = _data(element, names)
            listing.add_edge(line, (get("source"), get("target")), attributes, is_arc)
        else:
            raise InputError(
                f"{source.name}, line {line}: a hyperedge has no place in an adjacency matrix. "
                "Replace it with edges."
            )
    return listing.build(prefer_ids=True)


def _data(element: Element, names: dict[str, str]) -> dict[str, str]:
    keys = ((data.get("key", ""), data.text) for data in element.findall("data"))
    return {names.get(key, key): text for key, text in keys if text}


def _drawn(node: Element) -> dict[str, str]:
    """yEd keeps a node's name only in its drawing."""
    texts = (label.text for label in node.iter("NodeLabel") if label.text and label.text.strip())
    return {"label": text.strip()} if (text := next(texts, None)) else {}

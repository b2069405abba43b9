"""GEXF, Gephi's format, in any version. A dynamic graph is read as the union of all its times."""

from xml.etree.ElementTree import Element

from sme.graphs.graph import Graph
from sme.graphs.options import GraphOptions
from sme.graphs.read.formats.listing import Listing
from sme.graphs.read.formats.markup import elements
from sme.graphs.read.streams import Source


def read(source: Source, options: GraphOptions) -> Graph:
    listing = Listing(source.name, options)
    titles: dict[str, dict[str, str]] = {"node": {}, "edge": {}}
    tags = {"attribute", "node", "edge"}
    for element, ancestors, line in elements(source, options, "gexf", tags):
        get, tag = element.get, element.tag
        if tag == "attribute":
            owner = "edge" if ancestors[-1].get("class") == "edge" else "node"
            title = titles[owner][get("id", "")] = get("title", "")
            if owner == "edge":
                listing.add_default(title, element.findtext("default"))
            continue
        attributes = element.attrib | _values(element, titles[tag])
        if tag == "node":
            listing.add_node(get("id"), attributes)
        else:
            usual = ancestors[:2][-1].get("defaultedgetype")
            is_arc = get("type", usual) == "directed"
            listing.add_edge(line, (get("source"), get("target")), attributes, is_arc)
    return listing.build(prefer_ids=True)


def _values(element: Element, titles: dict[str, str]) -> dict[str, str]:
    """The values of an attribute that changes over time are joined, and so are no weight."""
    found: dict[str, dict[str, None]] = {}
    for value in element.iter("attvalue"):
        key = value.get("for") or value.get("id", "")
        found.setdefault(titles.get(key, key), {})[value.get("value", "")] = None
    return {title: "; ".join(values) for title, values in found.items()}

"""Pajek's networks and projects. networkx reads neither projects nor lists of neighbours."""

import re
from collections.abc import Iterator

from sme.errors import Fix, InputError
from sme.graphs.graph import Graph
from sme.graphs.limits import check_claim
from sme.graphs.options import GraphOptions
from sme.graphs.read.decoding import read_text, unescape
from sme.graphs.read.formats.listing import Listing, several_graphs
from sme.graphs.read.streams import Source

CELL = re.compile(r'"((?:[^"]|"(?=\S))*)"?|(\S+)')
SIZES = re.compile(r"\*vertices ([0-9]{1,99})(?: ([0-9]{1,99})\b)?")
WEIGHT = re.compile(r"(?i)[+-]?([\d.]|nan|inf)")  # any other third cell is an option for drawing
RELATION = re.compile(r"\d+:")  # may stand in front of an edge
ZERO = re.compile(r"[+-]?[0.]+")
ENTRY_LETTERS = 16  # about a line of a network large enough for its size to matter
SECTIONS = {"*vertices", "*edges", "*arcs", "*edgeslist", "*arcslist", "*matrix"}
OTHER_DATA = {"*partition", "*vector", "*permutation", "*cluster", "*hierarchy"}  # of a project


def read(source: Source, options: GraphOptions) -> Graph:
    name, text = source.name, read_text(source, options.encoding)
    rows = _rows(name, text)
    _, _, heading = next(rows, ("", 0, []))
    if not (sizes := SIZES.match(" ".join(heading).lower())):
        raise InputError(
            f'{name}: expected "*Vertices" and their number first. Check ', Fix(format=...), "."
        )
    size, first_side = int(sizes[1]), int(sizes[2] or 0)  # a two-mode network has two sides
    check_claim(name, size, entries=len(text) // ENTRY_LETTERS, stored=source.stored)

    listing = Listing(name, options)
    labels: dict[str, str] = dict.fromkeys(map(str, range(1, size + 1)), "")
    height, width, entries = first_side or size, size - first_side, 0
    for section, line, (first, *rest) in rows:
        is_arc = section.startswith("*arcs")
        if first.lower() == "*vertices":
            raise several_graphs(name)
        if first.startswith("*"):
            continue
        if section == "*vertices":
            if _id(first) not in labels:
                raise InputError(
                    f"{name}, line {line}: {first[:40]!r} is not a number from 1 to {size:,}. "
                    "Correct it, or the number of vertices."
                )
            labels[_id(first)] = unescape(rest[0]) if rest else ""
        elif section == "*matrix":
            # Rows may wrap, and a network of several relations has a matrix for each.
            for index, cell in enumerate((first, *rest), start=entries):
                if min(height, width) > 0 and not ZERO.fullmatch(cell):
                    ends = str(index // width % height + 1), str(first_side + index % width + 1)
                    listing.add_edge(line, ends, {"weight": cell}, is_arc=not first_side)
            entries += 1 + len(rest)
        elif section.endswith("list"):
            for target in rest:
                listing.add_edge(line, (_id(first), _id(target)), {}, is_arc)
        else:
            weight = {"weight": rest[1]} if rest[1:] and WEIGHT.match(rest[1]) else {}
            listing.add_edge(line, (_id(first), _id(rest[0]) if rest else None), weight, is_arc)
    if entries and (min(height, width) <= 0 or entries % (height * width)):
        raise InputError(
            f"{name}: the matrix has {entries:,} numbers, not {height:,} rows of {width:,}. "
            "Correct it, or the number of vertices."
        )
    for id, label in labels.items():
        listing.add_node(id, {"label": label})
    return listing.build(form="coordinates" if entries else "edges")


def _rows(name: str, text: str) -> Iterator[tuple[str, int, list[str]]]:
    """Yield the lines of networks, headings included, as their section, number and cells."""
    section, in_network = "", True
    for line, content in enumerate((found[0] for found in re.finditer("(?m)^.*$", text)), start=1):
        cells = [a or b for a, b in CELL.findall(content)] if '"' in content else content.split()
        if cells and RELATION.fullmatch(cells[0]):
            del cells[0]
        if not cells or cells[0].startswith(("%", "#", "/*")):
            continue
        if cells[0].startswith("*"):
            section = cells[0].lower()
            if section == "*network" or section in OTHER_DATA:
                in_network = section == "*network"
            elif section not in SECTIONS:
                raise InputError(
                    f"{name}, line {line}: sme does not read the section {cells[0][:40]!r}. "
                    "Save the network with *Edges or *Arcs."
                )
        if in_network and section in SECTIONS:
            yield section, line, cells


def _id(cell: str) -> str:
    """In a list, a minus only hides the line in Pajek's drawing."""
    return cell.lstrip("-0") or cell

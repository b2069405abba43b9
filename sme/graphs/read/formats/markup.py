"""Stream the elements of an XML file. No entity is expanded, and no reference is followed."""

from collections.abc import Collection, Iterator
from functools import partial
from typing import NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from sme.errors import Fix, InputError
from sme.graphs.limits import check_depth
from sme.graphs.options import GraphOptions
from sme.graphs.read.decoding import as_utf8, not_text
from sme.graphs.read.formats.listing import several_graphs
from sme.graphs.read.streams import Source

CHUNK = 2**20  # bytes; expat takes no more at a time


def elements(
    source: Source, options: GraphOptions, root: str, tags: Collection[str]
) -> Iterator[tuple[Element, list[Element], int]]:
    """Yield each element with one of these tags, with its ancestors and its line.

    Tags lose their prefixes. An element leaves the tree once it is complete, to keep memory low.
    """
    builder, parser = TreeBuilder(), expat.ParserCreate()
    path: list[Element] = []
    lines: list[int] = []
    complete: list[tuple[Element, list[Element], int]] = []
    graphs = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal graphs
        tag = tag.rpartition(":")[2]
        if not path and tag != root:
            raise InputError(
                f"{source.name}: expected <{root}>, not <{tag}>. Check ", Fix(format=...), "."
            )
        if tag == "graph" and len(path) == 1 and (graphs := graphs + 1) > 1:
            raise several_graphs(source.name)
        path.append(builder.start(tag, attributes))
        lines.append(parser.CurrentLineNumber)
        check_depth(source.name, len(path))

    def end(_: str) -> None:
        element, line = builder.end(path.pop().tag), lines.pop()
        if element.tag in tags:
            del path[-1][-1]
            complete.append((element, path.copy(), line))

    def refuse_entity(name: str, *_: object) -> NoReturn:
        raise InputError(
            f"{source.name}, line {parser.CurrentLineNumber}: the XML entity {name[:40]!r} is not "
            "expanded, for safety. Write its text in its place."
        )

    parser.buffer_text = True
    parser.specified_attributes = True  # a DTD's defaults could repeat a long text endlessly
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    try:
        for chunk in _chunks(source, options.encoding):
            parser.Parse(chunk, not chunk)
            yield from complete
            complete.clear()
    except InputError:
        raise
    except expat.ExpatError as error:
        raise InputError(
            f"{source.name}, line {error.lineno}: this is not valid XML "
            f"({expat.ErrorString(error.code)}). Correct it, or check ",
            Fix(encoding=...),
            ".",
        ) from None
    except (LookupError, ValueError) as error:
        raise not_text(f"{source.name}: cannot decode the text ({error})") from None
    if not graphs:
        raise InputError(f"{source.name}: the file has no <graph>. Save the graph again.")


def _chunks(source: Source, encoding: str) -> Iterator[bytes | str]:
    """The file's own declaration holds unless the user names an encoding. The last is empty."""
    if encoding == GraphOptions.encoding:
        yield from iter(partial(source.read, CHUNK), b"")
    else:
        yield from map(bytes.decode, filter(None, as_utf8(source, encoding)))
    yield b""

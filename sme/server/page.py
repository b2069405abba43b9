"""The web page: its files, and the example graphs that it offers. Neither needs the token."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from fastapi import APIRouter, Response

from sme.errors import NotFoundError

FOLDER = Path(__file__).with_suffix("")
# Not from `mimetypes`: on Windows it may call a module plain text, which browsers refuse to run.
MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
# Nothing inline and nothing from elsewhere. Trusted types make the browser refuse text as markup.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",  # or an upgrade would mix old modules with new ones
}


class Example(NamedTuple):
    name: str
    credit: str
    make: Callable[[Any], Any]  # takes networkx, which loads on first use


EXAMPLES = {
    "les-miserables": Example(
        "Les Misérables",
        "Characters who appear together. Knuth, 1993",
        lambda nx: nx.les_miserables_graph(),
    ),
    "karate": Example(
        "Karate club", "Friends in a club. Zachary, 1977", lambda nx: nx.karate_club_graph()
    ),
    "florence": Example(
        "Florentine families",
        "Marriages. Breiger and Pattison, 1986",
        lambda nx: nx.florentine_families_graph(),
    ),
    "scale-free": Example(
        "Scale-free",
        "Generated. Barabási and Albert, 1999",
        lambda nx: nx.barabasi_albert_graph(20_000, 2, seed=0),
    ),
    "small-world": Example(
        "Small world",
        "Generated. Watts and Strogatz, 1998",
        lambda nx: nx.watts_strogatz_graph(20_000, 6, 0.1, seed=0),
    ),
}

router = APIRouter(include_in_schema=False)


@router.get("/")
def index() -> Response:
    return asset("index.html")


@router.get("/page/examples")
def list_examples() -> list[dict[str, str]]:
    return [
        {"key": key, "name": name, "credit": credit, "path": f"page/examples/{key}"}
        for key, (name, credit, _) in EXAMPLES.items()
    ]


@router.get("/page/examples/{key}")
def example(key: str) -> Response:
    if key not in EXAMPLES:
        raise NotFoundError(f"There is no such example. Choose from {', '.join(EXAMPLES)}.")
    return Response(_edge_list(key), headers=HEADERS, media_type="text/csv")


@router.get("/page/{name}")
def asset(name: str) -> Response:
    for path in FOLDER.iterdir():
        if path.name == name and path.suffix in MEDIA_TYPES:
            return Response(path.read_bytes(), headers=HEADERS, media_type=MEDIA_TYPES[path.suffix])
    raise NotFoundError("The page has no such file. Load it again.")


@functools.cache
def _edge_list(key: str) -> str:
    import networkx as nx

    graph = EXAMPLES[key].make(nx)
    is_weighted = nx.is_weighted(graph)
    header = ("source", "target", "weight") if is_weighted else ("source", "target")
    edges = graph.edges(data="weight" if is_weighted else False)
    return "".join(",".join(map(str, row)) + "\n" for row in [header, *edges])

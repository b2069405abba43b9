"""How large an input may be. docs/formats.md states the same numbers."""

from sme.errors import LimitError

MAX_NODES = 100_000_000  # their labels alone take several gigabytes
MAX_EDGES = 1_000_000_000  # each is stored twice, and int32 must index them all
MAX_BYTES = 32 * 2**30  # room for MAX_EDGES lines of 32 bytes
MAX_LINE = 2**24  # bytes; no row of a matrix that fits in memory needs more
MAX_COLUMNS = 1_000  # each column of an edge list is studied in Python
MAX_EXPANSION = 200  # real graphs compress about 3 to 20 times, decompression bombs 1,000 or more
SMALL_BYTES = 256 * 2**20  # cheap to unpack, however well it was compressed
SMALL_TEXT = 32 * 2**20  # the same for text that is parsed in Python, which is far slower
MAX_STACKED = 1_000_000  # matrices in one array, each of which becomes a Graph
MAX_HELD = 4 * 2**30  # bytes of a file that is parsed as a whole, at several times its size
MAX_UNLISTED = 32 * 2**20  # characters of JSON outside long lists, held at twenty times their size
MAX_DEPTH = 100  # real files nest a dozen levels
MAX_DRAWN = 500  # more nodes cannot be told apart, and their layout's cost grows with the square
FREE_NODES = 2**20  # any header may declare these: their labels take 70 MiB and a fifth of a second
NODES_PER_ENTRY = 20  # beyond that, over nine in ten of the declared nodes would be isolated


def check_size(origin: str, *, nodes: int = 0, edges: int = 0) -> None:
    """Refuse a graph past the limits. Call this before allocating for it."""
    for count, limit, unit in (nodes, MAX_NODES, "nodes"), (edges, MAX_EDGES, "edges"):
        if count > limit:
            raise LimitError(
                f"{origin}: {count:,} {unit} are more than the limit of {limit:,}. "
                "Check the size, or use a part of the graph."
            )


def check_claim(origin: str, nodes: int, *, entries: int, stored: int) -> None:
    """Refuse far more declared nodes than a file's entries or `stored` bytes can account for."""
    check_size(origin, nodes=nodes)
    if nodes > FREE_NODES + NODES_PER_ENTRY * min(entries, stored):
        raise LimitError(
            f"{origin}: so small a file cannot declare {nodes:,} nodes, by the limit on isolated "
            "nodes. Correct the size, or save the graph as an edge list."
        )


def check_depth(origin: str, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise LimitError(
            f"{origin}: the content is nested deeper than the limit of {MAX_DEPTH} levels. "
            "Save the graph without its groups."
        )


def check_held(origin: str, size: int) -> None:
    if size > MAX_HELD:
        raise LimitError(
            f"{origin}: a file of this format is held whole, and this one is longer than the limit "
            f"of {MAX_HELD >> 30} GiB. Save the graph as a plain or compressed edge list."
        )


def check_unlisted(origin: str, size: int) -> None:
    if size > MAX_UNLISTED:
        raise LimitError(
            f"{origin}: more than the limit of {MAX_UNLISTED >> 20} MiB of this JSON stands "
            "outside its long lists. Save the nodes and the edges as a list each."
        )


def check_bytes(origin: str, *, stored: int, unpacked: int, small: int | None = None) -> None:
    """Refuse a file that is too long, or that grows too much when it is decompressed."""
    if unpacked > MAX_BYTES:
        raise LimitError(
            f"{origin}: the content is longer than the limit of {MAX_BYTES >> 30} GiB. "
            "Use a part of the graph."
        )
    if unpacked > max(small or SMALL_BYTES, MAX_EXPANSION * stored):
        raise LimitError(
            f"{origin}: the file unpacks to more than {MAX_EXPANSION} times its size. "
            "If that is right, save it without compression."
        )

"""How large an input may be. docs/formats.md states the same numbers."""

from sme.errors import LimitError

MAX_NODES = 100_000_000  # their labels alone take several gigabytes
MAX_EDGES = 1_000_000_000  # each is stored twice, and int32 must index them all
MAX_BYTES = 32 * 2**30  # room for MAX_EDGES lines of 32 bytes
MAX_LINE = 2**20  # characters; no edge needs more, and a line is held whole
MAX_COLUMNS = 1_000  # each column of an edge list is studied in Python
MAX_EXPANSION = 200  # real graphs compress about 3 to 20 times, decompression bombs 1,000 or more
SMALL_BYTES = 256 * 2**20  # cheap to unpack, however well it was compressed


def check_size(origin: str, *, nodes: int = 0, edges: int = 0) -> None:
    """Refuse a graph past the limits. Call this before allocating for it."""
    for count, limit, unit in (nodes, MAX_NODES, "nodes"), (edges, MAX_EDGES, "edges"):
        if count > limit:
            raise LimitError(
                f"{origin}: {count:,} {unit} are more than the limit of {limit:,}. "
                "Check the size, or use a part of the graph."
            )


def check_bytes(origin: str, *, stored: int, unpacked: int) -> None:
    """Refuse a file that is too long, or that grows too much when it is decompressed."""
    if unpacked > MAX_BYTES:
        raise LimitError(
            f"{origin}: the content is longer than the limit of {MAX_BYTES >> 30} GiB. "
            "Use a part of the graph."
        )
    if unpacked > max(SMALL_BYTES, MAX_EXPANSION * stored):
        raise LimitError(
            f"{origin}: the file unpacks to more than {MAX_EXPANSION} times its size. "
            "If that is right, save it without compression."
        )

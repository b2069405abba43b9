"""What was read, as every result reports it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class GraphSummary:
    """What was read.

    Attributes:
        edges: The distinct edges, or arcs if `directed`, without loops.
        source, target, weight: The columns that were taken from a table: names, or numbers from 1.
        header: Whether a table's first row was taken as a header.
    """

    nodes: int
    edges: int
    loops: int
    merged_repeats: int
    unused_weights: bool
    directed: bool = False
    source: str | None = None
    target: str | None = None
    weight: str | None = None
    header: bool | None = None

    def __str__(self) -> str:
        counts = {"node": self.nodes, "arc" if self.directed else "edge": self.edges}
        extras = {"loop": self.loops, "merged repeat": self.merged_repeats}
        counts |= {noun: count for noun, count in extras.items() if count}
        text = ", ".join(f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items())
        unused = "weights not used" if self.unused_weights else ""
        return "; ".join(filter(None, [text, self._layout(), unused]))

    def _layout(self) -> str:
        if self.source is None:
            return ""
        source, target, weight = (
            f'"{name}"' if self.header else name for name in (self.source, self.target, self.weight)
        )
        ends = (
            f"directed, from column {source} to"
            if self.directed
            else f"undirected, columns {source} and"
        )
        weights = f", weights from {weight}" if self.weight and not self.unused_weights else ""
        return f"{ends} {target}{weights}, {'with a' if self.header else 'no'} header"

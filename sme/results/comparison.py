"""The distances between the spectra of several graphs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from sme.core.arrays import FloatArray
from sme.results import display
from sme.results.curves import Spectrogram
from sme.results.result import WHOLE, Columns, Result, View

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """`names` are those of the graphs, which whoever shows the result fills in."""

    spectra: list[Spectrogram]
    distances: FloatArray
    names: tuple[str, ...] = ()

    @property
    def short_names(self) -> list[str]:
        return display.without_folders(self.names)

    def columns(self, view: View = WHOLE) -> Columns:
        headers = display.distinct(["graph", *self.names])
        return dict(zip(headers, [np.array(self.names, object), *self.distances.T], strict=True))

    def report(self, ids: Sequence[str] = (), view: View = WHOLE) -> dict[str, Any]:
        described = zip(self.names, ids, self.spectra, strict=True)
        return {
            "graphs": [
                {"name": name, "id": id, **vars(each.graph)} for name, id, each in described
            ],
            "matrix": self.spectra[0].matrix,
            "distances": self.distances,
        }

    def arrays(self) -> dict[str, Any]:
        return {"distances": self.distances, "names": np.array(self.names)}

    def describe(self) -> str:
        described = zip(map(display.harmless, self.names), self.spectra, strict=True)
        return "\n".join(f"{name}: {found.graph}" for name, found in described)

    def table(self, count: int | None = None) -> str:
        """The rows are named and numbered, and the columns numbered alike."""
        numbers = [str(number + 1) for number in range(len(self.names))]
        rows = zip(numbers, map(display.harmless, self.names), self.distances, strict=True)
        cells = [[number, name, *(f"{x:.4g}" for x in row)] for number, name, row in rows]
        return display.align([["", "", *numbers], *cells[:count]], 1)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        from sme import plots

        return plots.distances(self.distances, self.short_names, ax)

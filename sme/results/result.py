"""What every result can do: print, and give its content as a table, a report and arrays."""

import dataclasses
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import DTypeLike, NDArray

from sme.core.arrays import FloatArray
from sme.errors import SmeError
from sme.results import display

if TYPE_CHECKING:
    import pandas
    from matplotlib.axes import Axes

Columns: TypeAlias = dict[str, NDArray[Any]]
Shape: TypeAlias = Literal["nodes", "pairs", "scalar", "curve", "other"]

SHOWN_ROWS = 10


@dataclasses.dataclass(frozen=True)
class View:
    """Which part of a ranking to give. Other results come whole.

    Attributes:
        top: The number of rows, or None for all.
        search: Only labels with this text in them, in any case and with any accents.
        where: Only nodes with "column=value" in the node table.
        lookup: Only the node with this label.
    """

    top: int | None = None
    offset: int = 0
    search: str | None = None
    where: str | None = None
    lookup: str | None = None


WHOLE = View()


class Long(NamedTuple):
    """A list in a report, which is made a slice at a time. An item holds `width` values."""

    length: int
    width: int
    items: Callable[[slice], list[Any]]


class Result(display.Printable):
    """A frozen dataclass. A server stores it by its fields' names, so give a new one a default."""

    shape_name: ClassVar[Shape] = "other"
    suffixes: ClassVar[tuple[str, ...]] = ".csv", ".json", ".npz"

    @abstractmethod
    def columns(self, view: View = WHOLE) -> Columns:
        """The result as a table, for a CSV file or a data frame."""

    def table(self, count: int | None = None) -> str:
        """The first rows of the `columns`, aligned for a terminal."""
        columns = {name: column[:count] for name, column in self.columns().items()}
        return display.table(columns)

    def to_frame(self, count: int | None = None) -> "pandas.DataFrame":
        """The `columns`, or their first rows, as a pandas data frame."""
        try:
            import pandas
        except ImportError as error:
            raise SmeError("A data frame needs pandas. Install it.") from error
        return pandas.DataFrame(self.columns(View(count))).iloc[:count]

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the result. Needs the extra `plot`."""
        from sme import plots

        return plots.columns(self.columns(), ax)

    def report(self, ids: Sequence[str] = (), view: View = WHOLE) -> dict[str, Any]:
        """What the server answers, for the graphs with these ids. It may hold arrays and `Long`."""
        fields = self.arrays()
        return fields | {"graph": with_id(fields["graph"], ids)}

    def arrays(self) -> dict[str, Any]:
        """What an .npz file holds: arrays, and plain values."""
        fields = self.fields()
        return fields | {"graph": dataclasses.asdict(fields["graph"])}

    def fields(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}  # type: ignore[arg-type]

    @property
    def parameters(self) -> dict[str, float]:
        """The β or α that tells this result from the others of a list."""
        found = {name: getattr(self, name, None) for name in ("beta", "alpha")}
        return {name: value for name, value in found.items() if isinstance(value, float)}


def with_id(graph: dict[str, Any], ids: Sequence[str]) -> dict[str, Any]:
    return ({"id": ids[0]} if ids else {}) | graph


class Values(NDArrayOperatorsMixin):
    """Lets a result stand in for its array of `values`."""

    values: FloatArray

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, index: Any) -> Any:
        return self.values[index]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> FloatArray:
        return np.array(self.values, dtype, copy=copy)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if any(isinstance(target, Values) for target in options.get("out", ())):
            return NotImplemented  # results are frozen
        arrays = (each.values if isinstance(each, Values) else each for each in inputs)
        return getattr(ufunc, method)(*arrays, **options)


def exp(logs: Any) -> Any:
    """The values of these logarithms, infinite past float64."""
    with np.errstate(over="ignore"):
        return np.exp(logs)

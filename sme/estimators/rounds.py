"""Independent rounds of coloured probes: their average, and the size of the next."""

import math
from collections.abc import Callable

import numpy as np

from sme.backends import Probes
from sme.backends.session import Session
from sme.core.arrays import FloatArray, Matrix
from sme.errors import ToleranceError
from sme.estimators.audit import QUANTILE

MAX_PROBES = 32_768  # plain squares need 2·(1.96 / rtol)² on any graph: 19,208 for 2%
FEW_COLUMNS = 1024  # this many unit probes cost no more than sampling and its audit
SAFE_COLOURS = 256  # a sum of squares is then off by half only at five standard deviations
ERROR_POWER = 0.75  # the error falls about as the number of colours to this power
MAX_GROWTH = 16  # on a mesh the error falls exponentially, so a bolder forecast wastes probes
AUDIT_MARGIN = 1.4  # the audit's bound lies above the percentile, and a narrow miss costs a round
SAMPLING_COST = 1.5  # of a probe with its colouring and its audit, in unit probes
WHOLE_BLOCK = 128


class Rounds:
    def __init__(
        self, matrix: Matrix, num_terms: int, rng: np.random.Generator, session: Session
    ) -> None:
        self._matrix, self._num_terms, self._rng, self._session = matrix, num_terms, rng, session
        self.num_probes = 0
        self.mean: FloatArray = np.zeros(1)
        self._weight = 0.0

    def add(self, num_colours: int, measure: Callable[[Probes], FloatArray]) -> None:
        """Colour the nodes afresh, and average in what is measured on those probes."""
        from sme.linalg.pattern.colouring import colour

        first, progress = self.num_probes, self._session.progress
        colours = first + colour(self._matrix, num_colours, self._num_terms, self._rng, progress)
        columns = range(first, first + num_colours)
        progress.begin(f"sampling {num_colours:,} probes", self._num_terms * num_colours)
        found = measure(Probes(self._session.seed, np.arange(len(colours)), columns, colours))
        weight = num_colours ** (2 * ERROR_POWER)  # one over the variance
        self.mean = (self._weight * self.mean + weight * found) / (self._weight + weight)
        self._weight += weight
        self.num_probes += num_colours

    def forecast(self, errors: FloatArray, rtol: float, exact_columns: int) -> int | None:
        """The colours of the next round, from the audited errors. None if exact is cheaper."""
        used, error = self.num_probes, float(np.quantile(errors, QUANTILE, axis=-1).max())
        shortfall = AUDIT_MARGIN * error / rtol
        growth = min(max(math.pow(shortfall, 1 / ERROR_POWER), 1), MAX_GROWTH)
        colours = math.ceil(used * growth / WHOLE_BLOCK) * WHOLE_BLOCK
        if used < SAFE_COLOURS:
            colours = SAFE_COLOURS
        if exact_columns <= MAX_PROBES:
            return colours if SAMPLING_COST * colours < exact_columns else None
        hopeless = used >= 4 * SAFE_COLOURS and shortfall > (MAX_PROBES / used) ** 2
        if hopeless or used >= MAX_PROBES:
            raise ToleranceError(
                f"rtol={rtol:g} cannot be met within the limit of {MAX_PROBES:,} probes: "
                f"{used:,} brought the error to about {error:.2g}. Raise rtol."
            )
        return min(colours, MAX_PROBES - used)

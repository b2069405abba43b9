"""The diagonal of exp(βA) for a non-negative symmetric A, to a relative tolerance at every scale.

Values are handled as the logarithm of their *excess*, exp(βA)[i, i] − 1. It neither overflows at
a large β nor loses the ranking at a small one.
"""

from sme.estimators.exponential.request import Request
from sme.estimators.exponential.whole import Ranking, rank_diagonal

__all__ = ["Ranking", "Request", "rank_diagonal"]

"""A forest on sparse data reads only the most telling columns of a subset.

Among thousands of rare words, the few that a node tries are nearly always empty there.
"""

import numpy as np

from fsframe import Array, Dataset, filter_scores

MOST_COLUMNS = 1000


class SparseFilter:
    """Ranks the columns by their chi-squared score on the training rows."""

    def __init__(self, data: Dataset, train: Array) -> None:
        self._ranks = np.argsort(np.argsort(-filter_scores(data, train), kind="stable"))

    def positions(self, columns: Array) -> Array:
        """The positions in `columns` of those that the forest reads: the best MOST_COLUMNS."""
        if len(columns) <= MOST_COLUMNS:
            return np.arange(len(columns))
        return np.sort(np.argpartition(self._ranks[columns], MOST_COLUMNS)[:MOST_COLUMNS])

    def all_importances(self, importances: Array, positions: Array, columns: Array) -> Array:
        """Importances for all of `columns`. Those that no tree used come last, in the filter's order."""
        spread = 1e-9 * (importances.sum() or 1) / (1 + self._ranks[columns])
        spread[positions] += importances
        return spread

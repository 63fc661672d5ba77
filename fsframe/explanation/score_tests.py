"""Score tests of whether a term varies with the target, which allow for groups and for time."""

import numpy as np
from scipy import sparse, special

from fsframe.arrays import Array, Matrix
from fsframe.data.dataset import Dataset
from fsframe.evaluation.targets import Targets
from fsframe.validation.autocorrelation import in_time_blocks

BLOCK_CELLS = 2**22


class ScoreTests:
    """Tests on some rows. Terms go by term and then row, and residuals by row and then class."""

    def __init__(self, data: Dataset, rows: Array) -> None:
        tested = Targets.of(data, rows)
        tested = tested if data.order is None else in_time_blocks(tested, data.order[rows])
        clusters = tested.units if tested.time_blocks is None else tested.time_blocks
        self._members = sparse.csr_array((np.ones(len(rows)), (np.arange(len(rows)), clusters)))
        self._sizes = np.bincount(clusters)
        self._weights = tested.weights / tested.weights.mean()

    def centred(self, targets: Array) -> Array:
        """Residuals: the targets less their means, times the rows' weights."""
        return (targets - np.average(targets, axis=0, weights=self._weights)) * self._weights[:, np.newaxis]

    def of_terms(self, terms: Matrix, residuals: Array) -> Array:
        """Each term's p-value, with Bonferroni's correction for the classes."""
        return special.chdtrc(1, self._z_squared(terms, residuals).max(axis=1)) * residuals.shape[1]

    def of_levels(self, levels: Array, residuals: Array) -> Array:
        """The same for columns of small whole numbers, whose levels are tested together."""
        n_columns, n_rows = levels.shape
        width = levels.max() + 1
        cells = levels + width * np.arange(n_columns)[:, np.newaxis]
        present, numbers = np.unique(cells.ravel(), return_inverse=True)
        terms = sparse.csr_array((np.ones(levels.size), (numbers, np.tile(np.arange(n_rows), n_columns))))
        counts = np.bincount(present // width)
        sums = np.add.reduceat(self._z_squared(terms, residuals), np.cumsum(counts) - counts).max(axis=1)
        # The levels' terms sum to a constant, so they have one degree of freedom less than their number.
        return special.chdtrc(np.maximum(counts - 1, 1), sums * (counts - 1) / counts) * residuals.shape[1]

    def _z_squared(self, terms: Matrix, residuals: Array) -> Array:
        height = (
            max(1, BLOCK_CELLS // len(residuals)) if isinstance(terms, np.ndarray) else terms.shape[0] or 1
        )
        blocks = (terms[start : start + height].astype(float) for start in range(0, terms.shape[0], height))
        by_block = [np.column_stack([self._block(each, own) for own in residuals.T]) for each in blocks]
        return np.vstack([np.zeros((0, residuals.shape[1])), *by_block])

    def _block(self, terms: Matrix, residuals: Array) -> Array:
        """Of three variances it takes the largest, since each is too small for some rare class or value."""
        n_rows, means = len(residuals), terms @ self._weights / len(residuals)

        def squares(sums: Matrix, totals: Array) -> Array:
            """The sum of squares as if the terms had been centred, which would make sparse ones dense."""
            return (sums * sums).sum(axis=1) - 2 * means * (sums @ totals) + means**2 * (totals @ totals)

        totals = residuals @ self._members
        shuffling_rows = squares(terms, np.ones(n_rows)) * (residuals @ residuals) / (n_rows - 1)
        shuffling_clusters = squares(terms @ self._members, self._sizes) * (totals @ totals)
        shuffling_clusters /= self._sizes @ self._sizes
        sandwich = squares(terms @ (self._members * residuals[:, np.newaxis]), totals)
        variances = np.maximum.reduce([shuffling_rows, shuffling_clusters, sandwich])
        return (terms @ residuals) ** 2 / np.maximum(variances, 1e-12)

"""Score tests of whether a term varies with the target, which allow for groups and for time."""

from typing import NamedTuple

import numpy as np
from scipy import sparse, special, stats

from fsframe.arrays import Array, Matrix
from fsframe.data.dataset import Dataset
from fsframe.evaluation.targets import Targets
from fsframe.validation.autocorrelation import in_time_blocks

BLOCK_CELLS = 2**22
MANY_CLUSTERS = 0.5  # As a share of the rows. With so many, clusters are a few copies among lone rows.


class Statistics(NamedTuple):
    """By term and then class."""

    plain: Array  # z², by the variance under shuffling of independent rows.
    cautious: Array  # z², by the largest of three variances. Each is too small for some rare class or value.
    design_effect: Array  # The factor by which the clusters raise the variance.


class ScoreTests:
    """Tests on some rows. Terms go by term and then row, and residuals by row and then class.

    Every p-value has Bonferroni's correction for the classes.
    """

    def __init__(self, data: Dataset, rows: Array) -> None:
        tested = Targets.of(data, rows)
        tested = tested if data.order is None else in_time_blocks(tested, data.order[rows])
        clusters = tested.units if tested.time_blocks is None else tested.time_blocks
        self._members = sparse.csr_array((np.ones(len(rows)), (np.arange(len(rows)), clusters)))
        self._sizes = np.bincount(clusters)
        self._weights = tested.weights / tested.weights.mean()
        self._are_nearly_independent = len(self._sizes) > MANY_CLUSTERS * len(rows)
        self._can_count = self._are_nearly_independent and bool(data.classes) and data.weights is None

    def centred(self, targets: Array) -> Array:
        """Residuals: the targets less their means, times the rows' weights."""
        return (targets - np.average(targets, axis=0, weights=self._weights)) * self._weights[:, np.newaxis]

    def of_terms(self, terms: Matrix, residuals: Array, are_normal: Array | bool = False) -> Array:
        """A sum of normal scores is normal however rare the class, so those terms need no caution."""
        plain, cautious, design_effect = self._statistics(terms, residuals)
        is_safe = np.reshape(are_normal & self._are_nearly_independent, (-1, 1))
        return _p_values(np.where(is_safe, plain / design_effect, cautious))

    def of_flags(self, flags: Matrix, targets: Array) -> Array:
        """Terms of 0 and 1. Against classes that can simply be counted, this is Fisher's exact test."""
        plain, z_squared, design_effect = self._statistics(flags, self.centred(targets))
        if self._can_count:
            terms, classes = np.nonzero(plain > 1)  # The others are far from any threshold.
            hits = (flags @ targets)[terms, classes]
            counts = len(targets), targets.sum(axis=0)[classes], flags.sum(axis=1)[terms]
            tails = np.minimum(stats.hypergeom.cdf(hits, *counts), stats.hypergeom.sf(hits - 1, *counts))
            exact = special.chdtri(1, (2 * tails).clip(1e-300, 1))
            z_squared[terms, classes] = exact / design_effect[terms, classes]
        return _p_values(z_squared)

    def of_levels(self, levels: Array, residuals: Array) -> Array:
        """Columns of small whole numbers, whose levels are tested together."""
        n_columns, n_rows = levels.shape
        width = levels.max() + 1
        cells = levels + width * np.arange(n_columns)[:, np.newaxis]
        present, numbers = np.unique(cells.ravel(), return_inverse=True)
        terms = sparse.csr_array((np.ones(levels.size), (numbers, np.tile(np.arange(n_rows), n_columns))))
        counts = np.bincount(present // width)
        sums = np.add.reduceat(self._statistics(terms, residuals).cautious, np.cumsum(counts) - counts)
        # The levels' terms sum to a constant, so they have one degree of freedom less than their number.
        return _p_values(sums * (1 - 1 / counts[:, np.newaxis]), np.maximum(counts - 1, 1))

    def _statistics(self, terms: Matrix, residuals: Array) -> Statistics:
        height = max(1, BLOCK_CELLS // len(residuals)) if isinstance(terms, np.ndarray) else terms.shape[0]
        blocks = (terms[start : start + height].astype(float) for start in range(0, terms.shape[0], height))
        by_block = [np.dstack([self._block(each, own) for own in residuals.T]) for each in blocks]
        return Statistics(*np.concatenate(by_block, axis=1))

    def _block(self, terms: Matrix, residuals: Array) -> Array:
        """The fields of `Statistics` for one class."""
        n_rows, means = len(residuals), terms @ self._weights / len(residuals)

        def squares(sums: Matrix, totals: Array) -> Array:
            """The sum of squares as if the terms had been centred, which would make sparse ones dense."""
            centred = (sums * sums).sum(axis=1) - 2 * means * (sums @ totals) + means**2 * (totals @ totals)
            return np.maximum(centred, 1e-12)

        totals = residuals @ self._members
        shuffling_rows = squares(terms, np.ones(n_rows)) * max(residuals @ residuals, 1e-12) / (n_rows - 1)
        shuffling_clusters = squares(terms @ self._members, self._sizes) * (totals @ totals)
        shuffling_clusters /= self._sizes @ self._sizes
        sandwich = squares(terms @ (self._members * residuals[:, np.newaxis]), totals)
        design_effect = np.maximum(sandwich / squares(terms * residuals, residuals), 1)
        squared = (terms @ residuals) ** 2
        largest = np.maximum.reduce([shuffling_rows, shuffling_clusters, sandwich])
        return np.array([squared / shuffling_rows, squared / largest, design_effect])


def _p_values(statistics: Array, freedom: Array | int = 1) -> Array:
    return special.chdtrc(freedom, statistics.max(axis=1)) * statistics.shape[1]

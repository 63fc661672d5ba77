"""Cheap evidence on each column, one at a time."""

import numpy as np

from fsframe.arrays import Array, Matrix
from fsframe.data.dataset import Dataset


def filter_scores(data: Dataset, rows: Array) -> Array:
    """For each column, the chi-squared statistic of its bins against the class, per unit of its noise."""
    labels, n_classes = data.strata[rows], data.strata.max() + 1
    weights = data.row_weights[rows] / data.row_weights[rows].mean()
    scores, common = np.zeros(data.n_features), np.arange(data.n_features)
    if data.is_sparse:
        stored = data.values[rows]
        scores = _of_presence(stored, np.eye(n_classes)[labels] * weights[:, np.newaxis])
        common = np.flatnonzero((np.diff(stored.indptr) > len(rows) / 2) | data.schema.is_categorical)
    for column in common.tolist():
        bins = data.levels(column, rows)
        table = np.bincount(bins * n_classes + labels, weights, (bins.max() + 1) * n_classes)
        table = table.reshape(-1, n_classes)
        table = table[table.any(axis=1)][:, table.any(axis=0)]
        expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
        freedom = (len(table) - 1) * (table.shape[1] - 1)
        if freedom:
            scores[column] = (((table - expected) ** 2 / expected).sum() - freedom) / np.sqrt(2 * freedom)
    return scores


def _of_presence(stored: Matrix, by_class: Array) -> Array:
    """The same for all sparse columns at once, with a bin for zero and one for any other value."""
    presence = type(stored)((np.ones(stored.nnz), stored.indices, stored.indptr), stored.shape)
    by_class = by_class[:, by_class.any(axis=0)]
    observed, totals = presence.T @ by_class, by_class.sum(axis=0)
    shares, freedom = observed.sum(axis=1) / totals.sum(), max(1, len(totals) - 1)
    spread = shares * (1 - shares)
    statistics = ((observed - np.outer(shares, totals)) ** 2 / totals).sum(axis=1) / np.maximum(spread, 1e-12)
    return (statistics - freedom) / np.sqrt(2 * freedom)

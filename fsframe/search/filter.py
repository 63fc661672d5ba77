"""Cheap evidence on each feature, for evaluators that give no importances."""

import numpy as np

from fsframe.arrays import Array
from fsframe.data.dataset import Dataset


def filter_scores(data: Dataset, rows: Array) -> Array:
    """For each column, the chi-squared statistic of its bins against the class, per unit of its noise."""
    labels, n_classes = data.strata[rows], data.strata.max() + 1
    weights = data.row_weights[rows] / data.row_weights[rows].mean()
    scores = np.zeros(data.n_features)
    for column in range(data.n_features):
        bins = data.levels(column, rows)
        table = np.bincount(bins * n_classes + labels, weights, (bins.max() + 1) * n_classes)
        table = table.reshape(-1, n_classes)
        table = table[table.any(axis=1)][:, table.any(axis=0)]
        expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
        freedom = (len(table) - 1) * (table.shape[1] - 1)
        if freedom:
            scores[column] = (((table - expected) ** 2 / expected).sum() - freedom) / np.sqrt(2 * freedom)
    return scores

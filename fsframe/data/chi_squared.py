"""Rank columns by a chi-squared test of each against the target."""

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
        common = np.flatnonzero(np.diff(stored.indptr) > len(rows) / 2)
    # A categorical column stands alone, since its levels would widen every table of its block.
    is_categorical = data.schema.is_categorical
    groups = [common[~is_categorical[common]], *np.flatnonzero(is_categorical)[:, np.newaxis]]
    for columns, levels in (block for group in groups for block in data.levels(group, rows)):
        shape = len(columns), levels.max() + 1, n_classes
        cells = (levels + shape[1] * np.arange(len(columns))[:, np.newaxis]) * n_classes + labels
        tables = np.bincount(cells.ravel(), np.tile(weights, len(columns)), np.prod(shape))
        scores[columns] = chi_squared(tables.reshape(shape))
    return scores


def chi_squared(tables: Array) -> Array:
    """Of tables by column, level and class, as standard deviations above what chance gives."""
    by_level, by_class = tables.sum(axis=2, keepdims=True), tables.sum(axis=1, keepdims=True)
    expected = by_level * by_class / by_class.sum(axis=2, keepdims=True)
    statistics = ((tables - expected) ** 2 / np.where(expected > 1e-9, expected, np.inf)).sum(axis=(1, 2))
    freedom = ((by_level > 1e-9).sum(axis=(1, 2)) - 1) * ((by_class > 1e-9).sum(axis=(1, 2)) - 1)
    return (statistics - freedom) / np.sqrt(2 * np.maximum(freedom, 1))


def _of_presence(stored: Matrix, by_class: Array) -> Array:
    """The same for all sparse columns at once, with a bin for zero and one for any other value."""
    presence = type(stored)((np.ones(stored.nnz), stored.indices, stored.indptr), stored.shape)
    present = presence.T @ by_class
    return chi_squared(np.stack([present, by_class.sum(axis=0) - present], axis=1))

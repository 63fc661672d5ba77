"""Columns as normal scores, whose correlations do not depend on a column's scale, skew or outliers."""

import numpy as np
import pandas as pd

from fsframe.arrays import Array
from fsframe.data.dataset import Dataset
from fsframe.data.slicing import column_blocks

ENOUGH_ROWS = 5000
STRONG = 0.9


def normal_scores(data: Dataset, columns: Array, rows: Array | None = None) -> Array:
    """By column and then row, with a mean of 0 and a length of 1. So a dot product is a correlation.

    Categories are ordered by how common they are, so that a renamed copy gets the same scores.
    A missing value gets the middle score, and a constant column is all 0. The default is up to 5,000 rows.
    """
    from scipy.special import ndtri  # Slow to import.

    rows = spaced_rows(data) if rows is None else rows
    scores, start = np.empty((len(columns), len(rows))), 0
    for some, values in column_blocks(data.values, rows, columns):
        for place in np.flatnonzero(data.schema.is_categorical[some]):
            values[place] = _by_frequency(values[place])
        ranks = pd.DataFrame(values.T).rank().to_numpy().T
        n_known = np.count_nonzero(~np.isnan(values), axis=1, keepdims=True)
        scores[start : (start := start + len(some))] = np.nan_to_num(ndtri(ranks / (n_known + 1)))
    scores -= scores.mean(axis=1, keepdims=True)
    return scores / np.maximum(np.linalg.norm(scores, axis=1, keepdims=True), 1e-6)


def spaced_rows(data: Dataset) -> Array:
    """Enough rows for a correlation, from all over the table."""
    return np.arange(0, data.n_rows, 1 + data.n_rows // ENOUGH_ROWS)


def correlated_pairs(data: Dataset, columns: Array) -> list[tuple[int, int, float]]:
    """The strongly correlated pairs, strongest first, as two positions in `columns` and the correlation."""
    scores = normal_scores(data, columns)
    correlations = np.triu(scores @ scores.T, 1).clip(-1, 1)
    pairs = [(int(a), int(b), float(correlations[a, b])) for a, b in np.argwhere(abs(correlations) >= STRONG)]
    return sorted(pairs, key=lambda pair: -abs(pair[2]))


def _by_frequency(values: Array) -> Array:
    """Each row's level, from 0 for the commonest. Equally common ones go by their first rows."""
    levels = pd.factorize(values, use_na_sentinel=False)[0]
    return np.argsort(np.argsort(-np.bincount(levels), kind="stable"))[levels]

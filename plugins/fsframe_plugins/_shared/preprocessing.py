"""Columns as points in space, for the methods that measure distances. It reads no labels."""

from typing import NamedTuple, Self

import numpy as np

from fsframe import Array, Dataset, Matrix

MOST_LEVELS = 64  # Of a categorical column. Rarer ones count as none of these.
HUGE = 1e140  # Larger values are cut to this, so that their squares can be summed.


class Encoder(NamedTuple):
    """Imputes, one-hot encodes and scales. Each field goes by dimension: a numeric column, or one level."""

    columns: Array
    levels: Array  # NaN for a numeric column.
    centres: Array  # A missing number goes here.
    scales: Array
    variances: Array  # After scaling.

    @classmethod
    def learn(cls, data: Dataset, standardise: bool | None = True) -> Self:
        """Fit it. `standardise=None` scales all but a text's terms, where rare words would dominate."""
        columns, levels = dimensions(data)
        is_scaled = columns < data.schema.n_plain if standardise is None else standardise
        if data.is_sparse:
            values = _clipped(one_hot(data.values, columns, levels), HUGE)
            n_known = data.n_rows - by_column(values, np.isnan(values.data))
            means = filled(values, np.zeros(len(columns))).sum(axis=0) / np.maximum(n_known, 1)
            values = filled(values, means)
            # Centring a mostly empty column would fill it in, and distances do not depend on it.
            centres = means * (np.diff(values.indptr) > data.n_rows / 2)
            squares = shifted(values, centres).power(2).sum(axis=0) / data.n_rows
            variances = np.maximum(squares - (means - centres) ** 2, 0)
        else:
            spread = _clipped(one_hot(data.values, columns, levels), HUGE)
            is_missing = np.isnan(spread)
            spread[is_missing] = 0
            centres = spread.sum(axis=0) / np.maximum(data.n_rows - is_missing.sum(axis=0), 1)
            spread -= centres
            spread[is_missing] = 0
            variances = np.square(spread, out=spread).mean(axis=0)
        varies = np.sqrt(variances) > 1e-13 * np.abs(centres)
        scales = varies / np.sqrt(np.where(varies & np.isnan(levels) & is_scaled, variances, 1))
        return cls(columns, levels, centres, scales, variances * scales**2)

    def encode(self, values: Matrix) -> Matrix:
        """Points in float32, sparse if the values are."""
        if not isinstance(values, np.ndarray):
            points = filled(_clipped(one_hot(values, self.columns, self.levels), HUGE), self.centres)
            points = shifted(points, self.centres).multiply(self.scales).tocsc()
        else:
            points = _clipped(one_hot(values, self.columns, self.levels), HUGE)
            points -= self.centres
            points[np.isnan(points)] = 0
            points *= self.scales
        return _clipped(points, 1e15).astype(np.float32)  # A square must fit too.

    def dimensions_of(self, columns: Array) -> Array:
        return np.flatnonzero(np.isin(self.columns, columns, kind="table"))


def dimensions(data: Dataset, most_levels: int = MOST_LEVELS) -> tuple[Array, Array]:
    """The column and the level of each dimension."""
    counts, common = np.ones(data.n_features, np.intp), []
    for column in np.flatnonzero(data.schema.is_categorical).tolist():
        cells = data.column(column)
        rows = np.bincount(cells[cells >= 0].astype(np.intp), minlength=1)
        common.append(np.argsort(-rows, kind="stable")[: np.clip(np.count_nonzero(rows), 1, most_levels)])
        counts[column] = len(common[-1])
    columns = np.repeat(np.arange(data.n_features), counts)
    levels = np.full(len(columns), np.nan)
    levels[data.schema.is_categorical[columns]] = np.concatenate([[], *common])
    return columns, levels


def one_hot(values: Matrix, columns: Array, levels: Array) -> Matrix:
    """A copy with a column for each dimension, in which a level is 1 or 0."""
    spread, is_level = values.T[columns].T, ~np.isnan(levels)
    if isinstance(spread, np.ndarray):
        spread[:, is_level] = spread[:, is_level] == levels[is_level]
    elif is_level.any():
        spread = shifted(spread, -2.0 * is_level)  # So that level 0 is stored too.
        wanted = (levels + 2).repeat(np.diff(spread.indptr))
        spread.data = np.where(np.isnan(wanted), spread.data, spread.data == wanted)
        spread.eliminate_zeros()
    return spread


def by_column(values: Matrix, flags: Array) -> Array:
    """Count the flagged cells among each CSC column's stored ones."""
    counts, is_filled = np.zeros(values.shape[1], np.intp), np.diff(values.indptr) > 0
    counts[is_filled] = np.add.reduceat(flags, values.indptr[:-1][is_filled], dtype=np.intp)
    return counts


def filled(values: Matrix, fills: Array) -> Matrix:
    """A sparse array with each column's fill in place of its missing values."""
    if not (is_missing := np.isnan(values.data)).any():
        return values
    values = values.tocsc()
    cells = np.where(is_missing, fills.repeat(np.diff(values.indptr)), values.data)
    return type(values)((cells, values.indices, values.indptr), values.shape)


def by_range(points: Matrix) -> Matrix:
    """Each dimension scaled to a range of 1. Standardised, a rare word would outweigh all the others."""
    if isinstance(points, np.ndarray):
        spans = np.ptp(points, axis=0)
        return np.ascontiguousarray(points / np.where(spans > 0, spans, 1))
    spans = (points.max(axis=0) - points.min(axis=0)).toarray().ravel()
    return points.multiply(1 / np.where(spans > 0, spans, 1)).tocsr()


def squared_norms(points: Matrix) -> Array:
    if isinstance(points, np.ndarray):
        return np.einsum("ij,ij->i", points, points)
    return points.power(2).sum(axis=1)


def stacked(blocks: list[list[Matrix]]) -> Matrix:
    """As `np.block`, and sparse if any block is."""
    if all(isinstance(block, np.ndarray) for row in blocks for block in row):
        return np.block(blocks)
    from scipy.sparse import block_array, csr_array  # Slow to import, and dense data never needs it.

    return block_array([[csr_array(block) for block in row] for row in blocks], format="csr")


def _clipped(values: Matrix, limit: float) -> Matrix:
    """The values clipped to ±limit. A dense array is changed in place."""
    if isinstance(values, np.ndarray):
        return values.clip(-limit, limit, out=values)
    return type(values)((values.data.clip(-limit, limit), values.indices, values.indptr), values.shape)


def shifted(values: Matrix, centres: Array) -> Matrix:
    from scipy.sparse import csc_array

    if not centres.any():
        return values
    return values - csc_array(np.ones((values.shape[0], 1))) @ csc_array(centres[np.newaxis])

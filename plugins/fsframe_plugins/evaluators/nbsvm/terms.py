"""Turn columns into terms that a row either has or lacks. A zero or a missing value is never a term."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from fsframe import Array, Matrix, Schema, Workers, column_blocks
from fsframe_plugins._shared.preprocessing import by_column, filled, shifted
from fsframe_plugins._shared.simd import LANES
from fsframe_plugins.evaluators.nbsvm.bags import Bags, Rules, fill_bags

ZERO_SHARE = 0.1  # A column with so many zeros counts something, and is cut at 0.
ENOUGH_ROWS = 100_000
BLOCK_CELLS = 2**19


class Terms(NamedTuple):
    """A numeric column's first term is "above the cut", and any second one "not". Each level is a term."""

    cuts: Array  # By fold and then column. NaN for a categorical one.
    widths: Array  # Each column's number of terms.

    @classmethod
    def learn(cls, cells: Matrix, schema: Schema, trains: Sequence[Array], workers: Workers) -> Self:
        cuts = np.array(list(workers.map(partial(_cuts, cells), trains)))
        is_dense = isinstance(cells, np.ndarray)
        has_negatives = np.fmin.reduce(cells) < 0 if is_dense else by_column(cells, cells.data < 0) > 0
        widths = 1 + (cuts.any(axis=0) | has_negatives)
        for column in np.flatnonzero(schema.is_categorical):
            cuts[:, column], widths[column] = np.nan, max(1, len(schema.categories[schema.names[column]]))
        return cls(cuts, widths)

    @property
    def firsts(self) -> Array:
        return np.cumsum(self.widths) - self.widths

    def rules(self, folds: Array) -> Rules:
        """The rules that turn values into terms, given each lane's fold."""
        own, by_lane = self.cuts[np.unique(folds)], self.cuts.T.take(np.resize(folds, LANES), axis=1)
        return Rules(by_lane, own.min(axis=0), own.max(axis=0), self.firsts, self.widths)

    def bags_by_block(self, cells: Matrix, folds: Array) -> Iterator[tuple[slice, Bags]]:
        """Yield the terms of a few rows at a time, so that a large table is never held twice."""
        rows, rules = by_rows(cells), self.rules(folds)
        step = 1 + BLOCK_CELLS * rows.shape[0] // max(rows.size, 1)
        for start in range(0, max(rows.shape[0], 1), step):
            yield (span := slice(start, start + step)), fill_bags(rows[span], rules)


def as_cells(values: Matrix, is_categorical: Array) -> Matrix:
    """Sparse values as a CSC array of the cells that are terms, with levels from 1. Dense ones unchanged."""
    if isinstance(values, np.ndarray):
        return values
    cells = values.tocsc()
    if is_categorical.any() or np.isnan(cells.data).any():
        cells = filled(shifted(cells, -1.0 * is_categorical), np.zeros(len(is_categorical))).copy()
        cells.eliminate_zeros()
    return cells


def by_rows(cells: Matrix) -> Matrix:
    return cells if isinstance(cells, np.ndarray) else cells.tocsr()


def sample_of(n_rows: int, most: int = ENOUGH_ROWS) -> Array | slice:
    """Rising row numbers, or a slice of them all."""
    if n_rows <= most:
        return slice(None)
    return np.sort(np.random.default_rng(0).choice(n_rows, most, replace=False))


def _cuts(cells: Matrix, train: Array) -> Array:
    cuts, rows = np.zeros(cells.shape[1]), np.sort(train)[sample_of(len(train))]
    least, full = (1 - ZERO_SHARE) * len(rows), np.arange(len(cuts))
    if not isinstance(cells, np.ndarray):
        full = full[np.diff(cells.indptr) > least]
    for columns, values in column_blocks(cells, rows, full):
        values[values == 0] = np.nan
        is_full = np.count_nonzero(~np.isnan(values), axis=1) > least
        cuts[columns[is_full]] = _middles(values[is_full])
    return cuts


def _middles(values: Array) -> Array:
    """Each row's median, without its NaNs. Values that equal it go to the side that has fewer."""
    halves = np.count_nonzero(~np.isnan(values), axis=1, keepdims=True) // 2
    medians = np.take_along_axis(np.sort(values, axis=1), halves, 1)
    goes_up = (values > medians).sum(axis=1, keepdims=True) < (values < medians).sum(axis=1, keepdims=True)
    return np.where(goes_up, np.nextafter(medians, -np.inf), medians).ravel()

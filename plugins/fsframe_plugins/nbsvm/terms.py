"""Turn columns into terms that a row either has or lacks. A zero or a missing value is never a term."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from fsframe import Array, Matrix, Schema
from fsframe_plugins.compiling import kernel
from fsframe_plugins.encoding import by_column, filled, shifted
from fsframe_plugins.lanes import LANES

ZERO_SHARE = 0.1  # A column with so many zeros counts something, and is cut at 0.
BLOCK_CELLS = 2**20
EVERY_LANE = 2**LANES - 1


class Bags(NamedTuple):
    """The terms of each row, for up to eight models. They differ where a value lies between their cuts."""

    starts: Array
    terms: Array
    lanes: Array  # A bit for each model in which the row has the term.

    def as_matrix(self, lane: int, values: Array) -> Matrix:
        """A CSR array in which each of a row's terms has its value."""
        from scipy.sparse import csr_array  # Slow to import, and every command loads this file.

        cells = values[self.terms] * (self.lanes >> lane & 1)
        parts = cells, self.terms.astype(np.int64), self.starts.astype(np.int64)
        return csr_array(parts, shape=(len(self.starts) - 1, len(values)))


class Terms(NamedTuple):
    """A numeric column's first term is "above the cut", and any second one "not". Each level is a term."""

    cuts: Array  # By fold and then column. NaN for a categorical one.
    widths: Array  # Each column's number of terms.

    @classmethod
    def learn(cls, cells: Matrix, schema: Schema, trains: Sequence[Array]) -> Self:
        cuts = np.array([_cuts(cells, train) for train in trains])
        widths = 1 + (cuts.any(axis=0) | (by_column(cells, cells.data < 0) > 0))
        for column in np.flatnonzero(schema.is_categorical):
            cuts[:, column], widths[column] = np.nan, max(1, len(schema.categories[schema.names[column]]))
        return cls(cuts, widths)

    @property
    def firsts(self) -> Array:
        return np.cumsum(self.widths) - self.widths

    def bags(self, rows: Matrix, folds: Array) -> Bags:
        """From cells in CSR form, and each lane's fold."""
        cuts = self.cuts[np.resize(folds, LANES)]
        room = 2 * rows.nnz + 1
        bags = Bags(
            np.zeros(len(rows.indptr), np.uint64), np.empty(room, np.uint32), np.empty(room, np.uint8)
        )
        cells = rows.indptr, rows.indices, rows.data
        _fill(cells, cuts, cuts.min(axis=0), cuts.max(axis=0), self.firsts, self.widths, bags)
        return Bags(bags.starts, bags.terms[: bags.starts[-1]], bags.lanes[: bags.starts[-1]])


def as_cells(values: Matrix, is_categorical: Array) -> Matrix:
    """A CSC array of the cells that are terms. Levels count from 1."""
    from scipy.sparse import csc_array

    if not isinstance(values, np.ndarray):
        cells = csc_array(values)
        if is_categorical.any() or np.isnan(cells.data).any():
            cells = filled(shifted(cells, -1.0 * is_categorical), np.zeros(len(is_categorical))).copy()
            cells.eliminate_zeros()
        return cells
    raised = (values + is_categorical).T
    is_term = (raised != 0) & ~np.isnan(raised)
    starts = np.append(0, np.cumsum(is_term.sum(axis=1)))
    kind = np.int32 if starts[-1] < 2**31 else np.int64
    rows = np.broadcast_to(np.arange(len(values), dtype=kind), is_term.shape)[is_term]
    return csc_array((raised[is_term], rows, starts.astype(kind)), shape=values.shape)


def _cuts(cells: Matrix, train: Array) -> Array:
    cuts, rows, least = np.zeros(cells.shape[1]), np.sort(train), (1 - ZERO_SHARE) * len(train)
    full = np.flatnonzero(np.diff(cells.indptr) > least)
    for columns in filter(len, np.array_split(full, 1 + len(full) * cells.shape[0] // BLOCK_CELLS)):
        values = cells[:, columns].T.toarray().take(rows, axis=1)
        is_full = np.count_nonzero(values, axis=1) > least
        cuts[columns[is_full]] = _middles(np.where(values != 0, values, np.nan)[is_full])
    return cuts


def _middles(values: Array) -> Array:
    """Each row's median, without its NaNs. Values that equal it go to the side that has fewer."""
    halves = np.count_nonzero(~np.isnan(values), axis=1, keepdims=True) // 2
    medians = np.take_along_axis(np.sort(values, axis=1), halves, 1)
    goes_up = (values > medians).sum(axis=1, keepdims=True) < (values < medians).sum(axis=1, keepdims=True)
    return np.where(goes_up, np.nextafter(medians, -np.inf), medians).ravel()


@kernel
def _fill(
    cells: tuple[Array, Array, Array],
    cuts: Array,
    lowest: Array,
    highest: Array,
    firsts: Array,
    widths: Array,
    bags: Bags,
) -> None:
    starts, columns, values = cells
    size = np.uint64(0)
    for row in range(len(starts) - 1):
        for cell in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            column, value = np.uint64(columns[cell]), values[cell]
            offset, lanes = int(value <= lowest[column]), EVERY_LANE
            if np.isnan(lowest[column]):
                offset = int(value) - 1
            elif (lowest[column] < value) & (value <= highest[column]):
                for lane in range(LANES):
                    lanes ^= (value <= cuts[lane, column]) << lane
                bags.terms[size], bags.lanes[size] = firsts[column] + 1, lanes ^ EVERY_LANE
                size += np.uint64(1)
            bags.terms[size], bags.lanes[size] = firsts[column] + offset, lanes
            size += np.uint64((offset >= 0) & (offset < widths[column]))
        bags.starts[row + 1] = size

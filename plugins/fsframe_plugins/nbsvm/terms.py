"""Turn columns into terms that a row either has or lacks. A zero or a missing value is never a term."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from fsframe import Array, Matrix, Schema
from fsframe_plugins.compiling import kernel
from fsframe_plugins.encoding import by_column, filled, shifted
from fsframe_plugins.lanes import LANES

ZERO_SHARE = 0.1  # A column with so many zeros counts something, and is cut at 0.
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
    return csc_array((raised[is_term], is_term.nonzero()[1], starts), shape=values.shape)


def _cuts(cells: Matrix, train: Array) -> Array:
    is_trained = np.isin(np.arange(cells.shape[0]), train)[cells.indices]
    cuts = np.zeros(cells.shape[1])
    for column in np.flatnonzero(by_column(cells, is_trained) > (1 - ZERO_SHARE) * len(train)):
        stored = slice(*cells.indptr[column : column + 2])
        cuts[column] = _middle(cells.data[stored][is_trained[stored]])
    return cuts


def _middle(values: Array) -> float:
    """The median. Values that equal it go to the side that has fewer."""
    median = np.partition(values, len(values) // 2)[len(values) // 2]
    goes_up = np.count_nonzero(values > median) < np.count_nonzero(values < median)
    return float(np.nextafter(median, -np.inf) if goes_up else median)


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

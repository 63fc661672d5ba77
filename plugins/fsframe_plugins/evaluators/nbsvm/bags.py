"""The terms of each row, laid out for the compiled loops, and the loops that find and count them."""

from typing import Any, NamedTuple

import numpy as np

from fsframe import Array, Matrix
from fsframe_plugins._shared.jit import inlined, kernel
from fsframe_plugins._shared.simd import LANES

EVERY_LANE = 2**LANES - 1

u64: Any = np.uint64  # An unsigned index spares numba its check for a negative one.


class Rules(NamedTuple):
    """By column, how a value becomes a term."""

    cuts: Array  # Then by lane.
    lowest: Array  # NaN for a categorical column.
    highest: Array
    firsts: Array
    widths: Array


class Bags(NamedTuple):
    """Each row's terms in CSR form, for up to eight models, which differ where a value is between cuts."""

    starts: Array
    terms: Array
    lanes: Array  # A bit for each model in which the row has the term.

    def as_matrix(self, lane: int, values: Array) -> Matrix:
        """A CSR array in which each of a row's terms has its value."""
        from scipy.sparse import csr_array  # Slow to import, and every command loads this file.

        cells = values[self.terms] * (self.lanes >> lane & 1)
        parts = cells, self.terms.astype(np.int64), self.starts.astype(np.int64)
        return csr_array(parts, shape=(len(self.starts) - 1, len(values)))


def fill_bags(rows: Matrix, rules: Rules) -> Bags:
    """Find each row's terms, from a dense array or from sparse cells in CSR form."""
    room = 2 * rows.size + 1  # Pages that no row reaches cost no memory.
    bags = Bags(np.zeros(rows.shape[0] + 1, np.uint64), np.empty(room, np.uint32), np.empty(room, np.uint8))
    if isinstance(rows, np.ndarray):
        _fill_dense(np.ascontiguousarray(rows), rules, bags)
    else:
        _fill_sparse(rows.indptr, rows.indices, rows.data, rules, bags)
    return Bags(bags.starts, bags.terms[: bags.starts[-1]], bags.lanes[: bags.starts[-1]])


@inlined
def _add(bags: Bags, size: Any, rules: Rules, column: Any, value: float) -> Any:
    """Append the term for one value. Returns the new number of terms."""
    lowest, first = rules.lowest[column], rules.firsts[column]
    offset, lanes = int(value <= lowest), EVERY_LANE
    if np.isnan(lowest):
        offset = int(value) - 1
    elif (lowest < value) & (value <= rules.highest[column]):
        for lane in range(LANES):
            lanes ^= (value <= rules.cuts[column, lane]) << lane
        bags.terms[size], bags.lanes[size] = first + 1, lanes ^ EVERY_LANE
        size += u64(1)
    bags.terms[size], bags.lanes[size] = first + offset, lanes
    return size + u64((offset >= 0) & (offset < rules.widths[column]))


@kernel
def _fill_sparse(starts: Array, columns: Array, values: Array, rules: Rules, bags: Bags) -> None:
    size = u64(0)
    for row in range(len(starts) - 1):
        for cell in range(u64(starts[row]), u64(starts[row + 1])):
            size = _add(bags, size, rules, u64(columns[cell]), values[cell])
        bags.starts[row + 1] = size


@kernel
def _fill_dense(values: Array, rules: Rules, bags: Bags) -> None:
    size = u64(0)
    for row in range(len(values)):
        for column in range(values.shape[1]):
            value = values[row, column] + np.isnan(rules.lowest[column])
            if abs(value) > 0:
                size = _add(bags, size, rules, u64(column), value)
        bags.starts[row + 1] = size


@kernel
def count_terms(bags: Bags, labels: Array, weights: Array, counts: Array) -> None:
    """Add weights by lane and row to counts by lane, class and term."""
    for lane in range(len(counts)):
        for row in range(len(labels)):
            weight, own = weights[lane, row], counts[lane, labels[row]]
            if weight:
                for cell in range(bags.starts[row], bags.starts[row + 1]):
                    own[bags.terms[cell]] += weight * (bags.lanes[cell] >> lane & 1)

"""Copy parts of a table, dense or sparse, and never the whole of it on the way."""

from collections.abc import Iterator

import numpy as np

from fsframe.arrays import Array, Matrix

BLOCK_CELLS = 2**18


def cells_at(values: Matrix, rows: Array | slice, columns: Array) -> Matrix:
    """Column-major or CSC, as the values are. A slice stands for all rows."""
    if isinstance(rows, slice):
        return values.T[columns].T
    if not isinstance(values, np.ndarray):
        return values[:, columns][rows]
    cells = np.empty((len(columns), len(rows)))
    start = 0
    for some, block in column_blocks(values, columns, rows):
        cells[start : (start := start + len(some))] = block
    return cells.T


def column_blocks(values: Matrix, columns: Array, rows: Array) -> Iterator[tuple[Array, Array]]:
    """A few of the columns at a time: their numbers, and a dense copy by column and then row."""
    width = max(1, BLOCK_CELLS // max(1, values.shape[0]))
    for start in range(0, len(columns), width):
        some = columns[start : start + width]
        is_unbroken = (np.diff(some) == 1).all()  # Then a view will do.
        block = values.T[slice(some[0], some[-1] + 1) if is_unbroken else some]
        yield some, (block if isinstance(block, np.ndarray) else block.toarray()).take(rows, axis=1)

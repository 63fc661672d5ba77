"""Copy parts of a table, dense or sparse, and never the whole of it on the way."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np

from fsframe.arrays import Array, Matrix

BLOCK_CELLS = 2**18

Choice: TypeAlias = Array | slice  # Numbers, a mask or a slice.


def cells_at(values: Matrix, rows: Choice, columns: Choice) -> Matrix:
    """Column-major or CSC, as the values are."""
    columns = np.arange(values.shape[1])[columns]
    if not isinstance(values, np.ndarray):
        return (
            values[:, columns]
            if isinstance(rows, slice) and rows == slice(None)
            else values[:, columns][rows]
        )
    if isinstance(rows, slice):
        return values[rows].T[columns].T
    rows = np.arange(len(values))[rows]
    cells, start = np.empty((len(columns), len(rows))), 0
    for some, block in column_blocks(values, rows, columns):
        cells[start : (start := start + len(some))] = block
    return cells.T


def column_blocks(values: Matrix, rows: Choice, columns: Choice) -> Iterator[tuple[Array, Array]]:
    """A few of the columns at a time: their numbers, and a dense copy by column and then row."""
    rows, columns = np.arange(values.shape[0])[rows], np.arange(values.shape[1])[columns]
    width = max(1, BLOCK_CELLS // max(1, values.shape[0]))
    for start in range(0, len(columns), width):
        some = columns[start : start + width]
        is_unbroken = (np.diff(some) == 1).all()  # Then a view will do.
        block = values.T[slice(some[0], some[-1] + 1) if is_unbroken else some]
        yield some, (block if isinstance(block, np.ndarray) else block.toarray()).take(rows, axis=1)

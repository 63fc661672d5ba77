"""SciPy's sparse matrices, in the one form that evaluators get them."""

from typing import Any

import numpy as np

from fsframe.arrays import Array, Matrix
from fsframe.errors import InputError

MOST_COLUMNS = 5_000_000
MOST_DENSE_CELLS = 50_000_000


def as_columns(values: Any, source: str, allows_missing: bool = False) -> Matrix:
    """A CSC array of floats that stores each cell at most once, and no zero."""
    from scipy.sparse import csc_array, safely_cast_index_arrays  # Slow, and dense data never needs it.

    if values.shape[1] > MOST_COLUMNS:
        raise InputError(f"{source} has {values.shape[1]:,} columns, and the limit is {MOST_COLUMNS:,}.")
    columns = csc_array(values, dtype=np.float64, copy=True)
    columns.sum_duplicates()
    columns.eliminate_zeros()
    columns.indices, columns.indptr = safely_cast_index_arrays(columns)  # scikit-learn's models need 32 bits.
    if (is_bad := np.isinf(columns.data) if allows_missing else ~np.isfinite(columns.data)).any():
        kinds = "infinity" if allows_missing else "NaN or infinity"
        raise InputError(
            f"{source} is sparse, so it cannot hold {kinds}, as row {columns.indices[is_bad][0] + 1} does."
        )
    return columns


def side_by_side(*blocks: Matrix) -> Matrix:
    from scipy.sparse import csc_array, hstack

    return as_columns(hstack(list(map(csc_array, blocks)), format="csc"), "the data", allows_missing=True)


def stacked(upper: Matrix, lower: Matrix) -> Matrix:
    """One table's rows and then another's, column-major or CSC."""
    if isinstance(upper, np.ndarray) and isinstance(lower, np.ndarray):
        return np.concatenate([upper.T, lower.T], axis=1).T
    from scipy.sparse import csc_array, vstack

    return vstack([csc_array(upper), csc_array(lower)], format="csc")


def as_dense(values: Matrix, reader: str) -> Array:
    """For a plugin that cannot read sparse data."""
    if isinstance(values, np.ndarray):
        return values
    if values.shape[0] * values.shape[1] > MOST_DENSE_CELLS:
        raise InputError(
            f"{reader} cannot read sparse data, and {values.shape[0]:,} rows by {values.shape[1]:,} columns "
            f"are over the {MOST_DENSE_CELLS:,} cells that can be made dense. Use one that can."
        )
    return values.toarray(order="F")

"""Sparse tables: SciPy's matrices and LIBSVM files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fsframe.arrays import Array, Matrix
from fsframe.data.io.compression import inner_suffix, unpacked, unreadable
from fsframe.errors import InputError, require_columns

SUFFIXES = (".libsvm", ".svm", ".svmlight")
TARGET = "label"
MOST_COLUMNS = 5_000_000
MOST_DENSE_CELLS = 50_000_000


def is_libsvm(path: Path) -> bool:
    return inner_suffix(path) in SUFFIXES


def read_libsvm(path: Path, needs_labels: bool = True) -> tuple[Matrix, pd.DataFrame]:
    """The values, with a column for every index from 0, and the labels."""
    from sklearn.datasets import load_svmlight_file  # Slow to import, and few files need it.

    with unpacked(path) as plain:
        try:
            with plain.open("rb") as file:
                values, labels = load_svmlight_file(file, zero_based=True, multilabel=not needs_labels)
        except OSError as error:
            raise unreadable(path, error) from error
        except (ValueError, OverflowError) as error:
            raise InputError(
                f"{path.name} must be UTF-8 text with no byte-order mark, in lines such as "
                f'"1 3:0.5 8:2": {str(error)[:200].rstrip(".")}.'
            ) from error
    if not values.nnz:
        raise InputError(f"{path.name} holds no values.")
    if not needs_labels:  # Only as a list of several may a label be left out.
        labels = [each[0] if len(each) == 1 else np.nan for each in labels]
    return values, pd.DataFrame({TARGET: labels}, index=range(1, len(labels) + 1))


def read_libsvm_columns(path: Path, names: Sequence[str]) -> tuple[Matrix, pd.DataFrame]:
    """The columns that those indices name, and the labels, which may be missing."""
    rows, labels = read_libsvm(path, needs_labels=False)
    require_columns(names, filter(str.isdecimal, names), path.name)
    indices = np.array(names, np.intp)
    rows.resize(len(labels), indices.max() + 1)  # A file ends at the last column that it happens to use.
    return as_columns(rows, path.name)[:, indices], labels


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

"""Matrices in a stored model, checked on the way back, since compiled code follows their indices."""

from collections.abc import Mapping

import numpy as np

from fsframe import Array, Matrix

PARTS = ("data", "indices", "indptr")


def matrix_arrays(name: str, matrix: Matrix) -> dict[str, Array]:
    if isinstance(matrix, np.ndarray):
        return {name: matrix}
    return {f"{name}_{part}": getattr(matrix.tocsr(), part) for part in PARTS}


def stored_matrix(name: str, arrays: Mapping[str, Array], n_columns: int) -> Matrix:
    if name in arrays:
        require_shape(arrays[name], len(arrays[name]), n_columns)
        return arrays[name].astype(np.float32)
    from scipy.sparse import csr_array  # Slow to import, and dense data never needs it.

    parts = tuple(arrays[f"{name}_{part}"] for part in PARTS)
    require_below(np.diff(parts[2]), len(parts[1]) + 1)  # SciPy's own check misses some that fall.
    matrix = csr_array(parts, shape=(len(parts[2]) - 1, n_columns), dtype=np.float32)
    matrix.check_format(full_check=True)
    return matrix


def require_shape(array: Array, *shape: int) -> None:
    if array.shape != shape or array.dtype.kind not in "biuf":
        raise ValueError("its arrays do not fit together")


def require_below(numbers: Array, limit: int) -> None:
    if numbers.dtype.kind not in "iu" or ((numbers < 0) | (numbers >= limit)).any():
        raise ValueError("its numbers point outside their arrays")

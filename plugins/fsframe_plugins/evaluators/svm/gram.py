"""Kernel values from matrix products, and a cache of the matrix's rows that all problems on it share."""

import numpy as np

from fsframe import Array, Matrix
from fsframe_plugins._shared.preprocessing import squared_norms, stacked
from fsframe_plugins.evaluators.svm.fast_exp2 import exp2_in_place
from fsframe_plugins.evaluators.svm.smo import Cache

LINEAR = 0.0  # In place of gamma.
WORKING_ROWS = 512
LARGEST_TERM = 4000  # Beyond this, float32 rounds an exponent by more than the solver's tolerance.
SMALL = 600  # So few rows are computed in one go.


class Kernel:
    """Computes the kernel between any of the `left` points and all of the `right` ones."""

    def __init__(self, left: Matrix, right: Matrix, gamma: float) -> None:
        self._is_linear = gamma == LINEAR
        if not self._is_linear:  # With two more dimensions, one product gives the whole exponent.
            gamma /= np.log(2)
            if gamma * squared_norms(left).max(initial=0) > LARGEST_TERM:
                left, right = left.astype(float), right.astype(float)
            left = stacked([[left * float(2 * gamma), _extra(left, gamma)]])
            right = stacked([[right, _extra(right, gamma)[:, ::-1]]])
        self._left = left if isinstance(left, np.ndarray) else left.tocsr()
        self._right = right.T if isinstance(right, np.ndarray) else right.T.tocsr()

    def fill(self, rows: Array | slice, out: Array) -> None:
        if isinstance(self._left, np.ndarray) and isinstance(self._right, np.ndarray):
            np.matmul(self._left[rows], self._right, out=out)
        else:
            products = self._left[rows] @ self._right
            out[:] = products if isinstance(products, np.ndarray) else products.toarray()
        if not self._is_linear:
            exp2_in_place(out.reshape(-1))


class Gram:
    """The kernel matrix. Its rows are computed when first needed, and a full cache is emptied."""

    def __init__(self, points: Matrix, gamma: float, most_bytes: float) -> None:
        self.n_rows = n = points.shape[0]
        self._kernel, self._used = Kernel(points, points, gamma), 0
        diagonal = squared_norms(points) if gamma == LINEAR else np.ones(n, np.float32)
        self.cache = Cache(np.empty((cached_rows(n, most_bytes), n), np.float32), np.full(n, -1), diagonal)
        if n <= min(SMALL, len(self.cache.values)):
            self.require(np.arange(n))

    def require(self, rows: Array) -> None:
        values, slots, diagonal = self.cache
        missing = rows[slots[rows] < 0]
        if self._used + len(missing) > len(values):
            missing, slots[:], self._used = rows, -1, 0
        start, self._used = self._used, self._used + len(missing)
        self._kernel.fill(missing, values[start : self._used])
        slots[missing] = np.arange(start, self._used)
        values[slots[missing], missing] = diagonal[missing]


def cached_rows(n_rows: int, most_bytes: float) -> int:
    return min(n_rows, max(WORKING_ROWS, int(most_bytes / (4 * n_rows))))


def _extra(points: Matrix, gamma: float) -> Array:
    return np.column_stack([-gamma * squared_norms(points), np.ones(points.shape[0])]).astype(points.dtype)

"""Each point's nearest others, without ever holding all the distances."""

import numpy as np
from sklearn.neighbors import NearestNeighbors

from fsframe import Array, Matrix
from fsframe_plugins._shared.jit import kernel
from fsframe_plugins._shared.preprocessing import squared_norms


def nearest_neighbours(points: Matrix, count: int) -> tuple[Array, Array]:
    """Distances and numbers, by point and then nearest first."""
    if isinstance(points, np.ndarray):
        return NearestNeighbors(n_neighbors=count).fit(points).kneighbors()
    n, rows, columns = points.shape[0], points.tocsr(), points.tocsc()
    squares, numbers = np.full((n, count), np.inf), np.zeros((n, count), np.intp)
    norms, scratch = squared_norms(rows).astype(float), np.empty(n)
    parts = [(each.indptr, each.indices.astype(np.uint32), each.data) for each in (rows, columns)]
    for first in range(0, n, 256):  # Between calls Python gets a turn, and with it Ctrl-C.
        _search(parts[0], parts[1], norms, first, scratch, squares[first : first + 256], numbers[first:])
    return np.sqrt(np.maximum(squares + norms[:, np.newaxis], 0)), numbers


@kernel
def _search(
    rows: tuple[Array, Array, Array],
    columns: tuple[Array, Array, Array],
    norms: Array,
    first: int,
    scratch: Array,
    squares: Array,
    numbers: Array,
) -> None:
    """Only points that share a column need a product. scikit-learn compares every pair, cell by cell."""
    for k in range(len(squares)):
        for other in range(len(norms)):
            scratch[other] = norms[other]
        for cell in range(rows[0][first + k], rows[0][first + k + 1]):
            column, twice = rows[1][cell], 2.0 * rows[2][cell]
            for shared in range(np.uint64(columns[0][column]), np.uint64(columns[0][column + 1])):
                scratch[columns[1][shared]] -= twice * columns[2][shared]
        scratch[first + k], furthest = np.inf, np.inf
        for other in range(len(norms)):
            if scratch[other] < furthest:
                at = squares.shape[1] - 1
                while at and squares[k, at - 1] > scratch[other]:
                    squares[k, at], numbers[k, at] = squares[k, at - 1], numbers[k, at - 1]
                    at -= 1
                squares[k, at], numbers[k, at] = scratch[other], other
                furthest = squares[k, -1]

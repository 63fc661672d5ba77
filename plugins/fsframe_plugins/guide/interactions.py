"""Find pairs of columns that tell something only together, which greedy trees meet only by luck."""

import math

import numpy as np

from fsframe import Array

MOST_PRODUCTS = 2e9  # Rows × columns². With more, the test would cost more than the trees.
MOST_PAIRS = 4
MARGIN = 1.0  # Standard errors above what the best of so many pairs of noise reaches.
PRODUCT_BINS = 16


def interacting_pairs(codes: Array, residuals: Array, n_columns: int) -> list[tuple[int, int]]:
    """The pairs of rows of `codes` whose product clearly follows the residuals, with no column twice.

    `n_columns` counts the columns that these were picked from, since all of those had a chance to look good.
    """
    width, n_rows = codes.shape
    if not 2 <= width <= n_rows or n_rows * width**2 > MOST_PRODUCTS:
        return []
    points = _centred(codes)
    weighted = points * residuals.astype(np.float32)
    variances = weighted**2 @ (points**2).T
    z = np.triu(np.abs(weighted @ points.T) / np.sqrt(variances + 1e-12), 1)
    needed = math.sqrt(2 * math.log(n_columns**2 / 2)) + MARGIN
    pairs: list[tuple[int, int]] = []
    while len(pairs) < MOST_PAIRS and z.max() > needed:
        first, second = divmod(int(z.argmax()), width)
        pairs.append((first, second))
        z[[first, second]] = z[:, [first, second]] = 0
    return pairs


def product_codes(pair: Array) -> Array:
    """The bins of the product of two centred columns, in which one cut can use both."""
    product = _centred(pair).prod(axis=0)
    edges = np.unique(np.quantile(product, np.arange(1, PRODUCT_BINS) / PRODUCT_BINS))
    return np.searchsorted(edges, product).astype(np.uint8)


def _centred(codes: Array) -> Array:
    return codes - codes.mean(axis=1, keepdims=True, dtype=np.float32)

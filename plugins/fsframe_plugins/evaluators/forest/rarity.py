"""List the unusual rows of columns such as words and flags. A large node then counts only those."""

import numpy as np

from fsframe import Array
from fsframe_plugins.evaluators.forest.layout import Rare

RARE_SHARE = 1 / 16  # Of the rows.
LEAST_COLUMNS = 0.5  # Of all. With fewer, keeping track of each row's node would not pay.
GLANCES = 5
BLOCK_CELLS = 2**20


def find_rare(codes: Array) -> Rare | None:
    n_columns, n_rows = codes.shape
    glances = codes[:, np.linspace(0, n_rows - 1, GLANCES).astype(int)]
    usual = np.sort(glances, axis=1)[:, GLANCES // 2]
    counts, listed, width = np.empty(n_columns, np.intp), [], 1 + BLOCK_CELLS // n_rows
    for start in range(0, n_columns, width):
        span = slice(start, start + width)
        is_unusual = codes[span] != usual[span, np.newaxis]
        counts[span] = np.bitwise_count(np.packbits(is_unusual, axis=1)).sum(axis=1)
        listed.append(np.flatnonzero(is_unusual[counts[span] <= RARE_SHARE * n_rows]) % n_rows)
    is_rare = counts <= RARE_SHARE * n_rows
    if is_rare.mean() < LEAST_COLUMNS:
        return None
    starts = np.append(0, np.cumsum(counts * is_rare))
    return Rare(
        np.where(is_rare, usual.astype(np.int8), -1), starts, np.concatenate(listed).astype(np.uint32)
    )

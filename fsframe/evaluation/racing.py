"""Score a subset a few folds at a time, and abandon it once it is behind its thresholds."""

import math
import zlib
from typing import NamedTuple

import numpy as np

from fsframe.arrays import Array

CHECKED_SHARES = (0.2, 0.4, 0.6)  # Of the folds.


class Entrant(NamedTuple):
    columns: Array
    start: int  # Its first fold.
    thresholds: tuple[float, ...]  # The score to reach at each check.


class RaceResult(NamedTuple):
    score: float
    is_partial: bool


def first_fold(columns: Array, n_columns: int, n_folds: int) -> int:
    """The fold that a subset is scored on first. It varies, or a search would come to overfit one fold."""
    mask = np.zeros(n_columns, bool)
    mask[columns] = True
    return zlib.crc32(np.packbits(mask).tobytes()) % n_folds


def fold_order(n_folds: int, start: int) -> list[int]:
    return [*range(start, n_folds), *range(start)]


def checkpoints(n_folds: int, start: int) -> list[tuple[int, ...]]:
    """The folds that have been predicted by each checkpoint of a race."""
    counts = sorted({math.ceil(share * n_folds) for share in CHECKED_SHARES} - {n_folds})
    return [tuple(sorted(fold_order(n_folds, start)[:count])) for count in counts]

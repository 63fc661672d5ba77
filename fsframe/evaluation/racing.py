"""Score a subset a few folds at a time, and abandon it once it is behind its thresholds."""

import math
import zlib
from typing import NamedTuple

import numpy as np

from fsframe.arrays import Array
from fsframe.data.dataset import Dataset
from fsframe.evaluation.folds import Fold, is_varied

CHECKED_SHARES = (0.2, 0.4, 0.6)  # Of the folds.
SEARCH_ROWS, SEARCH_CLASS_ROWS = 30_000, 1500  # Of tall data, and of its second largest class.
TEST_FACTOR = 2


class Entrant(NamedTuple):
    columns: Array
    start: int  # Its first fold.
    thresholds: tuple[float, ...]  # The score to reach at each check.


class RaceResult(NamedTuple):
    score: float
    is_partial: bool


def thinned(data: Dataset, folds: list[Fold], seed: int) -> list[Fold]:
    """The folds of tall data, on a random sample of its rows. A rare class keeps enough of its own."""
    share = max(SEARCH_ROWS / data.n_rows, SEARCH_CLASS_ROWS / data.minority_rows)
    if share > 0.5:
        return folds
    draws = np.random.default_rng([seed, 4]).random(data.n_rows)
    # Predicting a row is cheaper than training on it. Most words are rare, and need every training row.
    shares = 1.0 if data.is_sparse else share, min(1.0, TEST_FACTOR * share)
    smaller = [
        Fold(*(rows[draws[rows] < own] for rows, own in zip(fold, shares, strict=True))) for fold in folds
    ]
    return smaller if all(is_varied(data, rows) for fold in smaller for rows in fold) else folds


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

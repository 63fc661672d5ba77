"""Score a subset a few folds at a time, and abandon it once it is behind its bars."""

import math
from typing import NamedTuple

from fsframe.arrays import Array

CHECKED_SHARES = (0.2, 0.4, 0.6)  # Of the folds.


class Runner(NamedTuple):
    columns: Array
    start: int  # Its first fold. These differ, or a search would come to fit one fold above the rest.
    bars: tuple[float, ...]  # The score to reach at each check.


class Finish(NamedTuple):
    score: float
    is_partial: bool


def checks(n_folds: int, start: int) -> list[tuple[int, ...]]:
    """The folds that have been predicted by each check, in order."""
    counts = sorted({math.ceil(share * n_folds) for share in CHECKED_SHARES} - {n_folds})
    return [tuple(sorted((start + step) % n_folds for step in range(count))) for count in counts]

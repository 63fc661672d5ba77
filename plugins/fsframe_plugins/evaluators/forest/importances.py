"""Importances that do not favour a column for having many values.

Deep in a tree, noise with many cuts wins small gains that a useful yes-or-no column cannot.
"""

import numpy as np

from fsframe import Array

CREDIT = 0.7  # Not all, since some of those small gains are real.
GRADE_CUTS = (1, 2, 4, 16)  # The fewest cuts in each grade. Constant columns come below the first.


def grade_columns(cuts: Array) -> Array:
    return np.searchsorted(GRADE_CUTS, np.isfinite(cuts).sum(axis=1), side="right")


def debiased_importances(gains: Array, small_gains: Array, grades: Array) -> Array:
    """Each column's gain, raised by the small gains that its grade misses. Within a grade, order is kept."""
    if (grades == grades[0]).all():
        return gains
    typical = np.bincount(grades, small_gains) / np.maximum(np.bincount(grades), 1)
    return gains + CREDIT * (typical.max() - typical[grades]) * (grades > 0)

"""Order a categorical column's levels by their classes, so that trees can cut it like a number."""

import numpy as np

from fsframe import Array

FEW_LEVELS = 16
CROSS_FITS = 5
PRIOR_ROWS = 5  # Pulls rare levels towards the middle.


def learn_order(levels: Array, labels: Array, weights: Array) -> tuple[Array, Array]:
    """A number for each level, and one for each training row. Missing rows stay NaN.

    The number is the level's mean position on the main axis of the class shares (Coppersmith, Hong
    and Hosking 1999). With two classes, that orders the levels by their positive rate, and with a
    regression target, by its mean.
    """
    known = ~np.isnan(levels)
    row_values = levels.copy()
    if not known.any():
        return np.zeros(0), row_values
    levels, labels, weights = levels[known].astype(np.intp), labels[known], weights[known]
    n_levels = levels.max() + 1
    if labels.dtype.kind == "f":
        weights, places = weights / weights.mean(), labels / (labels.std() or 1)
    else:
        weights = weights / np.bincount(labels, weights)[labels]  # Classes count equally, as in a part.
        weights /= weights.mean()
        places = _main_axis(levels, labels, weights)[labels]
    positions, is_met = places - np.average(places, weights=weights), np.bincount(levels) > 0

    def level_means(rows: Array | slice) -> Array:
        sums = np.bincount(levels[rows], (weights * positions)[rows], n_levels)
        return sums / (np.bincount(levels[rows], weights[rows], n_levels) + PRIOR_ROWS)

    # Levels with the same classes may still differ in how they act with other columns.
    order = level_means(slice(None)) + np.arange(n_levels) * 1e-12 * is_met
    values = order[levels]
    if is_met.sum() > FEW_LEVELS:
        # Among many levels a row would meet its own label, and an identifier would look perfect.
        turns = np.arange(len(levels)) % CROSS_FITS
        for turn in range(CROSS_FITS):
            values[turns == turn] = level_means(turns != turn)[levels[turns == turn]]
    row_values[known] = values
    return order, row_values


def _main_axis(levels: Array, labels: Array, weights: Array) -> Array:
    n_levels, n_classes = levels.max() + 1, labels.max() + 1
    table = np.bincount(levels * n_classes + labels, weights, n_levels * n_classes).reshape(n_levels, -1)
    mass = table.sum(axis=1, keepdims=True)
    excess = (table - mass * table.sum(axis=0) / mass.sum()) / np.sqrt(mass + PRIOR_ROWS)
    return np.linalg.eigh(excess.T @ excess)[1][:, -1]


def apply_order(order: Array, levels: Array) -> Array:
    """The number of each row's level. A level that training never met stands in the middle."""
    index = np.where((levels >= 0) & (levels < len(order)), levels, len(order)).astype(np.intp)
    return np.where(np.isnan(levels), np.nan, np.append(order, 0.0)[index])

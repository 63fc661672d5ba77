"""What models with margins share: a problem for each class, probabilities, and linear importances."""

import numpy as np

from fsframe import Array


def positive_classes(n_classes: int) -> range:
    """Each stands against the rest in one problem. Two classes need only one."""
    return range(n_classes == 2, n_classes)


def as_probabilities(margins: Array) -> Array:
    """From margins by row and problem. They keep their order however large, but are not calibrated."""
    size = np.abs(margins) + np.hypot(margins, 1)
    odds = np.where(margins > 0, size, 1 / size) ** 2
    if margins.shape[1] == 1:
        odds = np.column_stack([np.ones(len(odds)), odds])
    return odds / odds.sum(axis=1, keepdims=True)


def linear_importances(weights: Array, columns: Array, variances: Array) -> Array:
    """How far each column moves the margins, from weights by problem and then dimension."""
    return np.sqrt(
        np.bincount(np.unique(columns, return_inverse=True)[1], (weights**2).sum(axis=0) * variances)
    )

"""What models with margins share: a problem for each class, probabilities, and linear importances."""

import numpy as np

from fsframe import Array


def positive_classes(n_classes: int) -> range:
    """The positive class of each one-against-the-rest problem. Two classes need only one problem."""
    return range(1, 2) if n_classes == 2 else range(n_classes)


def as_probabilities(margins: Array) -> Array:
    """Uncalibrated probabilities from margins by row and problem. Even large margins keep their order."""
    size = np.abs(margins) + np.hypot(margins, 1)
    odds = np.where(margins > 0, size, 1 / size) ** 2
    if margins.shape[1] == 1:
        odds = np.column_stack([np.ones(len(odds)), odds])
    return odds / odds.sum(axis=1, keepdims=True)


def linear_importances(weights: Array, columns: Array, variances: Array) -> Array:
    """How far each column moves the margins, from weights by problem and then dimension."""
    owners = np.unique(columns, return_inverse=True)[1]
    return np.sqrt(np.bincount(owners, (weights**2).sum(axis=0) * variances))

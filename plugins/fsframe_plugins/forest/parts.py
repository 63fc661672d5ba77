"""Undersampling: cut the rows into balanced parts that leave no row unused."""

import numpy as np

from fsframe import Array


def balanced_parts(labels: Array) -> list[Array]:
    """The row numbers in each part. The rows must come in random order within each class.

    With two classes this is the published rule: k = round(majority / minority) parts, each with
    the whole minority. With more, the median class sets the size, so that one tiny class cannot
    starve the rest. Larger classes are cut into pieces that the parts take in turn.
    """
    classes = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    sizes = np.sort([len(rows) for rows in classes])
    # The geometric mean is the smaller only where a rare class stands beside several large ones.
    size = max(sizes[0], min(sizes[(len(sizes) - 1) // 2], np.exp(np.log(sizes).mean())))
    pieces = [np.array_split(rows, max(1, int(len(rows) / size + 0.5))) for rows in classes]
    n_parts = max(map(len, pieces))
    return [np.concatenate([own[part % len(own)] for own in pieces]) for part in range(n_parts)]

"""Undersampling: cut the rows into balanced parts that leave no row unused."""

import numpy as np

from fsframe import Array


def balanced_parts(labels: Array) -> list[Array]:
    """The row numbers in each part. The rows must come in random order within each class.

    The majority is cut into k = round(majority / minority) pieces, and each piece joins all other rows.
    Of several classes the second largest stands for the minority, so that a tiny one starves no other.
    """
    counts = np.bincount(labels)
    if np.count_nonzero(counts) < 2:
        return [np.arange(len(labels))]
    is_majority = labels == counts.argmax()
    n_parts = int(counts.max() / np.sort(counts)[-2] + 0.5)
    others = np.flatnonzero(~is_majority)
    return [np.concatenate([piece, others]) for piece in np.array_split(np.flatnonzero(is_majority), n_parts)]

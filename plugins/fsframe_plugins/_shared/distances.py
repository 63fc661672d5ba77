"""Choose the rows nearest a centre."""

import numpy as np

from fsframe import Array, Matrix
from fsframe_plugins._shared.preprocessing import squared_norms


def centre_of(points: Matrix) -> Array:
    return np.asarray(points.mean(axis=0)).ravel()


def squared_distances(points: Matrix, centre: Array) -> Array:
    """Each point's squared distance from the centre."""
    if isinstance(points, np.ndarray):
        return squared_norms(points - centre)
    return squared_norms(points) - 2 * (points @ centre) + centre @ centre


def distinct(points: Matrix) -> tuple[Array, Array]:
    """The first of each set of equal points, and every point's set, told apart by a random projection."""
    direction = np.random.default_rng(0).random(points.shape[1])
    # Unlike BLAS, einsum rounds every row alike.
    keys = np.einsum("ij,j->i", points, direction) if isinstance(points, np.ndarray) else points @ direction
    return np.unique(keys, return_index=True, return_inverse=True)[1:]


def nearest(points: Matrix, centre: Array, count: int) -> Array:
    return np.argsort(squared_distances(points, centre), kind="stable")[:count]


def nearest_by_cluster(clusters: Array, distances: Array, count: int) -> Array:
    """From each cluster, in proportion to its size, the points nearest its centre. Cluster -1 comes last."""
    order = np.lexsort((distances, clusters))
    _, firsts, sizes = np.unique(clusters[order], return_index=True, return_counts=True)
    turns = (np.arange(len(order)) - firsts.repeat(sizes) + 0.5) / sizes.repeat(sizes)
    return order[np.argsort(turns + (clusters[order] < 0), kind="stable")[:count]]

"""Choose the rows nearest a centre."""

import numpy as np

from fsframe import Array, Matrix
from fsframe_plugins.encoding import squared_norms


def centre_of(points: Matrix) -> Array:
    return np.asarray(points.mean(axis=0)).ravel()


def remoteness(points: Matrix, centre: Array) -> Array:
    """Each point's squared distance from the centre."""
    if isinstance(points, np.ndarray):
        return squared_norms(points - centre)
    return squared_norms(points) - 2 * (points @ centre) + centre @ centre


def nearest(points: Matrix, centre: Array, count: int) -> Array:
    return np.argsort(remoteness(points, centre), kind="stable")[:count]


def nearest_by_cluster(points: Matrix, clusters: Array, centres: Matrix, count: int) -> Array:
    """From each cluster, in proportion to its size, the points nearest its centre. Cluster -1 comes last."""
    turns = np.full(len(clusters), np.inf)
    for cluster in range(centres.shape[0]):
        members = np.flatnonzero(clusters == cluster)
        ranked = (
            members[nearest(points[members], centre_of(centres[[cluster]]), len(members))]
            if len(members)
            else members
        )
        turns[ranked] = (np.arange(len(members)) + 0.5) / max(len(members), 1)
    return np.argsort(turns, kind="stable")[:count]

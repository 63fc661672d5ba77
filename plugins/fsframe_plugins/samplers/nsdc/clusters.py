"""Clusters of points that reach each other through similar neighbours.

A point's reach is its mean distance to its neighbours, and so the inverse of its density. The link between
two points is as long as their distance, or as the reach of the less dense one if that is more.
"""

from typing import NamedTuple

import numpy as np

from fsframe import Array, Matrix
from fsframe_plugins._shared.distances import centre_of, distinct, remoteness
from fsframe_plugins.samplers.nsdc.linking import Groups, join
from fsframe_plugins.samplers.nsdc.neighbours import nearest_neighbours

ISOLATED_REACH = 2.0  # Times the mean of the neighbours' reaches.
LEAST_SIZE, LEAST_SHARE = 5, 0.04  # A smaller group is a fragment, and joins the cluster nearest it.
BORDER_DROP = np.e  # Clusters end where the density falls to this part of the usual.


class Clusters(NamedTuple):
    labels: Array  # From 0 for the cluster with the densest centre, and -1 for an isolated point.
    centres: Array  # The number of each cluster's densest point.
    unlikeness: Array  # The length of a link from each point to its centre.


def cluster(points: Matrix, n_neighbours: int, threshold: float | None) -> Clusters:
    """Without a threshold, each cluster gets its own from the similarities inside it."""
    firsts, copies = distinct(points)
    if len(firsts) == 1:
        return Clusters(np.zeros(len(copies), np.intp), firsts, np.zeros(len(copies)))
    points, sizes = points[firsts], np.bincount(copies)
    distances, neighbours = nearest_neighbours(points, min(n_neighbours, len(firsts) - 1))
    spacings = distances.mean(axis=1)
    is_linked = (spacings <= ISOLATED_REACH * spacings[neighbours].mean(axis=1)) | (sizes >= LEAST_SIZE)
    reaches = _reaches(distances, sizes, sizes[neighbours], n_neighbours)

    ends = np.column_stack([np.arange(len(firsts)).repeat(neighbours.shape[1]), neighbours.ravel()])
    lengths = np.maximum(distances.ravel(), reaches[ends].max(axis=1))
    is_used = is_linked[ends].all(axis=1)
    least_size = max(LEAST_SIZE, int(LEAST_SHARE * len(copies)))
    if threshold is not None:
        is_used &= threshold * (np.median(spacings) + lengths) <= np.median(spacings)
        least_size = len(copies)
    order = np.flatnonzero(is_used)[np.argsort(lengths[is_used], kind="stable")]
    groups = Groups(np.arange(len(firsts)), sizes.copy(), (sizes - 1) * reaches)
    join(groups, ends[order], lengths[order], least_size, BORDER_DROP ** (1 / _dimensions(distances)))

    by_density = np.flatnonzero(is_linked)[np.argsort(reaches[is_linked], kind="stable")]
    centres = by_density[np.sort(np.unique(groups.parents[by_density], return_index=True)[1])]
    numbers = np.full(len(firsts), -1)
    numbers[groups.parents[centres]] = np.arange(len(centres))
    labels, unlikeness = numbers[groups.parents], reaches.copy()
    by_cluster = np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels + 1))[:-1])
    for centre, members in zip(centres, by_cluster[1:], strict=True):
        if len(members) > 1:
            squares = remoteness(points[members], centre_of(points[[centre]]))
            unlikeness[members] = np.maximum(reaches[members], np.sqrt(squares.clip(0)))
    return Clusters(labels[copies], firsts[centres], unlikeness[copies])


def _reaches(distances: Array, own_sizes: Array, sizes: Array, n_neighbours: int) -> Array:
    """Each copy of a point counts as a neighbour."""
    nearer = own_sizes[:, np.newaxis] - 1 + np.cumsum(sizes, axis=1) - sizes
    counted = np.clip(n_neighbours - nearer, 0, sizes)
    return (counted * distances).sum(axis=1) / (own_sizes - 1 + counted.sum(axis=1))


def _dimensions(distances: Array) -> float:
    """Those that the points really fill (Levina and Bickel 2004). With more, density falls faster."""
    logs = np.log(np.maximum(distances, 1e-30))
    shrinkage = (logs[:, -1:] - logs).sum() / max(logs[:, 1:].size, 1)
    return max(2.0, 1 / max(shrinkage, 0.01))

"""Negative-selection density clustering (NSDC; Qiu, Shen, Wang and Wang).

A point's reach is its mean distance to its neighbours, and so the inverse of its density. The link between
two points is as long as their distance, or as the reach of the less dense one if that is more.
"""

from typing import NamedTuple

import numpy as np
from sklearn.neighbors import NearestNeighbors

from fsframe import Array, Matrix
from fsframe_plugins._shared.distances import centre_of, distinct, squared_distances
from fsframe_plugins._shared.jit import inlined, kernel
from fsframe_plugins._shared.preprocessing import squared_norms

ISOLATED_REACH = 2.0  # Times the mean of the neighbours' reaches.
LEAST_SIZE, LEAST_SHARE = 5, 0.04  # A smaller group is a fragment, and joins the cluster nearest it.
BORDER_DROP = np.e  # Clusters end where the density falls to this part of the usual.


class Clusters(NamedTuple):
    labels: Array  # From 0 for the cluster with the densest centre, and -1 for an isolated point.
    centres: Array  # The number of each cluster's densest point.
    centre_distances: Array  # The length of a link from each point to its centre.


def cluster(points: Matrix, n_neighbours: int, threshold: float | None) -> Clusters:
    """Cluster the points. Without a threshold, each cluster gets one from the similarities inside it."""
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
    labels, centre_distances = numbers[groups.parents], reaches.copy()
    by_cluster = np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels + 1))[:-1])
    for centre, members in zip(centres, by_cluster[1:], strict=True):
        if len(members) > 1:
            squares = squared_distances(points[members], centre_of(points[[centre]]))
            centre_distances[members] = np.maximum(reaches[members], np.sqrt(squares.clip(0)))
    return Clusters(labels[copies], firsts[centres], centre_distances[copies])


def _reaches(distances: Array, own_sizes: Array, sizes: Array, n_neighbours: int) -> Array:
    """Each point's mean distance to its neighbours, among which its own copies count."""
    nearer = own_sizes[:, np.newaxis] - 1 + np.cumsum(sizes, axis=1) - sizes
    counted = np.clip(n_neighbours - nearer, 0, sizes)
    return (counted * distances).sum(axis=1) / (own_sizes - 1 + counted.sum(axis=1))


def _dimensions(distances: Array) -> float:
    """The points' intrinsic dimension (Levina and Bickel 2004). With more, density falls faster."""
    logs = np.log(np.maximum(distances, 1e-30))
    shrinkage = (logs[:, -1:] - logs).sum() / max(logs[:, 1:].size, 1)
    return max(2.0, 1 / max(shrinkage, 0.01))


class Groups(NamedTuple):
    """A union-find forest over the points. The sizes and totals count only at the root of a group."""

    parents: Array
    sizes: Array
    totals: Array  # Of the lengths of the links that hold the group together.


@inlined
def _root(parents: Array, point: int) -> int:
    while parents[point] != point:
        parents[point] = parents[parents[point]]
        point = parents[point]
    return point


@kernel
def join(groups: Groups, ends: Array, lengths: Array, least_size: int, stretch: float) -> None:
    """Join groups along links. Two of `least_size` stay apart if theirs is over `stretch` times the mean."""
    parents, sizes, totals = groups
    for link in range(len(lengths)):
        one, other = _root(parents, ends[link, 0]), _root(parents, ends[link, 1])
        if one == other:
            continue
        if min(sizes[one], sizes[other]) >= least_size:
            usual = max(totals[one] / (sizes[one] - 1), totals[other] / (sizes[other] - 1))
            if lengths[link] > stretch * usual:
                continue
        parents[one] = other
        sizes[other] += sizes[one]
        totals[other] += totals[one] + lengths[link]
    for point in range(len(parents)):
        parents[point] = _root(parents, point)


def nearest_neighbours(points: Matrix, count: int) -> tuple[Array, Array]:
    """The distances and numbers of each point's nearest neighbours, nearest first."""
    if isinstance(points, np.ndarray):
        return NearestNeighbors(n_neighbors=count).fit(points).kneighbors()
    n, rows, columns = points.shape[0], points.tocsr(), points.tocsc()
    squares, numbers = np.full((n, count), np.inf), np.zeros((n, count), np.intp)
    norms, scratch = squared_norms(rows).astype(float), np.empty(n)
    parts = [(each.indptr, each.indices.astype(np.uint32), each.data) for each in (rows, columns)]
    for first in range(0, n, 256):  # Between calls Python gets a turn, and with it Ctrl-C.
        _search(parts[0], parts[1], norms, first, scratch, squares[first : first + 256], numbers[first:])
    return np.sqrt(np.maximum(squares + norms[:, np.newaxis], 0)), numbers


@kernel
def _search(
    rows: tuple[Array, Array, Array],
    columns: tuple[Array, Array, Array],
    norms: Array,
    first: int,
    scratch: Array,
    squares: Array,
    numbers: Array,
) -> None:
    """Find sparse points' neighbours. Unlike scikit-learn, it multiplies only those that share a column."""
    for k in range(len(squares)):
        for other in range(len(norms)):
            scratch[other] = norms[other]
        for cell in range(rows[0][first + k], rows[0][first + k + 1]):
            column, twice = rows[1][cell], 2.0 * rows[2][cell]
            for shared in range(np.uint64(columns[0][column]), np.uint64(columns[0][column + 1])):
                scratch[columns[1][shared]] -= twice * columns[2][shared]
        scratch[first + k], furthest = np.inf, np.inf
        for other in range(len(norms)):
            if scratch[other] < furthest:
                at = squares.shape[1] - 1
                while at and squares[k, at - 1] > scratch[other]:
                    squares[k, at], numbers[k, at] = squares[k, at - 1], numbers[k, at - 1]
                    at -= 1
                squares[k, at], numbers[k, at] = scratch[other], other
                furthest = squares[k, -1]

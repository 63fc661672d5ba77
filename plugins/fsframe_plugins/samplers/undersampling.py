"""The `random`, `centroid`, `kmeans` and `nsdc` samplers, which cut large classes down to size."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from fsframe import Array, Dataset, Matrix, param
from fsframe_plugins._shared.distances import centre_of, distinct, nearest, nearest_by_cluster
from fsframe_plugins._shared.preprocessing import Encoder, by_range

ENOUGH_ROWS = 20  # Cutting every class down to a smaller one would leave nothing to learn from.


def ratio_param(default: float) -> Any:
    return param(default, "The most rows kept of a class, for each minority row", minimum=1, tune=(1.0, 5.0))


class Undersampler(ABC):
    takes_sparse = True
    reads_columns = True
    ratio: float

    @abstractmethod
    def choose(self, points: Matrix, minority: Matrix, count: int, seed: int) -> Array:
        """The numbers of `count` of the points, which are those of one class."""

    def sample(self, data: Dataset, seed: int, evaluator: object = None) -> Array:
        sizes = data.class_counts
        minority = np.where(sizes >= min(ENOUGH_ROWS, data.minority_rows), sizes, np.inf).argmin()
        count = int(min(self.ratio * sizes[minority], data.n_rows))
        is_kept = (sizes <= count)[data.labels]
        points = np.empty((data.n_rows, 0))
        if self.reads_columns and not is_kept.all():
            points = by_range(Encoder.learn(data).encode(data.values))
        for label in np.flatnonzero(sizes > count):
            rows = np.flatnonzero(data.labels == label)
            is_kept[rows[self.choose(points[rows], points[data.labels == minority], count, seed)]] = True
        return np.flatnonzero(is_kept)


@dataclass
class RandomRows(Undersampler):
    """Keep majority rows at random."""

    reads_columns = False

    ratio: float = ratio_param(1.0)

    def choose(self, points: Matrix, minority: Matrix, count: int, seed: int) -> Array:
        return np.random.default_rng(seed).permutation(points.shape[0])[:count]


@dataclass
class Centroid(Undersampler):
    """Keep the majority rows nearest the minority's centre (Li and Tang)."""

    ratio: float = ratio_param(2.0)

    def choose(self, points: Matrix, minority: Matrix, count: int, seed: int) -> Array:
        return nearest(points, centre_of(minority), count)


@dataclass
class KMeansRows(Undersampler):
    """Cluster the majority by k-means, and keep the rows nearest each centre."""

    ratio: float = ratio_param(1.0)
    clusters: int = param(8, "Clusters in the majority", minimum=1, tune=(2, 100))

    def __post_init__(self) -> None:
        from sklearn.cluster import KMeans  # Slow to import, but needed before threads are limited.

        self._kmeans = KMeans

    def choose(self, points: Matrix, minority: Matrix, count: int, seed: int) -> Array:
        firsts, copies = distinct(points)
        model = self._kmeans(min(self.clusters, count, len(firsts)), n_init=1, random_state=seed % 2**32)
        distances = model.fit_transform(points[firsts], sample_weight=np.bincount(copies))[copies]
        return nearest_by_cluster(distances.argmin(axis=1), distances.min(axis=1), count)


@dataclass
class DensityRows(Undersampler):
    """Cluster the majority by density, and keep the rows most like each centre (NSDC-DS, Qiu and others)."""

    ratio: float = ratio_param(1.0)
    neighbours: int = param(
        10, "The rows that a density is measured over", minimum=2, maximum=200, tune=(5, 30)
    )
    threshold: float | None = param(
        None, "The similarity that links two clusters; auto adapts", minimum=0, maximum=1, tune=(0.0, 1.0)
    )

    def __post_init__(self) -> None:
        # Slow to import, but needed before threads are limited.
        self._cluster = import_module("fsframe_plugins.samplers.nsdc").cluster

    def choose(self, points: Matrix, minority: Matrix, count: int, seed: int) -> Array:
        clusters = self._cluster(points, self.neighbours, self.threshold)
        return nearest_by_cluster(clusters.labels, clusters.centre_distances, count)

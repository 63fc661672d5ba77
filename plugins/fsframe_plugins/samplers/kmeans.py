"""The `kmeans` sampler."""

from dataclasses import dataclass

import numpy as np

from fsframe import Array, Matrix, hookimpl, param
from fsframe_plugins._shared.distances import distinct, nearest_by_cluster
from fsframe_plugins.samplers.undersampling import Undersampler, ratio_param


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


@hookimpl
def fsframe_samplers() -> dict[str, type]:
    return {"kmeans": KMeansRows}

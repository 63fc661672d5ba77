"""The `nsdc` sampler."""

from dataclasses import dataclass
from importlib import import_module

from fsframe import Array, Matrix, hookimpl, param
from fsframe_plugins._shared.distances import nearest_by_cluster
from fsframe_plugins.samplers.undersampling import Undersampler, ratio_param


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
        self._cluster = import_module("fsframe_plugins.samplers.nsdc.clusters").cluster

    def choose(self, points: Matrix, minority: Matrix, count: int, seed: int) -> Array:
        clusters = self._cluster(points, self.neighbours, self.threshold)
        return nearest_by_cluster(clusters.labels, clusters.unlikeness, count)


@hookimpl
def fsframe_samplers() -> dict[str, type]:
    return {"nsdc": DensityRows}

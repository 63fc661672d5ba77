"""The `centroid` sampler."""

from dataclasses import dataclass

from fsframe import Array, Matrix, hookimpl
from fsframe_plugins._shared.distances import centre_of, nearest
from fsframe_plugins.samplers.undersampling import Undersampler, ratio_param


@dataclass
class Centroid(Undersampler):
    """Keep the majority rows nearest the minority's centre (Li and Tang)."""

    ratio: float = ratio_param(2.0)

    def choose(self, points: Matrix, minority: Matrix, count: int, seed: int) -> Array:
        return nearest(points, centre_of(minority), count)


@hookimpl
def fsframe_samplers() -> dict[str, type]:
    return {"centroid": Centroid}

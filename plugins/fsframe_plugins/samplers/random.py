"""The `random` sampler."""

from dataclasses import dataclass

import numpy as np

from fsframe import Array, Matrix, hookimpl
from fsframe_plugins.samplers.undersampling import Undersampler, ratio_param


@dataclass
class RandomRows(Undersampler):
    """Keep majority rows at random."""

    reads_columns = False

    ratio: float = ratio_param(1.0)

    def choose(self, points: Matrix, minority: Matrix, count: int, seed: int) -> Array:
        return np.random.default_rng(seed).permutation(points.shape[0])[:count]


@hookimpl
def fsframe_samplers() -> dict[str, type]:
    return {"random": RandomRows}

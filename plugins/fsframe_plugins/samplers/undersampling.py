"""What the undersamplers share: which classes are cut, and to how many rows."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from fsframe import Array, Dataset, Matrix, param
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

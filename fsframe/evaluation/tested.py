"""Rows that predictions are measured on, and how much of a score is owed to the luck of those rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fsframe.arrays import Array
from fsframe.data.dataset import Dataset
from fsframe.evaluation.metrics import METRICS, Weighted


@dataclass(frozen=True, eq=False)
class Tested:
    labels: Array
    weights: Array
    units: Array  # Numbers from 0. Rows of one unit are not independent: a group, or a row tested twice.

    @classmethod
    def of(cls, data: Dataset, rows: Array) -> Self:
        units = np.unique(rows if data.groups is None else data.groups[rows], return_inverse=True)[1]
        return cls(data.labels[rows], data.row_weights[rows], units)

    @property
    def units_by_class(self) -> Array:
        """How many independent units each class is worth, given their unequal weights (Kish)."""
        n_classes = self.labels.max() + 1
        cells, members = np.unique(self.units * n_classes + self.labels, return_inverse=True)
        mass, owners = np.bincount(members, self.weights / self.weights.max()), cells % n_classes
        return np.bincount(owners, mass) ** 2 / np.maximum(np.bincount(owners, mass**2), 1e-300)

    def measure(self, metric: str, probabilities: Array) -> Weighted:
        return METRICS[metric](self.labels, probabilities)

    def score(self, metric: str, probabilities: Array) -> float:
        return self.measure(metric, probabilities)(self.weights)

    def resample(self, measures: Sequence[Weighted], n_resamples: int, seed: int) -> Array:
        """Scores by resample and then measure, all measures on the same resamples.

        This is the Bayesian bootstrap: units get random weights, so a rare class never drops out.
        """
        rng, n_units = np.random.default_rng(seed), self.units.max() + 1
        draws = (self.weights * rng.standard_exponential(n_units)[self.units] for _ in range(n_resamples))
        return np.array([[measure(weights) for measure in measures] for weights in draws])

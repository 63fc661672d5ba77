"""Rows that predictions are measured on, and how much of a score is owed to the luck of those rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np

from fsframe.arrays import Array
from fsframe.data.dataset import Dataset

Weighted: TypeAlias = Callable[[Array], float]  # A score, as a function of the rows' weights.


@dataclass(frozen=True, eq=False)
class Tested:
    labels: Array
    weights: Array
    units: Array  # Numbers from 0. Rows of one unit are not independent: a group, or a row tested twice.
    classes: Array  # As `Dataset.class_values`: none for a quantity.

    @classmethod
    def of(cls, data: Dataset, rows: Array) -> Self:
        units = np.unique(rows if data.groups is None else data.groups[rows], return_inverse=True)[1]
        return cls(data.labels[rows], data.row_weights[rows], units, data.class_values)

    @property
    def perfect_outputs(self) -> Array:
        return np.eye(len(self.classes))[self.labels] if len(self.classes) else self.labels[:, np.newaxis]

    @property
    def n_scores(self) -> int:
        """The numbers that a metric reads, as a measure of its cost."""
        return len(self.labels) * max(1, len(self.classes) - 1)

    @property
    def units_by_class(self) -> Array:
        """How many independent units each class is worth, given their unequal weights (Kish).

        The rows of a quantity are one class.
        """
        labels = self.labels if len(self.classes) else np.zeros_like(self.units)
        n_classes = labels.max() + 1
        cells, members = np.unique(self.units * n_classes + labels, return_inverse=True)
        mass, owners = np.bincount(members, self.weights / self.weights.max()), cells % n_classes
        return np.bincount(owners, mass) ** 2 / np.maximum(np.bincount(owners, mass**2), 1e-300)

    def resample(self, measures: Sequence[Weighted], n_resamples: int, seed: int) -> Array:
        """Scores by resample and then measure, all measures on the same resamples."""
        return np.array([[measure(each) for measure in measures] for each in self.draws(n_resamples, seed)])

    def draws(self, n_resamples: int, seed: int) -> Iterator[Array]:
        """The Bayesian bootstrap: units get random weights, so a rare class never drops out."""
        rng, n_units = np.random.default_rng(seed), self.units.max() + 1
        return (self.weights * rng.standard_exponential(n_units)[self.units] for _ in range(n_resamples))

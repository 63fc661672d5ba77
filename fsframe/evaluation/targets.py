"""The true labels that predictions are scored against, and their bootstrap resamples."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np

from fsframe.arrays import Array
from fsframe.data.chi_squared import chi_squared
from fsframe.data.dataset import Dataset
from fsframe.errors import InputError

Weighted: TypeAlias = Callable[[Array], float]  # A score, as a function of the rows' weights.

UNEVEN_ERRORS = 3  # Standard errors by which the folds' targets must differ to count as uneven.


def require_one_target(y: Any) -> None:
    shape = y.shape if hasattr(y, "shape") else np.asarray(y, object).shape
    if len(shape) > 1 and shape[1] > 1:
        raise InputError(f"y holds {shape[1]:,} targets, but only one can be predicted. Give one at a time.")


def can_pool(data: Dataset, tests: Sequence[Array]) -> bool:
    """Whether a metric may read all these folds' rows at once.

    Each fold's model learns a base rate of its own. Where the folds' targets differ, a pooled metric would
    take that for skill, or for the lack of it. But a fold with only one class cannot be judged by itself.
    """
    n_varied = sum(len(rows) for rows in tests if len(rows) and np.ptp(data.labels[rows]))
    if len(tests) < 2 or not n_varied:
        return True
    if data.order is not None:
        return False
    counts = np.array([np.bincount(data.strata[rows], minlength=data.strata.max() + 1) for rows in tests])
    is_uneven = chi_squared(counts[np.newaxis])[0] > UNEVEN_ERRORS
    return not is_uneven or n_varied < counts.sum() / 2


@dataclass(frozen=True, eq=False)
class Targets:
    labels: Array
    weights: Array
    units: Array  # Numbers from 0. Rows of one unit are not independent: a group, or a row tested twice.
    classes: Array  # As `Dataset.class_values`: none for regression.
    folds: Array | None = None  # Each row's fold, where a metric must judge each fold by itself.
    time_blocks: Array | None = None  # Numbers from 0. Where rows are autocorrelated, these are resampled.
    widths: Array | None = None  # How many columns each row was predicted from, for a scorer that asks.

    @classmethod
    def of(cls, data: Dataset, rows: Array) -> Self:
        units = np.unique(rows if data.units is None else data.units[rows], return_inverse=True)[1]
        return cls(data.labels[rows], data.row_weights[rows], units, data.class_values)

    @classmethod
    def of_folds(cls, data: Dataset, tests: Sequence[Array], is_pooled: bool) -> Self:
        """The targets of these folds' test rows, one fold after another."""
        folds = None if is_pooled else np.arange(len(tests)).repeat(list(map(len, tests)))
        return replace(cls.of(data, np.concatenate(tests)), folds=folds)

    def take(self, rows: Array) -> "Targets":
        widths = None if self.widths is None else self.widths[rows]
        return Targets(self.labels[rows], self.weights[rows], self.units[rows], self.classes, widths=widths)

    @property
    def perfect_outputs(self) -> Array:
        return np.eye(len(self.classes))[self.labels] if len(self.classes) else self.labels[:, np.newaxis]

    @property
    def n_scores(self) -> int:
        """How many numbers a metric reads, as a measure of its cost."""
        return len(self.labels) * max(1, len(self.classes) - 1)

    @property
    def units_by_class(self) -> Array:
        """How many independent units each class is worth, given their unequal weights (Kish).

        In regression, all rows count as one class.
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
        """Row weights for the Bayesian bootstrap, in which a rare class never drops out."""
        units = self.units if self.time_blocks is None else self.time_blocks
        rng, n_units = np.random.default_rng(seed), units.max() + 1
        return (self.weights * rng.standard_exponential(n_units)[units] for _ in range(n_resamples))

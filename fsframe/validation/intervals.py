"""Confidence intervals from bootstrapped scores."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple, Self

import numpy as np

from fsframe.arrays import Array
from fsframe.evaluation.metrics import Metric, measured_classes
from fsframe.evaluation.targets import Targets

LEVEL = 0.95


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Intervals:
    """Makes confidence intervals for one metric on one set of rows."""

    hidden_variance: float  # What resampling cannot see.
    widening: float
    lowest: float
    highest: float
    n_blocks: int | None = None  # Of time, where those are resampled.

    @classmethod
    def for_metric(cls, metric: Metric, tested: Targets, shared_rows: bool) -> Self:
        """Intervals for these targets. With `shared_rows`, each row also trained the other rows' models."""
        best, unit = metric.scale(tested)
        # Errors are correlated across folds that share rows, which can double the variance.
        widening = math.sqrt(2) if shared_rows else 1.0
        n_blocks = None if tested.time_blocks is None else int(tested.time_blocks.max()) + 1
        # A scorer of the user's own may have no ceiling at all.
        highest = np.inf if metric.task is None else best
        return cls(_hidden_variance(metric, tested) * unit**2, widening, metric.lowest, highest, n_blocks)

    def of_difference(self, series: Array, level: float = LEVEL) -> Estimate:
        """The interval of a difference, from its value followed by its resamples."""
        value, tail = float(series[0]), (1 - level) / 2
        hidden = NormalDist().inv_cdf(tail) * math.sqrt(self.hidden_variance)
        resampled = (np.quantile(series[1:], [tail, 1 - tail]) - value) * self._few_blocks(tail)
        below, above = self.widening * np.hypot(resampled, hidden)
        return Estimate(value, float(value - below), float(value + above))

    def of_score(self, series: Array, level: float = LEVEL) -> Estimate:
        value, low, high = self.of_difference(series, level)
        return Estimate(min(value, self.highest), max(low, self.lowest), min(high, self.highest))

    def of_margin(self, value: float, margin: float) -> Estimate:
        """The interval around a value, from a half-width that was found without the bootstrap."""
        reach = math.hypot(margin, NormalDist().inv_cdf((1 - LEVEL) / 2) * math.sqrt(self.hidden_variance))
        return Estimate(value, max(value - reach, self.lowest), min(value + reach, self.highest))

    def _few_blocks(self, tail: float) -> float:
        """The factor that widens an interval when few blocks of time are resampled, from Student's t."""
        if self.n_blocks is None:
            return 1.0
        from scipy.special import stdtrit  # Slow to import.

        freedom = max(self.n_blocks - 1, 1)
        return stdtrit(freedom, tail) / NormalDist().inv_cdf(tail) * math.sqrt((freedom + 2) / freedom)


def _hidden_variance(metric: Metric, tested: Targets) -> float:
    """The variance that resampling misses, as for a class of one unit or a flawless result.

    Each class gets the spread of about two units predicted at random. On noise, n units give an AUC the
    variance 1 / 12n, and an R² about 1 / n.
    """
    if not len(tested.classes):
        return float(2 / tested.units_by_class[0] ** 2)
    shares = np.bincount(tested.labels, tested.weights) / tested.weights.sum()
    classes = np.arange(2) if len(shares) == 2 else measured_classes(tested.labels, len(shares))
    units, shares = tested.units_by_class[classes], shares[classes]
    if metric.name != "accuracy":  # Elsewhere a rare class counts as much as a common one.
        shares = np.ones(2) if len(shares) == 2 else np.maximum(shares, 1 / len(shares))
    return float((shares**2 / (12 * units) * 2 / np.maximum(units - 1, 2)).sum())

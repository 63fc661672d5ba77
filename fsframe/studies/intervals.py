"""Confidence intervals from bootstrapped scores."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from fsframe.arrays import Array

LEVEL = 0.95


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Intervals:
    n_units: int  # Independent rows or groups.
    shared_rows: bool  # Whether each tested row also trained the other rows' models.

    def of(self, series: Array, level: float = LEVEL) -> Estimate:
        """From a value followed by its resamples: percentiles, widened where the bootstrap is too sure."""
        value, tail, n = series[0], (1 - level) / 2, max(2, self.n_units)
        widening = stdtrit(n - 1, tail) / ndtri(tail) * math.sqrt((n + 1) / (n - 1))  # Few units.
        if self.shared_rows:
            widening *= math.sqrt(2)  # Errors are correlated across folds, which can double the variance.
        below, above = widening * (np.quantile(series[1:], [tail, 1 - tail]) - value)
        return Estimate(float(value), float(value + min(below, 0)), float(value + max(above, 0)))

    def of_score(self, series: Array, lowest: float, level: float = LEVEL) -> Estimate:
        value, low, high = self.of(series, level)
        if math.isclose(value, 1):
            # Resampling a flawless result finds no flaw. Ask how often errors could hide among n units.
            low = ((1 - level) / 2) ** (1 / self.n_units)
        return Estimate(min(value, 1.0), max(low, lowest), min(high, 1.0))

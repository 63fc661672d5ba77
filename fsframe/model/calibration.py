"""Turn a model's scores into probabilities at the real class ratio, and choose where to cut them."""

from typing import NamedTuple, Self

import numpy as np

from fsframe.arrays import Array
from fsframe.evaluation.metrics import METRICS, Metric
from fsframe.evaluation.targets import Targets

FLOOR = 1e-3  # Added to each score, since no model's 0 means never.
LEAST_SLOPE = 0.01  # Even on noise, the rows keep their order.
TOLERANCES = {"ftol": 1e-13, "gtol": 1e-8}  # SciPy's own stop early where a class is rare.
CANDIDATES = 50  # Thresholds to try from each class's probabilities.
ONE_SIDED = ("precision", "recall")  # Either is best when almost all rows get one label.


class Calibration(NamedTuple):
    """Platt's scaling, for any number of classes: one slope on the logarithms, and a bias for each class."""

    slope: float
    biases: Array

    @classmethod
    def learn(cls, scores: Array, tested: Targets) -> Self:
        from scipy.optimize import minimize  # Slow to import.

        n_classes = scores.shape[1]
        logs = _logs(scores)
        counts = np.bincount(tested.labels, minlength=n_classes)
        weights = (tested.weights / tested.weights.sum())[:, np.newaxis]
        # Platt's targets stop short of certainty, so that a flawless model gets a finite slope.
        doubts = (1 / (counts + 2))[tested.labels, np.newaxis]
        targets = np.where(tested.perfect_outputs, 1 - doubts, doubts / (n_classes - 1))

        # The solver works in these units. In raw ones, a rare class's bias would take it many more steps.
        base_rates = (weights * targets).sum(axis=0)
        units = np.append(1.0, 1 / np.sqrt(base_rates))

        def loss_and_gradient(scaled: Array) -> tuple[float, Array]:
            """The mean cross-entropy, of a slope that is followed by the biases."""
            point = scaled * units
            shares = _softmax(point[0] * logs + point[1:])
            errors = weights * (shares - targets)
            loss = -(weights * targets * np.log(shares + 1e-300)).sum()
            return loss, units * np.append((errors * logs).sum(), errors.sum(axis=0))

        start = np.append(LEAST_SLOPE, np.log(base_rates)) / units
        bounds = [(LEAST_SLOPE, None)] + [(None, None)] * n_classes
        found = minimize(
            loss_and_gradient, start, method="L-BFGS-B", jac=True, bounds=bounds, options=TOLERANCES
        )
        return cls(float(found.x[0]), (found.x * units)[1:])

    def __call__(self, scores: Array) -> Array:
        return _softmax(self.slope * _logs(scores) + self.biases)


def choose_threshold(calibration: Calibration, scores: Array, tested: Targets, metric: Metric) -> float:
    """The threshold that is best by the metric if that judges labels, or else by Matthews' correlation."""
    if metric.name in ONE_SIDED:  # So it gets the better of two balanced choices.
        own = float(calibration(np.full((1, 2), 0.5))[0, 1])
        choices = own, choose_threshold(calibration, scores, tested, METRICS["matthews_corrcoef"])
        positive = calibration(scores)[:, 1]
        return max(choices, key=lambda each: metric.score(tested, scores, (positive > each).astype(int)))
    judge = metric if metric.reads_decisions else METRICS["matthews_corrcoef"]
    probabilities = calibration(scores)[:, 1]
    levels, shares = np.unique(probabilities), np.linspace(0, 1, CANDIDATES)
    marks = np.concatenate(
        [np.quantile(probabilities[tested.labels == each], shares) for each in np.unique(tested.labels)]
    )
    midpoints = np.append(levels[:-1] / 2 + levels[1:] / 2, 1.0)
    candidates = midpoints[np.unique(np.searchsorted(levels, marks).clip(1) - 1)]
    outputs = (np.eye(2)[(probabilities > each).astype(int)] for each in candidates)
    merits = np.array([judge.score(tested, each) for each in outputs])
    best = candidates[merits == np.nanmax(merits, initial=-np.inf)]
    return float(best[len(best) // 2]) if len(best) and len(levels) > 1 else 0.5


def _logs(scores: Array) -> Array:
    return np.log(np.nan_to_num(scores).clip(0) + FLOOR)


def _softmax(logits: Array) -> Array:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)

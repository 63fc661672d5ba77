"""Turn a model's scores into probabilities at the real class ratio, and choose where to cut them."""

from typing import NamedTuple, Self

import numpy as np

from fsframe.arrays import Array
from fsframe.evaluation.metrics import METRICS, Metric
from fsframe.evaluation.targets import Targets

FLOOR = 1e-3  # Added to each score, since no model's 0 means never.
LEAST_SLOPE = 0.01  # Even on noise, the rows keep their order.
NEWTON_STEPS = 50
CANDIDATES = 50  # Thresholds to try from each class's probabilities.
ONE_SIDED = ("precision", "recall")  # Either is best when almost all rows get one label.


class Calibration(NamedTuple):
    """Platt's scaling, for any number of classes: one slope on the logarithms, and a bias for each class."""

    slope: float
    biases: Array

    @classmethod
    def learn(cls, scores: Array, tested: Targets) -> Self:
        n_rows, n_classes = scores.shape
        logs = _logs(scores)
        counts = np.bincount(tested.labels, minlength=n_classes)
        weights = tested.weights / tested.weights.mean()
        # Platt's targets stop short of certainty, so that a flawless model gets a finite slope.
        doubts = (1 / (counts + 2))[tested.labels, np.newaxis]
        targets = np.where(tested.perfect_outputs, 1 - doubts, doubts / (n_classes - 1))
        weighted = targets * weights[:, np.newaxis]

        def loss(point: Array) -> float:
            return -float((weighted * np.log(_softmax(point[0] * logs + point[1:]) + 1e-300)).sum())

        point = np.append(LEAST_SLOPE, np.log(weighted.sum(axis=0) / n_rows))
        for _ in range(NEWTON_STEPS):
            step, before = _newton_step(point, logs, targets, weights), loss(point)
            trials = (point - step / 2**halvings for halvings in range(20))
            better = next(
                (each for each in trials if each[0] >= LEAST_SLOPE and loss(each) < before - 1e-9), None
            )
            if better is None:
                break
            point = better
        return cls(float(point[0]), point[1:])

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


def _newton_step(point: Array, logs: Array, targets: Array, weights: Array) -> Array:
    shares = _softmax(point[0] * logs + point[1:])
    errors, masses = (shares - targets) * weights[:, np.newaxis], shares * weights[:, np.newaxis]
    centred = logs - (shares * logs).sum(axis=1, keepdims=True)
    mixed = (masses * centred).sum(axis=0)
    hessian = np.block(
        [
            [(masses * centred**2).sum(), mixed],
            [mixed[:, np.newaxis], np.diag(masses.sum(axis=0)) - masses.T @ shares],
        ]
    )
    return np.linalg.solve(
        hessian + 1e-6 * np.eye(len(point)), np.append((errors * logs).sum(), errors.sum(axis=0))
    )

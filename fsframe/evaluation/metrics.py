"""Metrics, named as in scikit-learn. Higher is better.

Each takes labels and probabilities and returns a function of the row weights, so that a bootstrap
sorts the rows once. Of two classes, the positive one is measured. Of more, each class that occurs
is measured against the rest, and the results are averaged.
"""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

import numpy as np

from fsframe.arrays import Array
from fsframe.errors import InputError, suggestion

Weighted: TypeAlias = Callable[[Array], float]
Metric: TypeAlias = Callable[[Array, Array], Weighted]


def _ranking(area: Callable[[Array, Array], float], labels: Array, probabilities: Array) -> Weighted:
    """`area` takes the weights of negatives and of positives at each distinct score, best first."""
    cells = [
        2 * np.unique(-probabilities[:, label], return_inverse=True)[1] + (labels == label)
        for label in measured_classes(labels, probabilities.shape[1])
    ]

    def measure(weights: Array) -> float:
        tables = (np.bincount(cell, weights, (cell.max() | 1) + 1) for cell in cells)
        return float(np.mean([area(table[::2], table[1::2]) for table in tables]))

    return measure if np.isfinite(probabilities).all() else lambda _: np.nan


def _decision(rate: Callable[[Array, Array], float], labels: Array, probabilities: Array) -> Weighted:
    """`rate` takes the confusion matrix of the likeliest class, and the classes to measure."""
    n = probabilities.shape[1]
    cells, measured = labels * n + probabilities.argmax(axis=1), measured_classes(labels, n)

    def measure(weights: Array) -> float:
        return float(rate(np.bincount(cells, weights, n * n).reshape(n, n), measured))

    return measure if np.isfinite(probabilities).all() else lambda _: np.nan


def measured_classes(labels: Array, n_classes: int) -> Array:
    """A class of one row is left out: it is never both learned and tested, and is often a typing error."""
    counts = np.bincount(labels)
    least = 2 if np.count_nonzero(counts >= 2) >= 2 else 1
    return np.array([1]) if n_classes == 2 else np.flatnonzero(counts >= least)


def _ratio(top: Array, bottom: Array) -> Array:
    return top / np.where(bottom > 0, bottom, 1)


def _roc_auc(negatives: Array, positives: Array) -> float:
    return negatives @ (np.cumsum(positives) - positives / 2) / (negatives.sum() * positives.sum())


def _average_precision(negatives: Array, positives: Array) -> float:
    return positives @ _ratio(np.cumsum(positives), np.cumsum(positives + negatives)) / positives.sum()


def _accuracy(confusion: Array, _: Array) -> float:
    return confusion.trace() / confusion.sum()


def _recall(confusion: Array, classes: Array) -> float:
    return _ratio(confusion.diagonal(), confusion.sum(axis=1))[classes].mean()


def _precision(confusion: Array, classes: Array) -> float:
    return _recall(confusion.T, classes)


def _f1(confusion: Array, classes: Array) -> float:
    return _recall((confusion + confusion.T) / 2, classes)


def _balanced_accuracy(confusion: Array, classes: Array) -> float:
    return _recall(confusion, np.arange(2) if len(confusion) == 2 else classes)


def _matthews(confusion: Array, _: Array) -> float:
    true, predicted = confusion.sum(axis=1) / confusion.sum(), confusion.sum(axis=0) / confusion.sum()
    spread = (1 - true @ true) * (1 - predicted @ predicted)
    return (_accuracy(confusion, _) - true @ predicted) / np.sqrt(spread) if spread > 1e-15 else 0.0


METRICS: dict[str, Metric] = {
    "roc_auc": partial(_ranking, _roc_auc),
    "average_precision": partial(_ranking, _average_precision),
    "accuracy": partial(_decision, _accuracy),
    "balanced_accuracy": partial(_decision, _balanced_accuracy),
    "f1": partial(_decision, _f1),
    "precision": partial(_decision, _precision),
    "recall": partial(_decision, _recall),
    "matthews_corrcoef": partial(_decision, _matthews),
}
SHORT_NAMES = {"auc": "roc_auc", "pr_auc": "average_precision", "mcc": "matthews_corrcoef"}


def metric_name(name: str) -> str:
    """The full name of a metric that the user asked for."""
    if not isinstance(name, str) or name not in METRICS | SHORT_NAMES:
        raise InputError(f'there is no metric "{name}". {suggestion(str(name), [*METRICS, *SHORT_NAMES])}')
    return SHORT_NAMES.get(name, name)

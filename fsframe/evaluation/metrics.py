"""The built-in metrics, named as in scikit-learn. Higher is better.

Each takes labels and a model's outputs and returns a function of the row weights, so that a bootstrap
sorts the rows once. Of two classes, the positive one is measured. Of more, each class that occurs
is measured against the rest, and the results are averaged.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from fsframe.arrays import Array
from fsframe.data.dataset import Task
from fsframe.evaluation.targets import Targets, Weighted

Formula: TypeAlias = Callable[[Array, Array], Weighted]
Width: TypeAlias = int | Array | None  # How many columns the predictions were made from, or a number by row.


class Scale(NamedTuple):
    """A metric's perfect score, and the unit in which thresholds mean the same for an AUC as for dollars."""

    best: float = 1.0
    unit: float = 1.0


@dataclass(frozen=True)
class Metric:
    name: str
    formula: Callable[[Targets, Array, Array | None], Weighted]  # With the arguments of `measure`.
    task: Task | None = None  # None if it cannot be told in advance.
    lowest: float = -np.inf
    reads_decisions: bool = False  # Only the likeliest class, and not how likely it is.
    is_slow: bool = False
    reads_order: bool = False  # Only how the scores rank the rows.
    is_row_mean: bool = False  # A mean over the rows, which pooling folds cannot distort.
    may_read_width: bool = False

    def measure(
        self, tested: Targets, outputs: Array, decisions: Array | None = None, width: Width = None
    ) -> Weighted:
        """The score as a function of row weights. `decisions` are the classes, if not the likeliest ones."""
        if self.may_read_width and width is not None:
            tested = replace(tested, widths=np.broadcast_to(width, len(outputs)))
        if tested.folds is None or self.is_row_mean:
            return self.formula(tested, outputs, decisions)
        folds = (np.flatnonzero(tested.folds == fold) for fold in np.unique(tested.folds))
        varied = [rows for rows in folds if np.ptp(tested.labels[rows])]
        if not varied:
            return self.formula(tested, outputs, decisions)
        masses = np.array([tested.weights[rows].sum() for rows in varied])
        measures = [
            self.formula(tested.take(rows), outputs[rows], None if decisions is None else decisions[rows])
            for rows in varied
        ]

        def mean_over_folds(weights: Array) -> float:
            scores = [measure(weights[rows]) for measure, rows in zip(measures, varied, strict=True)]
            return float(masses @ scores / masses.sum())

        return mean_over_folds

    def score(
        self, tested: Targets, outputs: Array, decisions: Array | None = None, width: Width = None
    ) -> float:
        return self.measure(tested, outputs, decisions, width)(tested.weights)

    def scale(self, tested: Targets) -> Scale:
        """The score of perfect predictions, and as the unit its lead over that of constant ones."""
        if self.lowest > -np.inf:
            return Scale()
        perfect = tested.perfect_outputs
        constant = np.tile(np.average(perfect, axis=0, weights=tested.weights), (len(perfect), 1))
        try:
            best, poor = self.score(tested, perfect, width=1), self.score(tested, constant, width=1)
        except Exception:  # A broken scorer fails again on the first subset, which the message then names.
            return Scale()
        return Scale(best, best - poor) if 0 < best - poor < np.inf else Scale()


def _ranking(area: Callable[[Array, Array], float], labels: Array, probabilities: Array) -> Weighted:
    """A ranking metric. `area` takes the weights of negatives and positives at each score, best first."""
    tables = []
    for label in measured_classes(labels, probabilities.shape[1]):
        scores, places = np.unique(-probabilities[:, label], return_inverse=True)
        tables.append((places + len(scores) * (labels == label), len(scores)))

    def measure(weights: Array) -> float:
        total = 0.0
        for cells, n_scores in tables:
            table = np.bincount(cells, weights, 2 * n_scores)
            total += area(table[:n_scores], table[n_scores:])
        return float(total / len(tables))

    return measure


def _decision(rate: Callable[[Array, Array], float], labels: Array, probabilities: Array) -> Weighted:
    """A metric of the likeliest class. `rate` takes the confusion matrix and the classes to measure."""
    n = probabilities.shape[1]
    cells, measured = labels * n + probabilities.argmax(axis=1), measured_classes(labels, n)

    def measure(weights: Array) -> float:
        return float(rate(np.bincount(cells, weights, n * n).reshape(n, n), measured))

    return measure


def measured_classes(labels: Array, n_classes: int) -> Array:
    """The classes that a metric averages over. One with a single row is never both learned and tested."""
    counts = np.bincount(labels)
    least = 2 if np.count_nonzero(counts >= 2) >= 2 else 1
    return np.array([1]) if n_classes == 2 else np.flatnonzero(counts >= least)


def _ratio(top: Array, bottom: Array) -> Array:
    return top / np.where(bottom > 0, bottom, 1)


def _roc_auc(negatives: Array, positives: Array) -> float:
    ahead = positives.cumsum()
    return (negatives.dot(ahead) - negatives.dot(positives) / 2) / (negatives.sum() * ahead[-1])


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


def _error(power: int, root: int, labels: Array, predicted: Array) -> Weighted:
    errors = np.abs(labels - predicted[:, 0]) ** power
    return lambda weights: -(float(errors @ weights / weights.sum()) ** (1 / root))


def _r2(labels: Array, predicted: Array) -> Weighted:
    errors, centred = (labels - predicted[:, 0]) ** 2, labels - labels.mean()
    squares = centred**2

    def measure(weights: Array) -> float:
        return float(1 - errors @ weights / (squares @ weights - (centred @ weights) ** 2 / weights.sum()))

    return measure


def _measure(formula: Formula, tested: Targets, outputs: Array, decisions: Array | None) -> Weighted:
    if not np.isfinite(outputs).all():
        return lambda _: np.nan
    if decisions is not None and _kind(formula) is _decision:
        outputs = np.eye(outputs.shape[1])[decisions]
    return formula(tested.labels, outputs)


def _kind(formula: Formula) -> object:
    return getattr(formula, "func", None)


def _metrics(task: Task, lowest: float, formulas: dict[str, Formula]) -> dict[str, Metric]:
    return {
        name: Metric(
            name,
            partial(_measure, each),
            task,
            lowest,
            reads_decisions=_kind(each) is _decision,
            reads_order=_kind(each) is _ranking,
            is_row_mean=name == "accuracy" or _kind(each) is _error,
        )
        for name, each in formulas.items()
    }


_RATES: dict[str, Formula] = {
    "roc_auc": partial(_ranking, _roc_auc),
    "average_precision": partial(_ranking, _average_precision),
    "accuracy": partial(_decision, _accuracy),
    "balanced_accuracy": partial(_decision, _balanced_accuracy),
    "f1": partial(_decision, _f1),
    "precision": partial(_decision, _precision),
    "recall": partial(_decision, _recall),
}
_ERRORS: dict[str, Formula] = {
    "r2": _r2,
    "neg_mean_squared_error": partial(_error, 2, 1),
    "neg_root_mean_squared_error": partial(_error, 2, 2),
    "neg_mean_absolute_error": partial(_error, 1, 1),
}
METRICS = {
    **_metrics("classification", 0.0, _RATES),
    **_metrics("classification", -1.0, {"matthews_corrcoef": partial(_decision, _matthews)}),
    **_metrics("regression", -np.inf, _ERRORS),
}
SHORT_NAMES = {
    "auc": "roc_auc",
    "pr_auc": "average_precision",
    "mcc": "matthews_corrcoef",
    "mse": "neg_mean_squared_error",
    "rmse": "neg_root_mean_squared_error",
    "mae": "neg_mean_absolute_error",
}
# Each task's default, and what it gives by chance.
DEFAULT_METRICS = {"classification": (METRICS["roc_auc"], 0.5), "regression": (METRICS["r2"], 0.0)}

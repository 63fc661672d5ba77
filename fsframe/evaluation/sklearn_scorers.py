"""Any scikit-learn scorer as a metric: it is shown an estimator that replays stored predictions."""

import re
import warnings
from functools import partial
from typing import Any

import numpy as np
from scipy.stats import poisson
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, get_scorer_names

from fsframe.arrays import Array
from fsframe.data.dataset import Task
from fsframe.errors import InputError, suggestion
from fsframe.evaluation.metrics import METRICS, SHORT_NAMES, Metric
from fsframe.evaluation.suppress_output import quietly
from fsframe.evaluation.targets import Targets, Weighted

REGRESSION_SCORERS = re.compile(r"_error$|_error_score$|_deviance$|^explained_variance$")
# An exponential draw above the kth of these repeats its row k + 1 times, which gives Poisson counts.
REPEAT_BOUNDS = -poisson.logsf(np.arange(20), 1)


def foreign_metric(scoring: Any) -> Metric:
    """A Metric from a scorer's name, or from anything that is called as `scoring(estimator, X, y)`."""
    task: Task | None = None
    if isinstance(scoring, str) and scoring in get_scorer_names():
        name, scorer = scoring, get_scorer(scoring)
        task = "regression" if REGRESSION_SCORERS.search(name) else "classification"
    elif callable(scoring):
        name, scorer = getattr(scoring, "__name__", repr(scoring)), scoring
        if getattr(scoring, "__module__", "").startswith("sklearn.metrics") and hasattr(scoring, "__name__"):
            raise InputError(f"{name} is a metric, not a scorer. Pass make_scorer({name}).")
    else:
        known = [*METRICS, *SHORT_NAMES, *get_scorer_names()]
        raise InputError(f'there is no metric "{scoring}". {suggestion(str(scoring), known)}')
    reads_decisions = getattr(scorer, "_response_method", None) == "predict"
    measure = partial(_measure, scorer, isinstance(scoring, str))
    is_function = not hasattr(scorer, "_response_method")  # What make_scorer makes never reads X.
    return Metric(
        name, measure, task, reads_decisions=reads_decisions, is_slow=True, may_read_width=is_function
    )


def _measure(
    scorer: Any, is_named: bool, tested: Targets, outputs: Array, decisions: Array | None
) -> Weighted:
    if not np.isfinite(outputs).all():
        return lambda _: np.nan
    # By name, a scorer takes the label 1 as positive. An object may name any of the user's labels.
    classes = np.arange(len(tested.classes)) if is_named else tested.classes
    decided = outputs.argmax(axis=1) if decisions is None else decisions
    has_weights = bool((tested.weights != 1).any())
    # Resampled, the rows must still vary: these keep a row of each class, or the target's extremes.
    anchors = np.unique(tested.labels, return_index=True)[1]
    anchors = anchors if len(classes) else anchors[[0, -1]]

    # In nested validation each fold has its own subset. The scores for their widths are averaged.
    widths, counts = ([None], [1]) if tested.widths is None else np.unique(tested.widths, return_counts=True)

    def measure(weights: Array) -> float:
        repeats = np.searchsorted(REPEAT_BOUNDS, weights / tested.weights)
        repeats[anchors] = np.maximum(repeats[anchors], 1)
        rows = np.repeat(np.arange(len(repeats)), repeats)
        options = {"sample_weight": tested.weights[rows]} if has_weights else {}
        if len(classes):
            estimator = ReplayedClassifier(outputs[rows], decided[rows], classes, tested.labels[anchors])
            truth = classes[tested.labels[rows]]
        else:
            estimator, truth = ReplayedRegressor(outputs[rows, 0]), tested.labels[rows]
        with (
            quietly(),
            config_context(skip_parameter_validation=True),
            warnings.catch_warnings(action="ignore"),
        ):
            scores = []
            for width in widths:
                scores.append(float(scorer(estimator, X := Rows(len(rows), width), truth, **options)))
                if not X.was_measured:
                    break
        score = scores[0] if len(scores) == 1 else float(np.average(scores, weights=counts))
        return score if np.isfinite(score) else np.nan

    return measure


class Rows:
    """Stands in for X. Several folds' models made the predictions, so there is no one model or X to read."""

    def __init__(self, count: int, width: int | None) -> None:
        self._count, self._width = count, width
        self.was_measured = False

    @property
    def shape(self) -> tuple[int, int]:
        if self._width is None:
            raise AttributeError
        self.was_measured = True
        return self._count, int(self._width)

    def __len__(self) -> int:
        return self._count

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(
            f"a scorer may pass X to the estimator and read its shape, but cannot read X.{name}"
        )


class ReplayedClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    def __init__(self, probabilities: Array, decisions: Array, classes: Array, tested_labels: Array) -> None:
        self._decisions = classes[decisions]
        # scikit-learn's metrics want a column for each tested class, in sorted order, and no other.
        columns = tested_labels[np.argsort(classes[tested_labels])]
        self.classes_, self._probabilities = classes[columns], probabilities[:, columns]
        if len(columns) < len(classes):
            self._probabilities += 1e-15
            self._probabilities /= self._probabilities.sum(axis=1, keepdims=True)

    def predict(self, _: Rows) -> Array:
        return self._decisions

    def predict_proba(self, _: Rows) -> Array:
        return self._probabilities

    def decision_function(self, _: Rows) -> Array:
        logs = np.log(np.maximum(self._probabilities, 1e-300))
        return logs[:, 1] - logs[:, 0] if len(self.classes_) == 2 else self._probabilities


class ReplayedRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    def __init__(self, predictions: Array) -> None:
        self._predictions = predictions

    def predict(self, _: Rows) -> Array:
        return self._predictions

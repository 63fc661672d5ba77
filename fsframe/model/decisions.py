"""From a model's scores to probabilities and classes. Validation and the stored model share these steps."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from fsframe.arrays import Array, Masks
from fsframe.config.plan import FitSettings
from fsframe.data.dataset import Dataset
from fsframe.evaluation.folds import Fold
from fsframe.evaluation.metrics import Metric, Width
from fsframe.evaluation.parallel.threads import Workers
from fsframe.evaluation.targets import Targets
from fsframe.model.calibration import Calibration, choose_threshold
from fsframe.model.ensemble import predict_unseen
from fsframe.search.cache import EvaluationCache

ENOUGH_ROWS = 1000  # Of the second largest class. Further folds would hardly move the calibration.


class Predicted(NamedTuple):
    """What a metric reads."""

    outputs: Array
    decisions: Array | None = None  # None for a regression target, or for the likeliest class.
    width: Width = None


@dataclass(frozen=True)
class DecisionRule:
    """Calibrates a model's scores, and turns them into classes."""

    calibration: Calibration
    threshold: float | None  # For two classes. Under votes, it is on the spamicity.
    by_votes: bool  # Whether the uncalibrated scores decide.

    @classmethod
    def learn(cls, scores: Array, tested: Targets, fitting: FitSettings) -> Self:
        """Fit the rule to scores for rows that their model was not trained on."""
        calibration = Calibration.learn(scores, tested)
        if len(tested.classes) > 2:
            # Balanced votes suit a metric that counts the classes equally, and probabilities suit accuracy.
            metric, by_votes = fitting.metric, fitting.by_votes
            if metric.reads_decisions and not by_votes:
                by_votes = metric.score(tested, scores) > metric.score(tested, calibration(scores))
            return cls(calibration, None, bool(by_votes))
        threshold = 0.0 if fitting.by_votes else choose_threshold(calibration, scores, tested, fitting.metric)
        return cls(calibration, threshold, fitting.by_votes)

    @classmethod
    def cross_fit(
        cls,
        fitting: FitSettings,
        data: Dataset,
        folds: list[Fold],
        masks: Masks,
        workers: Workers,
        cache: EvaluationCache,
        kind: str = "calibration",
    ) -> Self:
        """Fit the rule to these subsets' out-of-fold scores. `kind` names the rows in the cache."""
        used, members = data.select(np.flatnonzero(masks.any(axis=0))), masks[:, masks.any(axis=0)]

        def predict(fold: Fold) -> Array:
            train, test = map(used.take, fold)
            return predict_unseen(fitting.evaluator, train, test, members, fitting.seed, workers)

        scores, rows = [], np.zeros(0, np.intp)
        for number, fold in reversed(list(enumerate(folds))):  # In time, the last is most like the future.
            scores.append(cache.outputs(f"{kind} {number}", masks, partial(predict, fold)))
            rows = np.append(rows, fold.test)
            if np.sort(np.bincount(data.labels[rows], minlength=2))[-2] >= ENOUGH_ROWS:
                break
        return cls.learn(np.concatenate(scores), Targets.of(data, rows), fitting)

    def apply(self, scores: Array) -> Predicted:
        return Predicted(self.calibration(scores), self.decide(scores))

    def decide(self, scores: Array, threshold: float | None = None) -> Array:
        """Each row's position among the classes."""
        threshold = self.threshold if threshold is None else threshold
        if threshold is None:
            return (scores if self.by_votes else self.calibration(scores)).argmax(axis=1)
        positive = as_spamicity(scores) if self.by_votes else self.calibration(scores)[:, 1]
        return (positive > threshold).astype(np.intp)


def needs_own_rule(metric: Metric, data: Dataset) -> bool:
    """Whether a score depends on the calibration and the threshold, and not only on the rows' order."""
    return bool(data.classes) and not metric.reads_order


def predict_as_stored(
    fitting: FitSettings,
    seen: Dataset,
    folds: list[Fold],
    unseen: Dataset,
    masks: Masks,
    workers: Workers,
    cache: EvaluationCache,
) -> Predicted:
    """What a final model of the seen rows would give the metric for the unseen ones."""
    predict = partial(predict_unseen, fitting.evaluator, seen, unseen, masks, fitting.seed, workers)
    scores = cache.outputs("validation", masks, predict)
    predicted = Predicted(scores)
    if needs_own_rule(fitting.metric, seen):
        predicted = DecisionRule.cross_fit(fitting, seen, folds, masks, workers, cache).apply(scores)
    return predicted._replace(width=int(masks.any(axis=0).sum()))


def as_spamicity(scores: Array) -> Array:
    return (2 * scores[:, 1] - 1).round(12)

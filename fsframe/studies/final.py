"""The final model: fitted on all rows, and calibrated on predictions for rows that were left out in turn."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from fsframe.arrays import Array, Masks, Matrix
from fsframe.data.dataset import Dataset, as_class_values, is_one_against_rest
from fsframe.data.inputs import Inputs
from fsframe.data.labels import Labels
from fsframe.data.learning import weighted
from fsframe.data.table import Table
from fsframe.data.targets import Quantity
from fsframe.errors import InputError
from fsframe.evaluation.folds import Fold
from fsframe.evaluation.tested import Tested
from fsframe.evaluation.workers import Workers
from fsframe.search.ledger import Ledger
from fsframe.studies.calibration import Calibration, choose_threshold
from fsframe.studies.committee import Committee, predict_unseen
from fsframe.studies.settings import Plan

ENOUGH_ROWS = 1000  # Of the second largest class. Further folds would hardly move the calibration.


@dataclass(frozen=True, eq=False)
class FinalModel:
    inputs: Inputs
    target: str
    labels: Labels | Quantity
    committee: Committee  # Its masks are over the inputs.
    calibration: Calibration | None  # None for a quantity.
    threshold: float | None  # For two classes. Under votes, it is on the spamicity.
    by_votes: bool

    @classmethod
    def fit(
        cls, table: Table, masks: Masks, folds: list[Fold], plan: Plan, workers: Workers, ledger: Ledger
    ) -> Self:
        columns, by_votes = np.flatnonzero(masks.any(axis=0)), plan.search.labels == "votes"
        data, members = weighted(table.data.select(columns)), masks[:, columns]
        calibration, threshold, metric = None, None, plan.yardstick.metric_for(data)
        # Those are the labels that were validated.
        by_votes |= len(data.classes) > 2 and metric.reads_decisions
        if data.classes:
            scores, tested = _out_of_fold(data, masks, folds, plan, workers, ledger)
            calibration = Calibration.learn(scores, tested)
            if len(data.classes) == 2:
                threshold = 0.0 if by_votes else choose_threshold(calibration, scores, tested, metric)
        committee = Committee.fit(plan.evaluator, data, members, plan.settings.seed, workers)
        return cls(
            Inputs.of(table, columns, data),
            table.target,
            table.labels,
            committee,
            calibration,
            threshold,
            by_votes,
        )

    @property
    def classes(self) -> tuple[str, ...]:
        """Empty for a quantity."""
        return self.labels.classes

    @property
    def columns(self) -> list[str]:
        """Those that it reads. An ensemble reads more than the selected ones."""
        return self.inputs.schema.sources

    def predict(self, X: Any, threshold: float | None = None, n_jobs: int | None = -1) -> Array:
        """Each row's class, or its quantity."""
        scores = self.scores(self.inputs.encode(X), n_jobs)
        decisions = self.decide(scores, threshold)
        if not isinstance(self.labels, Labels):
            return decisions
        is_text = self.labels.is_text or is_one_against_rest(self.classes)
        return (np.array(self.classes) if is_text else as_class_values(self.classes))[decisions]

    def predict_proba(self, X: Any, n_jobs: int | None = -1) -> Array:
        """Calibrated probabilities by row, in the order of `classes`."""
        if self.calibration is None:
            raise InputError("this model predicts a quantity, which has no probabilities. Use predict.")
        return self.calibration(self.scores(self.inputs.encode(X), n_jobs))

    def spamicity(self, X: Any, n_jobs: int | None = -1) -> Array:
        """The model's own mean vote for the positive class, from -1 to 1."""
        if len(self.classes) != 2:
            raise InputError("spamicity needs two classes. Use predict or predict_proba.")
        return as_spamicity(self.scores(self.inputs.encode(X), n_jobs))

    def scores(self, values: Matrix, n_jobs: int | None) -> Array:
        """Uncalibrated, from encoded values."""
        if not values.shape[0]:
            return np.zeros((0, len(self.classes) or 1))
        with Workers(n_jobs) as workers:
            return self.committee.predict(values, workers)

    def decide(self, scores: Array, threshold: float | None) -> Array:
        """Each row's position in `classes`, or its quantity."""
        threshold = self.checked_threshold(threshold)
        if self.calibration is None:
            return scores[:, 0]
        if threshold is None:
            return (scores if self.by_votes else self.calibration(scores)).argmax(axis=1)
        return (
            (as_spamicity(scores) if self.by_votes else self.calibration(scores)[:, 1]) > threshold
        ).astype(np.intp)

    def checked_threshold(self, threshold: float | None) -> float | None:
        if threshold is None:
            return self.threshold
        if self.threshold is None:
            raise InputError("--threshold needs a model of two classes. Drop it.")
        scale, least = ("spamicity", -1) if self.by_votes else ("probability", 0)
        if not least <= threshold <= 1:
            raise InputError(f"--threshold is a {scale}, from {least} to 1, and cannot be {threshold}.")
        return threshold


def as_spamicity(scores: Array) -> Array:
    return (2 * scores[:, 1] - 1).round(12)


def _out_of_fold(
    data: Dataset, masks: Masks, folds: list[Fold], plan: Plan, workers: Workers, ledger: Ledger
) -> tuple[Array, Tested]:
    members, scores, rows = masks[:, masks.any(axis=0)], [], np.zeros(0, np.intp)
    # In time, the last is most like the future.
    for number, (train, test) in reversed(list(enumerate(folds))):
        predict = partial(
            predict_unseen,
            plan.evaluator,
            data.take(train),
            data.take(test),
            members,
            plan.settings.seed,
            workers,
        )
        scores.append(ledger.outputs(f"calibration {number}", masks, predict))
        rows = np.append(rows, test)
        if np.sort(np.bincount(data.labels[rows], minlength=2))[-2] >= ENOUGH_ROWS:
            break
    return np.concatenate(scores), Tested.of(data, rows)

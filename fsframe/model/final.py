"""The final model: fitted on all rows, and calibrated on predictions for rows that were left out in turn."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from fsframe.arrays import Array, Masks, Matrix
from fsframe.config.plan import FitSettings
from fsframe.data.dataset import Dataset
from fsframe.data.labels import Labels
from fsframe.data.model_inputs import Inputs
from fsframe.data.table import Table
from fsframe.data.target import RegressionTarget
from fsframe.data.text.idf import weighted
from fsframe.errors import InputError, flag
from fsframe.evaluation.folds import resolve_folds
from fsframe.evaluation.parallel.threads import Workers
from fsframe.model.decisions import DecisionRule
from fsframe.model.ensemble import Ensemble
from fsframe.search.cache import EvaluationCache

REFIT_FOLDS = 5


@dataclass(frozen=True, eq=False, repr=False)
class FinalModel:
    inputs: Inputs
    target: str
    labels: Labels | RegressionTarget
    ensemble: Ensemble  # Its masks are over the inputs.
    rule: DecisionRule | None  # None for regression.
    fitting: FitSettings | None  # None where a stored run cannot tell how to fit it again.
    sorts_classes: bool = True  # For Python. A model of format 1 keeps the order that its programs know.

    @classmethod
    def fit(
        cls, table: Table, masks: Masks, rule: DecisionRule | None, fitting: FitSettings, workers: Workers
    ) -> Self:
        columns = np.flatnonzero(masks.any(axis=0))
        data = weighted(table.data.select(columns))
        ensemble = Ensemble.fit(fitting.evaluator, data, masks[:, columns], fitting.seed, workers)
        return cls(Inputs.of(table, columns, data), table.target, table.labels, ensemble, rule, fitting)

    def refit(self, data: Dataset, workers: Workers) -> Self:
        """Fit the same subsets and settings on other rows, which have this model's columns and classes."""
        if (fitting := self.fitting) is None:
            raise InputError(
                "this stored model does not hold all that fitting it again takes. "
                "Fit a FeatureSearch with its columns as `include`."
            )
        masks, rule = self.ensemble.masks, None
        if data.classes:
            folds = resolve_folds(data, max(2, min(REFIT_FOLDS, data.minority_rows)), fitting.seed)
            rule = DecisionRule.cross_fit(fitting, data, folds, masks, workers, EvaluationCache())
        ensemble = Ensemble.fit(fitting.evaluator, data, masks, fitting.seed, workers)
        return replace(self, inputs=self.inputs.trained_on(data), ensemble=ensemble, rule=rule)

    def __repr__(self) -> str:
        return f"<a model of {self.target} from {len(self.inputs.schema.names):,} features>"

    @property
    def classes(self) -> tuple[str, ...]:
        """The classes' names, or none for regression. Of two, the second is the positive one."""
        return self.labels.classes

    @property
    def threshold(self) -> float | None:
        return None if self.rule is None else self.rule.threshold

    def scores(self, values: Matrix, n_jobs: int | None) -> Array:
        """The uncalibrated outputs for encoded values."""
        if not values.shape[0]:
            return np.zeros((0, len(self.classes) or 1))
        with Workers(n_jobs) as workers:
            return self.ensemble.predict(values, workers)

    def decide(self, scores: Array, threshold: float | None) -> Array:
        """Each row's position in `classes`, or its predicted value."""
        threshold = self.checked_threshold(threshold)
        return scores[:, 0] if self.rule is None else self.rule.decide(scores, threshold)

    def checked_threshold(self, threshold: float | None) -> float | None:
        if threshold is None:
            return self.threshold
        if self.rule is None or self.threshold is None:
            raise InputError(f"{flag('threshold')} needs a model of two classes. Drop it.")
        scale, least = ("spamicity", -1) if self.rule.by_votes else ("probability", 0)
        if not least <= threshold <= 1:
            raise InputError(
                f"{flag('threshold')} is a {scale}, from {least} to 1, and cannot be {threshold}."
            )
        return threshold

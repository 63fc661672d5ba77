"""A final model as a scikit-learn classifier or regressor."""

from collections.abc import Collection, Iterable
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from fsframe.arrays import Array, Matrix
from fsframe.data.checks.ranges import range_warnings
from fsframe.data.sources import rows_like
from fsframe.errors import InputError, python_names, warn_of
from fsframe.evaluation.parallel.threads import Workers
from fsframe.model.decisions import as_spamicity
from fsframe.model.final import FinalModel
from fsframe.runs.model_files import read_model


class Estimator(BaseEstimator):  # type: ignore[misc]
    """A model of the columns that a search chose. `fit` trains it anew on those, and does not search."""

    def __init__(self, template: FinalModel) -> None:
        self.template = template

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        data = rows_like(self.template.inputs, self.template.labels, X, y, sample_weight)
        with Workers(-1) as workers:
            self.final_model_ = self.template.refit(data, workers)
        return self

    @property
    def columns(self) -> list[str]:
        """The columns that the model reads. An ensemble reads more than the selected ones."""
        return self.template.inputs.schema.sources

    @property
    def target(self) -> str:
        return self.template.target

    @property
    def feature_names_in_(self) -> Array:
        return np.array(self._fitted.inputs.schema.sources, object)

    @property
    def n_features_in_(self) -> int:
        return len(self.feature_names_in_)

    @property
    def feature_importances_(self) -> Array:
        """Each column's share of the importance, in the order of `columns`. Any text terms follow."""
        ensemble = self._fitted.ensemble
        shares = np.zeros(ensemble.masks.shape)
        for own, mask, member in zip(shares, ensemble.masks, ensemble.models, strict=True):
            if member.importances is None:
                raise AttributeError("this model has no feature_importances_.")
            own[mask] = member.importances
        return shares.mean(axis=0)

    @property
    def _fitted(self) -> FinalModel:
        check_is_fitted(self)
        return self.final_model_

    def _encoded(self, X: Any) -> Matrix:
        inputs = self._fitted.inputs
        values = inputs.encode(X)
        warn_of(range_warnings(inputs.schema, inputs.ranges, values), depth=2)
        return values

    def __sklearn_clone__(self) -> Self:
        return type(self)(self.template)  # The template never changes, so its trees need no copy.

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.categorical = True
        return tags


class Regressor(RegressorMixin, Estimator):  # type: ignore[misc]
    classes: tuple[str, ...] = ()

    def predict(self, X: Any, threshold: float | None = None, n_jobs: int | None = -1) -> Array:
        return self._fitted.decide(self._fitted.scores(self._encoded(X), n_jobs), threshold)


class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    @property
    def classes_(self) -> Array:
        """The labels, in the order of `predict_proba`'s columns."""
        return self._values[self._order]

    @property
    def classes(self) -> tuple[str, ...]:
        """The labels as text, in the order of `classes_`."""
        return tuple(self._fitted.classes[number] for number in self._order)

    @property
    def positive(self) -> Any:
        """Of two classes, the label that `threshold` and `spamicity` are about."""
        return self._values.tolist()[1] if len(self._values) == 2 else None

    @property
    def threshold(self) -> float | None:
        return self._fitted.threshold

    def predict(self, X: Any, threshold: float | None = None, n_jobs: int | None = -1) -> Array:
        return self._values[self._fitted.decide(self._fitted.scores(self._encoded(X), n_jobs), threshold)]

    def predict_proba(self, X: Any, n_jobs: int | None = -1) -> Array:
        """Calibrated probabilities by row, in the order of `classes_`."""
        model = self._fitted
        assert model.rule is not None
        return model.rule.calibration(model.scores(self._encoded(X), n_jobs))[:, self._order]

    def spamicity(self, X: Any, n_jobs: int | None = -1) -> Array:
        """The model's own mean vote for the positive class, from -1 to 1."""
        if len(self._values) != 2:
            raise InputError("spamicity needs two classes. Use predict or predict_proba.")
        return as_spamicity(self._fitted.scores(self._encoded(X), n_jobs))

    @property
    def _values(self) -> Array:
        return self._fitted.labels.values

    @property
    def _order(self) -> Array:
        values = self._values
        if not self._fitted.sorts_classes:
            return np.arange(len(values))
        return np.argsort(values.astype(str) if values.dtype == object else values, kind="stable")


def as_estimator(model: FinalModel) -> Classifier | Regressor:
    estimator = (Classifier if model.classes else Regressor)(model)
    estimator.final_model_ = model
    return estimator


def load_model(
    run: str | PathLike[str], plugins: Iterable[object] = (), trust: Collection[str] = ()
) -> Classifier | Regressor:
    """The final model of the run in that folder, as a fitted scikit-learn estimator.

    An evaluator's file must be named again, in `plugins`. `trust` names the types that another library's
    model may hold, beyond those that skops knows to be safe.
    """
    with python_names():
        return as_estimator(read_model(Path(run), plugins, trust))

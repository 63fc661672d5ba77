"""Hold an evaluator to its contract, and fill in the parts that it may leave out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from fsframe.arrays import Array
from fsframe.data.dataset import Dataset
from fsframe.data.schema import Schema
from fsframe.errors import listing
from fsframe.evaluation.folds import Fold
from fsframe.evaluation.protocol import FoldPredictor, Prediction, Score
from fsframe.evaluation.workers import Workers
from fsframe.faults import BadAnswer, Blame, PluginError, describe


@dataclass(frozen=True, eq=False)
class CheckedModel:
    name: str
    model: Any
    n_classes: int
    importances: Array | None

    def predict(self, values: Array, workers: Workers) -> Array:
        with Blame(self.name, "in predict(values, workers)"):
            return _probabilities(self.model.predict(values, workers), len(values), self.n_classes)

    def to_arrays(self) -> Mapping[str, Array]:
        with Blame(self.name, "in to_arrays"):
            arrays = {name: np.asarray(array) for name, array in self.model.to_arrays().items()}
            if any(array.dtype.hasobject for array in arrays.values()):
                raise BadAnswer("Python objects, which only a pickle could store. Return plain arrays")
            return arrays


@dataclass(frozen=True, eq=False)
class CheckedEvaluator:
    name: str
    plugin: Any

    def __post_init__(self) -> None:
        if not self.trains_model and not hasattr(self.plugin, "prepare"):
            raise PluginError(f'the plugin "{self.name}" is an evaluator, so it needs fit or prepare.')

    @property
    def trains_model(self) -> bool:
        return hasattr(self.plugin, "fit")

    @property
    def stores_model(self) -> bool:
        return self.trains_model and hasattr(self.plugin, "restore")

    def prepare(self, data: Dataset, folds: Sequence[Fold], seed: int, workers: Workers) -> FoldPredictor:
        def refit(columns: Array, fold: int) -> Prediction:
            subset = data.select(columns)
            model = self.fit(subset.take(folds[fold].train), seed, workers)
            return Prediction(model.predict(subset.take(folds[fold].test).values, workers), model.importances)

        if not hasattr(self.plugin, "prepare"):
            predict = refit
        else:
            with Blame(self.name, "in prepare"):
                predict = self.plugin.prepare(data, folds, seed, workers)
                if not callable(predict):
                    raise BadAnswer(f"{describe(predict)}, not a function of the columns and the fold")

        def checked(columns: Array, fold: int) -> Prediction | Score:
            with Blame(self.name, _Scoring(data.schema, columns)):
                return _answer(predict(columns, fold), len(folds[fold].test), len(data.classes), len(columns))

        return checked

    def fit(self, data: Dataset, seed: int, workers: Workers) -> CheckedModel:
        with Blame(self.name, f"in fit on {listing(data.schema.names)}"):
            return self._checked(self.plugin.fit(data, seed, workers), data.n_features, len(data.classes))

    def restore(self, arrays: Mapping[str, Array], n_features: int, n_classes: int) -> CheckedModel:
        model = self.plugin.restore(arrays, n_features, n_classes)  # Its ValueError blames the file.
        with Blame(self.name, "in restore"):
            return self._checked(model, n_features, n_classes)

    def _checked(self, model: Any, n_features: int, n_classes: int) -> CheckedModel:
        for method in ["predict", "to_arrays"][: 1 + self.stores_model]:
            if not hasattr(model, method):
                raise BadAnswer(f"{describe(model)}, not a model with a {method} method")
        importances = _importances(getattr(model, "importances", None), n_features)
        shares = None if importances is None else importances / (importances.sum() or 1)
        return CheckedModel(self.name, model, n_classes, shares)


@dataclass
class _Scoring:
    """Names a subset, but only once something has gone wrong."""

    schema: Schema
    columns: Array

    def __str__(self) -> str:
        return f"in prepare's function, on {listing(self.schema.select(self.columns).names)}"


def _answer(answer: object, n_rows: int, n_classes: int, n_columns: int) -> Prediction | Score:
    if isinstance(answer, Prediction):
        probabilities = _probabilities(answer.probabilities, n_rows, n_classes)
        return Prediction(probabilities, _importances(answer.importances, n_columns))
    if isinstance(answer, Score) and isinstance(answer.value, Real):
        value = float(answer.value) if np.isfinite(answer.value) else np.nan
        return Score(value, _importances(answer.importances, n_columns))
    raise BadAnswer(f"{describe(answer)}, not a fsframe.Prediction or a fsframe.Score of one number")


def _probabilities(answer: Any, n_rows: int, n_classes: int) -> Array:
    if np.shape(answer) != (n_rows, n_classes):
        raise BadAnswer(f"{describe(answer)}, not probabilities for {n_rows} rows by {n_classes} classes")
    return np.asarray(answer, float)


def _importances(answer: Any, n_columns: int) -> Array | None:
    if answer is None:
        return None
    importances = np.asarray(answer, float)
    if importances.shape != (n_columns,) or not 0 <= importances.min() <= importances.max() < np.inf:
        raise BadAnswer(f"importances that are not {n_columns} numbers of 0 or more, one for each column")
    return importances

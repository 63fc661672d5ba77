"""Any scikit-learn estimator or pipeline as an evaluator."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np

from fsframe import Array, Dataset, Fold, FoldPredictor, InputError, Prediction, Workers
from fsframe_plugins.adapters.fitted import FittedEstimator, Restorer, importances_of
from fsframe_plugins.adapters.inputs import NumericInputs, PipelineInputs
from fsframe_plugins.adapters.template import Template, running

TASKS = {"classifier": ("classification",), "regressor": ("regression",)}


class AnyEstimator:
    """A scikit-learn estimator or pipeline, or any model that follows its conventions."""

    holds_gil = True
    restorer = Restorer
    is_slow = True

    def __init__(self, thing: Any, values: Mapping[str, object]) -> None:
        from sklearn.utils import get_tags

        self._template = Template(thing, values, "fit", "scikit-learn estimator")
        estimator = self._template.object
        tags = get_tags(estimator)
        if tags.estimator_type not in TASKS:
            raise InputError(f"{self._template.name} is neither a classifier nor a regressor.")
        self.tasks, self.takes_sparse = TASKS[tags.estimator_type], tags.input_tags.sparse
        self._allows_nan, self._decides = tags.input_tags.allow_nan, False
        self._has_pipeline = any(hasattr(part, "steps") for part in self._template.parts)
        self._weights_name = _weights_name(estimator)

    def for_decisions(self) -> Self:
        """A copy that uses the model's own `predict`, which need not pick its likeliest class."""
        deciding = copy(self)
        deciding._decides = "classification" in self.tasks
        return deciding

    def prepare(self, data: Dataset, folds: Sequence[Fold], seed: int, workers: Workers) -> FoldPredictor:
        def predict(columns: Array, fold: int) -> Prediction:
            train, test = map(data.select(columns).take, folds[fold])
            fitted = self.fit(train, seed, workers)
            # Only validation needs a ranking beside the decisions.
            outputs = fitted.decisions(test.values) if self._decides else fitted.predict(test.values, workers)
            return Prediction(outputs, fitted.importances)

        return predict

    def fit(self, data: Dataset, seed: int, workers: Workers) -> "FittedEstimator":
        template, options = self._template, {}
        if data.weights is not None:
            if self._weights_name is None:
                raise InputError(f"{template.name} takes no sample_weight. Drop the weights, or use another.")
            options[self._weights_name] = data.weights
        inputs: PipelineInputs | NumericInputs
        if self._has_pipeline:
            inputs = PipelineInputs(replace(data.schema, vocabulary=None))
        else:
            inputs = NumericInputs.learn(data, self._allows_nan)
        rows, owners = inputs(data.values), getattr(inputs, "columns", np.arange(data.n_features))
        with running(template.config):
            estimator = template.copy(seed)
            estimator.fit(rows, template.targets(data), **options)
            importances = importances_of(estimator, rows, owners)
        labels = template.labels_by_name(data)
        return FittedEstimator(
            template.config, inputs, estimator, labels, len(data.classes), self._decides, importances
        )


def _weights_name(estimator: Any) -> str | None:
    from sklearn.utils.validation import has_fit_parameter

    if hasattr(estimator, "steps"):
        step, last = estimator.steps[-1]
        return (name := _weights_name(last)) and f"{step}__{name}"
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None

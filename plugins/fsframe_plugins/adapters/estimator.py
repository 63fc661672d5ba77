"""Any scikit-learn estimator or pipeline as an evaluator."""

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fsframe import Array, Dataset, InputError, Matrix, Workers
from fsframe_plugins.adapters.importances import importances_of
from fsframe_plugins.adapters.inputs import AsGiven, Numbers
from fsframe_plugins.adapters.template import Template, quietly
from fsframe_plugins.margins import as_probabilities

TASKS = {"classifier": ("classification",), "regressor": ("regression",)}


class AnyEstimator:
    """A scikit-learn estimator or pipeline, or any model that follows its conventions."""

    holds_gil = True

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
        """A model's own `predict` need not pick its likeliest class."""
        deciding = copy(self)
        deciding._decides = True
        return deciding

    def fit(self, data: Dataset, seed: int, workers: Workers) -> "Fitted":
        template, options = self._template, {}
        if data.weights is not None:
            if self._weights_name is None:
                raise InputError(f"{template.name} takes no sample_weight. Drop the weights, or use another.")
            options[self._weights_name] = data.weights
        inputs = AsGiven(data.schema) if self._has_pipeline else Numbers.learn(data, self._allows_nan)
        rows, owners = inputs(data.values), getattr(inputs, "columns", np.arange(data.n_features))
        with quietly():
            estimator = template.copy(seed)
            estimator.fit(rows, template.targets(data), **options)
            importances = importances_of(estimator, rows, owners)
        if not data.classes:
            return Fitted(inputs, estimator.predict, importances)
        labels = template.labels_of(getattr(estimator, "classes_", np.sort(template.class_names(data))), data)

        def probabilities(rows: Matrix) -> Array:
            outputs = np.zeros((rows.shape[0], len(data.classes)))
            if not self._decides and hasattr(estimator, "predict_proba"):
                outputs[:, labels] = estimator.predict_proba(rows)
            elif not self._decides and hasattr(estimator, "decision_function"):
                margins = np.asarray(estimator.decision_function(rows), float)
                outputs[:, labels] = as_probabilities(margins.reshape(len(outputs), -1))
            else:
                outputs[range(len(outputs)), template.labels_of(np.ravel(estimator.predict(rows)), data)] = 1
            return outputs

        return Fitted(inputs, probabilities, importances)


@dataclass(frozen=True)
class Fitted:
    inputs: AsGiven | Numbers
    outputs: Callable[[Matrix], Array]
    importances: Array | None

    def predict(self, values: Matrix, workers: Workers) -> Array:
        with quietly():
            return self.outputs(self.inputs(values))


def _weights_name(estimator: Any) -> str | None:
    from sklearn.utils.validation import has_fit_parameter

    if hasattr(estimator, "steps"):
        step, last = estimator.steps[-1]
        return (name := _weights_name(last)) and f"{step}__{name}"
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None

"""Any scikit-learn estimator or pipeline as an evaluator."""

import re
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from fsframe import Array, Dataset, Fold, FoldPredictor, InputError, Prediction, Schema, Workers
from fsframe_plugins.adapters.boosters import library_of
from fsframe_plugins.adapters.boosters.base import Rows
from fsframe_plugins.adapters.boosters.training import FittedSteps, fit_booster
from fsframe_plugins.adapters.columns import Columns
from fsframe_plugins.adapters.fitted import FittedEstimator, Restorer
from fsframe_plugins.adapters.importances import importances_of
from fsframe_plugins.adapters.inputs import NumericInputs, PipelineInputs
from fsframe_plugins.adapters.narrowing import narrowed
from fsframe_plugins.adapters.nesting import steps_of
from fsframe_plugins.adapters.template import Template, running
from fsframe_plugins.adapters.weights import route_weights

REFUSED_IN_NAMES = re.compile(r'[\[\]{}<":,\s]')  # By LightGBM or XGBoost.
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
        self._library = library_of(last := steps_of(estimator)[-1])
        self._takes_codes = self._library is not None and self._library.most_levels(last) != 0
        self._nests_booster = self._library is None and any(map(library_of, self._template.parts))
        self._takes_frame = any(hasattr(part, "steps") for part in self._template.parts)
        if self._nests_booster:  # CatBoost takes no category as a float.
            self._takes_frame |= any(key.endswith("__cat_features") for key in estimator.get_params())
        self._columns = Columns((), ())
        self._is_in_time_order = False

    def see_table(
        self, names: Sequence[str], excluded: Sequence[str], schema: Schema, is_in_time_order: bool
    ) -> None:
        """Note the columns as the user gave them, which the model's positions and masks refer to."""
        blank = None
        if self._takes_frame and schema.vocabulary is None and _selects_by_type(self._template.parts):
            blank = PipelineInputs(schema)(np.zeros((0, len(schema.names))))
        types = blank if isinstance(blank, pd.DataFrame) else None
        self._columns = Columns(tuple(names), (), types, tuple(excluded))
        self._is_in_time_order = is_in_time_order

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

    def fit(self, data: Dataset, seed: int, workers: Workers) -> FittedEstimator:
        template, inputs = self._template, self._inputs(data)
        rows = Rows(inputs(data.values), template.targets(data), data.weights)
        owners = getattr(inputs, "columns", np.arange(data.n_features))
        kept = tuple(map(data.schema.names.__getitem__, owners.tolist()))
        columns = replace(self._columns, whole=self._columns.whole or data.schema.names, kept=kept)
        with running(template.config):
            steps, codes, model = self._fitted(template.copy(seed), rows, columns, data, seed)
            importances = importances_of([*steps, *steps_of(model)], rows.inputs, owners)
        labels, n_classes = template.labels_by_name(data), len(data.classes)
        return FittedEstimator(
            template.config, inputs, model, labels, n_classes, self._decides, importances, steps, codes
        )

    def _inputs(self, data: Dataset) -> PipelineInputs | NumericInputs:
        if not self._takes_frame:
            return NumericInputs.learn(data, self._allows_nan, keeps_codes=self._keeps_codes(data))
        schema = replace(data.schema, vocabulary=None)
        return PipelineInputs(_with_plain_names(schema) if self._nests_booster else schema)

    def _keeps_codes(self, data: Dataset) -> bool:
        return self._takes_codes and not self._takes_frame and not data.is_sparse

    def _fitted(self, model: Any, rows: Rows, columns: Columns, data: Dataset, seed: int) -> FittedSteps:
        from sklearn import config_context

        is_routing_on = bool(self._template.config["enable_metadata_routing"])
        if self._library is None:
            model = narrowed(model, columns)
        keywords, needs_routing = list[str](), is_routing_on
        if rows.weights is not None:
            keywords, needs_routing = route_weights(model, is_routing_on)
        if self._library is None:
            with config_context(enable_metadata_routing=needs_routing):
                model.fit(rows.inputs, rows.targets, **dict.fromkeys(keywords, rows.weights))
            return FittedSteps([], None, model)
        if self._is_in_time_order and data.order is None:
            data = replace(data, order=np.arange(data.n_rows))
        coded = np.flatnonzero(data.schema.is_categorical).tolist() if self._keeps_codes(data) else []
        return fit_booster(self._library, steps_of(model), rows, columns, coded, data, seed)


def _selects_by_type(parts: list[Any]) -> bool:
    return any(callable(each[2]) for part in parts for each in getattr(part, "transformers", ()))


def _with_plain_names(schema: Schema) -> Schema:
    """With names that any booster takes. The model's own lists of columns have become positions."""
    names = {
        name: f"{REFUSED_IN_NAMES.sub('_', name)}_{position}" if REFUSED_IN_NAMES.search(name) else name
        for position, name in enumerate(schema.names)
    }

    def renamed(by_name: Mapping[str, Any]) -> dict[str, Any]:
        return {names[name]: value for name, value in by_name.items()}

    return Schema(
        tuple(names.values()), renamed(schema.categories), renamed(schema.dtypes), dates=renamed(schema.dates)
    )

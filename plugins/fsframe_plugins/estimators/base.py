"""Base classes that present a plugin as a scikit-learn estimator."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_consistent_length, check_is_fitted, validate_data

from fsframe import Array, Dataset, Matrix, Schema, Workers, as_columns, configure, with_text_names


class PluginEstimator(BaseEstimator):  # type: ignore[misc]
    """An estimator whose parameters are those of a plugin, and perhaps `n_jobs` and `random_state`."""

    _plugin: ClassVar[Any]

    def _start(self, **overrides: object) -> Any:
        values = self.get_params() | overrides
        own = {key: values[key] for key in values.keys() - {"n_jobs", "random_state"}}
        return configure(self._plugin, type(self).__name__, own)

    def _seed(self) -> int:
        return int(check_random_state(getattr(self, "random_state", 0)).randint(2**31 - 1))


def as_values(rows: Any, schema: Schema | None = None) -> tuple[Matrix, Schema]:
    """Values and their schema, from a checked array, sparse matrix or data frame. Columns go by position."""
    if issparse(rows):
        return as_columns(rows, "X"), schema or Schema(tuple(map(str, range(rows.shape[1]))), {})
    frame = pd.DataFrame(rows, copy=False).rename(columns=str)
    schema = schema or Schema.infer(frame)
    return schema.encode(frame.set_axis(list(schema.names), axis=1)), schema


class EvaluatorEstimator(PluginEstimator):
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        y = validate_data(self, y=y)
        values, self.schema_ = as_values(self._checked(X, reset=True))
        check_consistent_length(values, y)
        weights = None if sample_weight is None else _checked_weights(sample_weight, len(y))
        evaluator, data = self._adapt(Dataset(values, self.schema_, *self._labels(y), weights))
        with self._workers() as workers:
            self.model_ = evaluator.fit(data, self._seed(), workers)
        return self

    @property
    def feature_importances_(self) -> Array:
        check_is_fitted(self)
        if (importances := self.model_.importances) is None:
            raise AttributeError("only a linear kernel gives feature_importances_.")
        return importances / (importances.sum() or 1)

    def _adapt(self, data: Dataset) -> tuple[Any, Dataset]:
        return self._start(), data

    def _labels(self, y: Array) -> tuple[Array, tuple[str, ...]]:
        return check_array(y, ensure_2d=False, dtype=np.float64, input_name="y"), ()

    def _call(self, method: str, X: Any) -> Array:
        check_is_fitted(self)
        values, _ = as_values(self._checked(X, reset=False), self.schema_)
        with self._workers() as workers:
            return getattr(self.model_, method)(values, workers)

    def _workers(self) -> Workers:
        return Workers(getattr(self, "n_jobs", 1))

    def _checked(self, X: Any, reset: bool) -> Any:
        if isinstance(X, pd.DataFrame) and X.size:  # Kept as it is, for its categorical columns.
            return validate_data(self, with_text_names(X), reset=reset, skip_check_array=True)
        formats = ["csr", "csc"] if self.__sklearn_tags__().input_tags.sparse else False
        return validate_data(
            self, X, reset=reset, accept_sparse=formats, ensure_all_finite=issparse(X) or "allow-nan"
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan, tags.input_tags.sparse = True, getattr(self._plugin, "takes_sparse", False)
        return tags


class Classifier(ClassifierMixin, EvaluatorEstimator):  # type: ignore[misc]
    def _labels(self, y: Array) -> tuple[Array, tuple[str, ...]]:
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        return labels, tuple(map(str, self.classes_))


def _checked_weights(sample_weight: Any, n_rows: int) -> Array:
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (n_rows,) or weights.min() < 0 or not weights.any():
        raise ValueError(f"sample_weight must hold {n_rows} weights, none negative and not all zero.")
    return weights

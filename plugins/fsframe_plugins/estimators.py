"""The built-in models as scikit-learn estimators, for use on their own."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    validate_data,
)

from fsframe import Array, Dataset, Schema, Workers, configure
from fsframe_plugins.evaluators.rf_us import UndersampledForest


class UndersampledForestClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Random forests on balanced parts of the rows, averaged: the `rf_us` evaluator's model.

    It takes missing values, any number of classes, and text or category columns in a data frame.
    Its probabilities are those of balanced classes, so they overstate a rare one.

    Parameters
    ----------
    trees : int or None
        Trees in each part's forest. None shares 500 between the parts.
    votes : "soft" or "hard"
        Average the trees' probabilities, or give each forest one vote.
    tree_rows : int or None
        The most rows that one tree draws. None draws as many as its part has.
    n_jobs : int or None
        Threads; -1 is all cores. The result does not depend on it.
    random_state : int, RandomState or None

    Attributes
    ----------
    classes_ : the labels, in the order of `predict_proba`'s columns
    feature_importances_ : each column's share of the Gini gain
    n_parts_ : the number of balanced parts, and so of forests
    """

    def __init__(
        self,
        trees: int | None = None,
        *,
        votes: str = "soft",
        tree_rows: int | None = None,
        n_jobs: int | None = -1,
        random_state: Any = None,
    ) -> None:
        self.trees = trees
        self.votes = votes
        self.tree_rows = tree_rows
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        settings = {"trees": self.trees, "votes": self.votes, "tree_rows": self.tree_rows}
        evaluator = configure(UndersampledForest, type(self).__name__, settings)
        y = validate_data(self, y=y)
        frame = self._frame(X, reset=True)
        check_consistent_length(frame, y)
        check_classification_targets(y)
        weights = None if sample_weight is None else _checked_weights(sample_weight, len(y))
        self.classes_, labels = np.unique(y, return_inverse=True)
        self.schema_ = Schema.infer(frame)
        classes = tuple(map(str, self.classes_))
        data = Dataset(self.schema_.encode(frame), self.schema_, labels, classes, weights)
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        with Workers(self.n_jobs) as workers:
            self.model_ = evaluator.fit(data, seed, workers)
        self.feature_importances_ = self.model_.importances
        self.n_parts_ = self.model_.n_forests
        return self

    def predict_proba(self, X: Any) -> Array:
        check_is_fitted(self)
        frame = self._frame(X, reset=False).set_axis(list(self.schema_.names), axis=1)
        with Workers(self.n_jobs) as workers:
            return self.model_.predict(self.schema_.encode(frame), workers)

    def predict(self, X: Any) -> Array:
        most_likely = self.predict_proba(X).argmax(axis=1)
        return self.classes_[most_likely]

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame) and X.size:  # Kept as it is, for its categorical columns.
            return validate_data(self, X, reset=reset, skip_check_array=True).rename(columns=str)
        values = validate_data(self, X, reset=reset, ensure_all_finite="allow-nan")
        return pd.DataFrame(values, copy=False).rename(columns=str)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _checked_weights(sample_weight: Any, n_rows: int) -> Array:
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (n_rows,) or weights.min() < 0 or not weights.any():
        raise ValueError(f"sample_weight must hold {n_rows} weights, none negative and not all zero.")
    return weights

"""The forests. They take missing values, and text or category columns in a data frame."""

from typing import Any

from sklearn.base import RegressorMixin

from fsframe import Array
from fsframe_plugins.estimators.base import Classifier, EvaluatorEstimator
from fsframe_plugins.evaluators.forest.evaluator import Forest, UndersampledForest


class VotingClassifierBase(Classifier):
    def predict_proba(self, X: Any) -> Array:
        return self._call("predict", X)

    def predict(self, X: Any) -> Array:
        most_likely = self.predict_proba(X).argmax(axis=1)
        return self.classes_[most_likely]


class UndersampledForestClassifier(VotingClassifierBase):
    """Random forests on balanced parts of the rows, averaged: the `rf_us` evaluator's model.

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

    _plugin = UndersampledForest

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

    @property
    def n_parts_(self) -> int:
        return self.model_.n_forests


class BaseForest(EvaluatorEstimator):
    _plugin = Forest

    def __init__(
        self,
        trees: int | None = None,
        *,
        tried: float | None = None,
        tree_rows: int | None = None,
        n_jobs: int | None = -1,
        random_state: Any = None,
    ) -> None:
        self.trees = trees
        self.tried = tried
        self.tree_rows = tree_rows
        self.n_jobs = n_jobs
        self.random_state = random_state


class ForestClassifier(VotingClassifierBase, BaseForest):
    """A random forest: the `rf` evaluator's model for classes.

    `trees` is 500 by default, and `tried` is the share of columns that a node tries. The other parameters
    are as in UndersampledForestClassifier.
    """


class ForestRegressor(RegressorMixin, BaseForest):  # type: ignore[misc]
    """A random forest: the `rf` evaluator's model for regression. Its parameters are ForestClassifier's."""

    def predict(self, X: Any) -> Array:
        return self._call("predict", X).ravel()

"""The `rf` and `rf_us` evaluators: one random forest, or one on each balanced part of the training rows."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Literal, Self

import numpy as np

from fsframe import Array, Dataset, Fold, FoldPredictor, Prediction, Workers, hookimpl, param
from fsframe_plugins.evaluators.forest.importances import debiased_importances, grade_columns
from fsframe_plugins.evaluators.forest.model import ForestModel
from fsframe_plugins.evaluators.forest.sparse_filter import SparseFilter
from fsframe_plugins.evaluators.forest.training import ForestSettings, Training
from fsframe_plugins.evaluators.forest.trees import VoteCounter, sum_votes

SEARCH_TREES = 50
FINAL_TREES = 500
TREE_ROWS = 50_000
SPARSE_TREE_ROWS = 5_000  # Each split peels off a few rows, so these trees are deep and dear.
EMPTY_SHARE = 0.05  # Of the cells that are not 0.


class PreparedFold:
    def __init__(
        self, data: Dataset, fold: Fold, settings: ForestSettings, seed: np.random.SeedSequence
    ) -> None:
        self._training, self._hard_votes = Training(data, fold.train, settings, seed), settings.hard_votes
        self._codes = self._training.bins.encode(data.values, fold.test)
        self._grades = grade_columns(self._training.bins.cuts[0])

    def predict(self, columns: Array, workers: Workers) -> Prediction:
        training, codes = self._training, self._codes
        counter = VoteCounter(training.n_classes, codes.shape[1], self._hard_votes, training.voter_batches)
        total = np.zeros((2, len(columns)))
        for votes, gains in training.grow(columns, lambda nodes: sum_votes(nodes, codes), workers):
            counter.add(votes)
            total += gains
        importances = debiased_importances(total[0], total[1], self._grades[columns])
        return Prediction(counter.outputs(training.target_scale), importances)


class ForestEvaluator(ABC):
    takes_sparse = True
    is_light = False

    @abstractmethod
    def settings(self, total_trees: int) -> ForestSettings: ...

    def prepare(self, data: Dataset, folds: Sequence[Fold], seed: int, workers: Workers) -> FoldPredictor:
        settings = self._settings_for(data, SEARCH_TREES)

        def prepare_fold(rows: Dataset, number: int) -> PreparedFold:
            return PreparedFold(rows, folds[number], settings, np.random.SeedSequence([seed, number]))

        if not data.is_sparse:
            prepared = list(workers.map(partial(prepare_fold, data), range(len(folds))))
            return lambda columns, fold: prepared[fold].predict(columns, workers)
        filters = [SparseFilter(data, fold.train) for fold in folds]

        @lru_cache(len(folds))  # While the guide drops the weakest of many columns, the same ones are read.
        def predict_read(columns: tuple[int, ...], fold: int) -> Prediction:
            prepared = prepare_fold(data.select(np.array(columns)), fold)
            return prepared.predict(np.arange(len(columns)), workers)

        def predict_sparse(columns: Array, fold: int) -> Prediction:
            read = filters[fold].positions(columns)
            outputs, gains = predict_read(tuple(columns[read].tolist()), fold)
            assert gains is not None
            return Prediction(outputs, filters[fold].all_importances(gains, read, columns))

        return predict_sparse

    def fit(self, data: Dataset, seed: int, workers: Workers) -> ForestModel:
        return ForestModel.fit(data, self._settings_for(data, FINAL_TREES), seed, workers)

    def restore(self, arrays: Mapping[str, Array], n_features: int, n_classes: int) -> ForestModel:
        return ForestModel.from_arrays(arrays, n_features, n_classes)

    def for_search(self) -> Self:
        """A light forest ranks subsets as well in half the time. One that the user sized is left alone."""
        settings = self.settings(SEARCH_TREES)
        if settings.trees is not None or settings.tree_rows != 0:
            return self
        light = copy(self)
        light.is_light = True
        return light

    def _settings_for(self, data: Dataset, total_trees: int) -> ForestSettings:
        settings = self.settings(SEARCH_TREES if self.is_light else total_trees)
        if settings.tree_rows != 0:
            return settings
        tree_rows = SPARSE_TREE_ROWS if data.is_sparse else TREE_ROWS
        # Light trees would miss rare words, and the search would keep too few.
        return replace(settings, tree_rows=tree_rows, is_light=self.is_light and not _is_nearly_empty(data))


def _is_nearly_empty(data: Dataset) -> bool:
    """By its values, so that a table gets the same search whether it is stored dense or sparse."""
    filled = data.values.nnz if data.is_sparse else np.count_nonzero(data.values)
    return bool(filled < EMPTY_SHARE * data.n_rows * data.n_features)


@dataclass
class Forest(ForestEvaluator):
    """A random forest without undersampling, for classification or regression."""

    tasks = ("classification", "regression")

    trees: int | None = param(
        None, "Trees; auto is 50 in a search and 500 in the final model", minimum=1, tune=(10, 200)
    )
    tried: float | None = param(
        None,
        "The share of columns that a node tries; auto is the square root, or up to 128 for regression",
        minimum=0,
        maximum=1,
        tune=(0.05, 1.0),
    )
    tree_rows: int | None = param(
        0, "The most rows that one tree draws; 0 adapts, and none is all", minimum=0
    )

    def settings(self, total_trees: int) -> ForestSettings:
        return ForestSettings(
            self.trees, total_trees, self.tree_rows, undersamples=False, tried_share=self.tried
        )


@dataclass
class UndersampledForest(ForestEvaluator):
    """Random forests with ensemble undersampling (Lu, Chen, Wu and Chang)."""

    trees: int | None = param(None, "Trees in each part's forest; auto adapts", minimum=1, tune=(2, 100))
    votes: Literal["soft", "hard"] = param("soft", "Average probabilities, or give each forest one vote")
    tree_rows: int | None = param(
        0, "The most rows that one tree draws; 0 adapts, and none is all", minimum=0
    )

    def settings(self, total_trees: int) -> ForestSettings:
        return ForestSettings(self.trees, total_trees, self.tree_rows, self.votes == "hard")


@hookimpl
def fsframe_evaluators() -> dict[str, type]:
    return {"rf": Forest, "rf_us": UndersampledForest}

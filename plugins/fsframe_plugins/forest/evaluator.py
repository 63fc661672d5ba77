"""What the two forest evaluators share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

import numpy as np

from fsframe import Array, Dataset, Fold, FoldPredictor, Prediction, Workers
from fsframe_plugins.forest.evidence import grade_columns, levelled
from fsframe_plugins.forest.model import ForestModel
from fsframe_plugins.forest.training import Shape, Training
from fsframe_plugins.forest.trees import sum_votes
from fsframe_plugins.forest.voting import Tally

SEARCH_TREES = 50
FINAL_TREES = 500


class ForestEvaluator(ABC):
    @abstractmethod
    def shape(self, total_trees: int) -> Shape: ...

    def prepare(self, data: Dataset, folds: Sequence[Fold], seed: int, workers: Workers) -> FoldPredictor:
        shape = self.shape(SEARCH_TREES)

        def prepare_fold(number: int) -> tuple[Training, Array]:
            training = Training(data, folds[number].train, shape, np.random.SeedSequence([seed, number]))
            return training, training.bins.encode(data.values, folds[number].test)

        prepared = list(workers.map(prepare_fold, range(len(folds))))
        grades = [grade_columns(training.bins.cuts) for training, _ in prepared]

        def predict(columns: Array, fold: int) -> Prediction:
            training, codes = prepared[fold]
            tally = Tally(training.n_classes, codes.shape[1], shape.hard_votes, training.voter_batches)
            total = np.zeros((2, len(columns)))
            for votes, gains in training.grow(columns, lambda nodes: sum_votes(nodes, codes), workers):
                tally.add(votes)
                total += gains
            return Prediction(
                tally.outputs(training.standard), levelled(total[0], total[1], grades[fold][columns])
            )

        return predict

    def fit(self, data: Dataset, seed: int, workers: Workers) -> ForestModel:
        return ForestModel.fit(data, self.shape(FINAL_TREES), seed, workers)

    def restore(self, arrays: Mapping[str, Array], n_features: int, n_classes: int) -> ForestModel:
        return ForestModel.from_arrays(arrays, n_features, n_classes)

"""The `nbsvm` evaluator."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fsframe import AllFolds, Array, Dataset, Fold, Prediction, Workers, cells_at, hookimpl, param
from fsframe_plugins._shared.margins import as_probabilities, positive_classes
from fsframe_plugins._shared.simd import LANES
from fsframe_plugins.evaluators.nbsvm.counts import Counts
from fsframe_plugins.evaluators.nbsvm.descent import Method
from fsframe_plugins.evaluators.nbsvm.model import NbsvmModel
from fsframe_plugins.evaluators.nbsvm.terms import ENOUGH_ROWS, as_cells, by_rows, sample_of
from fsframe_plugins.evaluators.nbsvm.training import Trainer

ROWS_PER_TERM = 100


@dataclass
class Nbsvm:
    """A linear SVM on naive Bayes ratios, for words and other sparse counts (Wang and Manning)."""

    takes_sparse = True

    C: float = param(1.0, "The cost of missing a margin", minimum=1e-9, maximum=1e9, tune=(0.01, 100.0))
    alpha: float = param(1.0, "Added to each term's count in each class", minimum=1e-9, tune=(0.1, 10.0))
    beta: float = param(0.25, "The SVM's share, against naive Bayes", minimum=0, maximum=1, tune=(0.0, 1.0))
    refine: Method = param("none", "Go on by gradient descent on cross-entropy")
    epochs: int = param(10, "Passes over the rows when refining", minimum=1)

    def prepare(self, data: Dataset, folds: Sequence[Fold], seed: int, workers: Workers) -> AllFolds:
        cells = as_cells(data.values, data.schema.is_categorical)
        counts = Counts.learn(data, cells, [fold.train for fold in folds], workers)
        together = max(1, LANES // len(positive_classes(len(data.classes))))  # More would only take memory.

        def predict(columns: Array, numbers: Sequence[int]) -> list[Prediction]:
            sample = _training_rows(data, counts.terms.widths[columns])
            rows, predictions = by_rows(cells_at(cells, sample, columns)), []
            for first in range(0, len(numbers), together):
                batch = np.array(numbers[first : first + together])
                own = counts.select(columns, batch, sample)
                trained = self._trainer(seed).train(rows, data.labels[sample], own)
                for number, (model, margins) in zip(batch, trained, strict=True):
                    test = folds[number].test
                    if isinstance(sample, slice):
                        outputs = as_probabilities(margins[test])
                    else:
                        outputs = model.predict(cells_at(data.values, test, columns), workers)
                    predictions.append(Prediction(outputs, model.importances))
            return predictions

        return AllFolds(predict)

    def fit(self, data: Dataset, seed: int, workers: Workers) -> NbsvmModel:
        cells = as_cells(data.values, data.schema.is_categorical)
        counts = Counts.learn(data, cells, [np.arange(data.n_rows)], workers)
        sample = _training_rows(data, counts.terms.widths)
        own = counts._replace(weights=counts.weights[:, sample])
        ((model, _),) = self._trainer(seed).train(by_rows(cells[sample]), data.labels[sample], own)
        return model

    def restore(self, arrays: Mapping[str, Array], n_features: int, n_classes: int) -> NbsvmModel:
        return NbsvmModel.from_arrays(arrays, n_features, n_classes)

    def _trainer(self, seed: int) -> Trainer:
        return Trainer(self.C, self.alpha, self.beta, self.refine, self.epochs, seed)


def _training_rows(data: Dataset, widths: Array) -> Array | slice:
    """The rows to train on: a sample, where there are so few terms that more rows would gain little."""
    return sample_of(data.n_rows, max(ENOUGH_ROWS, ROWS_PER_TERM * int(widths.sum())))


@hookimpl
def fsframe_evaluators() -> dict[str, type]:
    return {"nbsvm": Nbsvm}

"""The `nbsvm` evaluator."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fsframe import AllFolds, Array, Dataset, Fold, Matrix, Prediction, Workers, hookimpl, param
from fsframe_plugins.lanes import LANES
from fsframe_plugins.margins import as_probabilities, positive_classes
from fsframe_plugins.nbsvm.counts import Counts
from fsframe_plugins.nbsvm.descent import Method, refine
from fsframe_plugins.nbsvm.dual import solve, sums
from fsframe_plugins.nbsvm.model import NbsvmModel
from fsframe_plugins.nbsvm.terms import Terms, as_cells

NEVER = -1e6  # The margin of a class that has no training rows.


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
        counts = Counts.learn(data, cells, [fold.train for fold in folds])

        def predict(columns: Array, numbers: Sequence[int]) -> list[Prediction]:
            subset = counts.select(columns, np.array(numbers))
            trained = self._train(cells[:, columns].tocsr(), data.labels, subset, seed)
            return [
                Prediction(as_probabilities(margins[folds[number].test]), model.importances)
                for number, (model, margins) in zip(numbers, trained, strict=True)
            ]

        return AllFolds(predict)

    def fit(self, data: Dataset, seed: int, workers: Workers) -> NbsvmModel:
        cells = as_cells(data.values, data.schema.is_categorical)
        counts = Counts.learn(data, cells, [np.arange(data.n_rows)])
        ((model, _),) = self._train(cells.tocsr(), data.labels, counts, seed)
        return model

    def restore(self, arrays: Mapping[str, Array], n_features: int, n_classes: int) -> NbsvmModel:
        return NbsvmModel.from_arrays(arrays, n_features, n_classes)

    def _train(
        self, rows: Matrix, labels: Array, counts: Counts, seed: int
    ) -> list[tuple[NbsvmModel, Array]]:
        """Each fold's model, and its margins for all rows."""
        all_ratios, sizes = counts.ratios(self.alpha)
        positives = np.array(positive_classes(counts.masses.shape[1]))
        values, margins = np.empty_like(all_ratios), np.empty((len(sizes), len(positives), len(labels)))
        losses = np.zeros((len(sizes), 0 if self.refine == "none" else 1 + self.epochs))
        jobs = np.indices(values.shape[:2]).reshape(2, -1)
        for first in range(0, jobs.shape[1], LANES):
            folds, problems = jobs[:, first : first + LANES]
            bags, ratios = counts.terms.bags(rows, folds), all_ratios[folds, problems]
            signs, costs = (
                (labels == positives[problems, np.newaxis]) * 2.0 - 1,
                self.C * counts.weights[folds],
            )
            weights = solve(bags, ratios, signs, costs)
            means = np.abs(weights).sum(axis=1) / sizes[folds]
            weights = ((1 - self.beta) * means[:, np.newaxis] + self.beta * weights) * (ratios != 0)
            for lane in range(len(folds)) if self.refine != "none" else ():
                start = bags.as_matrix(lane, ratios[lane]), signs[lane], costs[lane], weights[lane]
                weights[lane], curve = refine(*start, self.refine, self.epochs, seed)
                losses[folds[lane]] += curve
            values[folds, problems], margins[folds, problems] = weights * ratios, sums(bags, weights * ratios)
        biases, (cuts, widths) = NEVER * (counts.masses[:, positives] == 0), counts.terms
        return [
            (
                NbsvmModel(Terms(cuts[[n]], widths), values[n], biases[n], spreads, losses[n]),
                margins[n].T + biases[n],
            )
            for n, spreads in enumerate(counts.spreads(values))
        ]


@hookimpl
def fsframe_evaluators() -> dict[str, type]:
    return {"nbsvm": Nbsvm}

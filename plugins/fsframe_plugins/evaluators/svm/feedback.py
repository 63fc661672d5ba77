"""Li and Tang's feedback step: retrain with the unlabelled rows that look like the minority."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from fsframe import Array, Matrix, Workers
from fsframe_plugins._shared.distances import centre_of, nearest
from fsframe_plugins._shared.margins import as_probabilities
from fsframe_plugins._shared.preprocessing import Encoder, by_range, stacked
from fsframe_plugins._shared.stored_arrays import matrix_arrays, require_below, require_shape, stored_matrix
from fsframe_plugins.evaluators.svm.model import SvmModel

RATIO = 2

# From points, labels, weights and each class's total weight.
Trainer = Callable[[Encoder, Matrix, Array, Array, Array], SvmModel]


@dataclass(frozen=True)
class FeedbackModel:
    """An SVM that keeps its training rows. A row's prediction depends on the rows predicted with it."""

    first: SvmModel
    train: Trainer
    points: Matrix  # Of the rows before any sampler.
    labels: Array
    weights: Array

    @property
    def importances(self) -> Array | None:
        return self.first.importances

    @property
    def support(self) -> Array:
        return self.first.support

    def predict(self, values: Matrix, workers: Workers) -> Array:
        return as_probabilities(self.margins(values, workers))

    def margins(self, values: Matrix, workers: Workers) -> Array:
        minority = int(self.labels.mean() <= 0.5)
        unlabelled = self.first.encoder.encode(values)
        found = np.flatnonzero((self.first.margins(values, workers)[:, 0] > 0) == minority)
        points = stacked([[self.points], [unlabelled[found]]])
        labels = np.append(self.labels, np.full(len(found), minority))
        weights = np.append(self.weights, np.full(len(found), self.weights[self.labels == minority].mean()))
        few, many = np.flatnonzero(labels == minority), np.flatnonzero(labels != minority)
        space = by_range(points)
        kept = np.append(few, many[nearest(space[many], centre_of(space[few]), RATIO * len(few))])
        labels, weights = labels[kept], weights[kept] / weights[kept].mean()
        second = self.train(self.first.encoder, points[kept], labels, weights, np.bincount(labels, weights))
        return second.margins(values, workers)

    def to_arrays(self) -> dict[str, Array]:
        rows = {"labels": self.labels, "weights": self.weights, **matrix_arrays("points", self.points)}
        return self.first.to_arrays() | rows

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], first: SvmModel, train: Trainer) -> Self:
        points = stored_matrix("points", arrays, len(first.encoder.columns))
        require_shape(arrays["labels"], points.shape[0])
        require_shape(arrays["weights"], points.shape[0])
        require_below(arrays["labels"], 2)
        return cls(first, train, points, arrays["labels"], arrays["weights"])

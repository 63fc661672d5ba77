"""The `svm` evaluator."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from fsframe import (
    AllFolds,
    Array,
    Dataset,
    Fold,
    FoldPredictor,
    InputError,
    Matrix,
    Prediction,
    Workers,
    flag,
    hookimpl,
    param,
)
from fsframe_plugins._shared.margins import as_probabilities, linear_importances, positive_classes
from fsframe_plugins._shared.preprocessing import Encoder
from fsframe_plugins.evaluators.svm.feedback import FeedbackModel
from fsframe_plugins.evaluators.svm.gram import LINEAR, Gram, cached_rows
from fsframe_plugins.evaluators.svm.model import SvmModel
from fsframe_plugins.evaluators.svm.training import SvmProblems, solve

MANY_ROWS = 20_000
MATRICES = 4  # Each gets at most this part of the memory, however many threads there are.


@dataclass
class Svm:
    """A support vector machine, with scaling, imputation and encoding built in."""

    takes_sparse = True

    C: float = param(
        1.0, "The cost of a row on the wrong side of its margin", minimum=1e-9, tune=(0.01, 1000.0)
    )
    gamma: float | None = param(
        None,
        "How fast the RBF kernel falls; auto is 1 / columns",
        minimum=1e-12,
        maximum=1e6,
        tune=(1e-4, 10.0),
    )
    kernel: Literal["rbf", "linear"] = param("rbf", "The kernel. Only linear gives importances")
    class_weight: Literal["balanced"] | None = param(
        "balanced", "Each class counts equally; none for each row"
    )
    standardise: bool | None = param(
        None, "Scale each numeric column to a variance of 1; auto leaves words be"
    )
    feedback: bool = param(False, "Retrain with the predicted rows that look like the minority (Li and Tang)")
    memory: float = param(1000.0, "Megabytes of kernel values, for all threads together", minimum=1)

    @property
    def reads_unlabelled(self) -> bool:
        return self.feedback

    def caution(self, data: Dataset) -> str | None:
        n_problems = len(positive_classes(len(data.classes)))
        if n_problems * data.n_rows**2 <= MANY_ROWS**2:
            return None
        return (
            "An SVM's time grows with the classes and the square of the rows, so this takes about "
            f"{n_problems * (data.n_rows / 5000) ** 2:,.0f} times as long as two classes in 5,000 rows, "
            "or more. rf_us and nbsvm grow in proportion to the rows."
        )

    def prepare(
        self, data: Dataset, folds: Sequence[Fold], seed: int, workers: Workers
    ) -> AllFolds | FoldPredictor:
        if self.feedback:
            return lambda columns, fold: self._refit(data.select(columns), folds[fold])
        encoder = Encoder.learn(data.unsampled or data, self.standardise)
        points = encoder.encode(data.values)
        problems = [self._problems(data, fold.train) for fold in folds]
        matrix_bytes = 4 * data.n_rows * cached_rows(data.n_rows, self._matrix_bytes)
        room = threading.Semaphore(max(1, int(self.memory * 1e6 / matrix_bytes)))

        def predict(columns: Array, numbers: Sequence[int]) -> Iterator[Prediction]:
            dimensions = encoder.dimensions_of(columns)
            subset, variances = points[:, dimensions], encoder.variances[dimensions]
            with room:
                gram = Gram(subset, self._gamma(variances), self._matrix_bytes)
                for number in numbers:
                    solution, importances = solve(gram, problems[number]), None
                    if self.kernel == "linear":
                        weights = solution.coefficients.T @ subset
                        importances = linear_importances(weights, encoder.columns[dimensions], variances)
                    yield Prediction(as_probabilities(solution.margins[folds[number].test]), importances)

        return AllFolds(predict)

    def fit(self, data: Dataset, seed: int, workers: Workers) -> SvmModel | FeedbackModel:
        if self.feedback and len(data.classes) != 2:
            raise InputError(
                f"svm.feedback needs two classes. Set one against the rest with {flag('positive')}."
            )
        whole = data.unsampled or data
        encoder = Encoder.learn(whole, self.standardise)
        model = self._train(
            encoder, encoder.encode(data.values), *_labels_and_weights(data, np.arange(data.n_rows))
        )
        if not self.feedback:
            return model
        return FeedbackModel(
            model, self._train, encoder.encode(whole.values), whole.labels, whole.row_weights
        )

    def restore(
        self, arrays: Mapping[str, Array], n_features: int, n_classes: int
    ) -> SvmModel | FeedbackModel:
        model = SvmModel.from_arrays(arrays, n_features, n_classes)
        return FeedbackModel.from_arrays(arrays, model, self._train) if self.feedback else model

    @property
    def _matrix_bytes(self) -> float:
        return self.memory * 1e6 / MATRICES

    def _gamma(self, variances: Array) -> float:
        return LINEAR if self.kernel == "linear" else self.gamma or 1 / float(variances.sum() or 1)

    def _problems(self, data: Dataset, train: Array) -> SvmProblems:
        return SvmProblems.of(*_labels_and_weights(data, train), self.C, self.class_weight == "balanced")

    def _train(
        self, encoder: Encoder, points: Matrix, labels: Array, weights: Array, masses: Array
    ) -> SvmModel:
        gamma = self._gamma(encoder.variances)
        problems = SvmProblems.of(labels, weights, masses, self.C, self.class_weight == "balanced")
        return SvmModel.of(encoder, gamma, points, solve(Gram(points, gamma, self._matrix_bytes), problems))

    def _refit(self, data: Dataset, fold: Fold) -> Prediction:
        train = replace(data.take(fold.train), unsampled=data.unsampled, is_condensed=data.is_condensed)
        model = self.fit(train, 0, Workers(1))
        return Prediction(model.predict(data.take(fold.test).values, Workers(1)), model.importances)


def _labels_and_weights(data: Dataset, train: Array) -> tuple[Array, Array, Array]:
    """Every row's label and weight, which is 0 outside `train`, and each class's total weight."""
    weights = np.bincount(train, data.row_weights[train], data.n_rows)
    basis, rows = (data.unsampled, slice(None)) if data.unsampled and data.is_condensed else (data, train)
    masses = np.bincount(basis.labels[rows], basis.row_weights[rows], len(data.classes))
    return data.labels, weights / basis.row_weights[rows].mean(), masses


@hookimpl
def fsframe_evaluators() -> dict[str, type]:
    return {"svm": Svm}

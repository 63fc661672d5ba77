"""A fitted support vector machine."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from fsframe import Array, Matrix, Workers
from fsframe_plugins._shared.margins import as_probabilities, linear_importances, positive_classes
from fsframe_plugins._shared.preprocessing import Encoder
from fsframe_plugins._shared.stored_arrays import matrix_arrays, require_below, require_shape, stored_matrix
from fsframe_plugins.evaluators.svm.gram import LINEAR, Kernel
from fsframe_plugins.evaluators.svm.training import Solution

PREDICTED_CELLS = 2**21


@dataclass(frozen=True)
class SvmModel:
    encoder: Encoder
    gamma: float
    vectors: Matrix  # The support vectors. Under a linear kernel, their weighted sum for each problem.
    coefficients: Array  # By vector and then problem.
    biases: Array
    support: Array  # The support vectors' numbers among the training rows.

    @classmethod
    def of(cls, encoder: Encoder, gamma: float, points: Matrix, solution: Solution) -> Self:
        support = np.flatnonzero(solution.coefficients.any(axis=1))
        vectors, coefficients = points[support], solution.coefficients[support]
        if gamma == LINEAR:
            vectors = (coefficients.T @ vectors).astype(np.float32)
            coefficients = np.eye(len(solution.biases))
        return cls(encoder, gamma, vectors, coefficients, solution.biases, support)

    @property
    def importances(self) -> Array | None:
        if self.gamma != LINEAR:
            return None
        return linear_importances(self.vectors, self.encoder.columns, self.encoder.variances)

    def predict(self, values: Matrix, workers: Workers) -> Array:
        return as_probabilities(self.margins(values, workers))

    def margins(self, values: Matrix, workers: Workers) -> Array:
        """The margins, by row and then problem."""
        n_rows, n_vectors = values.shape[0], self.vectors.shape[0]
        # In float64, so that a row's margin does not depend on how BLAS groups the rows.
        kernel = Kernel(self.encoder.encode(values).astype(float), self.vectors.astype(float), self.gamma)
        step = PREDICTED_CELLS // (n_vectors + 1) + 1

        def block_margins(start: int) -> Array:
            similarities = np.empty((min(step, n_rows - start), n_vectors), np.float32)
            kernel.fill(slice(start, start + step), similarities)
            return similarities @ self.coefficients + self.biases

        return np.concatenate(list(workers.map(block_margins, range(0, max(n_rows, 1), step))))

    def to_arrays(self) -> dict[str, Array]:
        return {
            **self.encoder._asdict(),
            **matrix_arrays("vectors", self.vectors),
            "gamma": np.array(self.gamma),
            "coefficients": self.coefficients,
            "biases": self.biases,
            "support": self.support,
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], n_features: int, n_classes: int) -> Self:
        encoder = Encoder(*(arrays[name] for name in Encoder._fields))
        n_problems = len(positive_classes(n_classes))
        vectors = stored_matrix("vectors", arrays, len(encoder.columns))
        for field in encoder:
            require_shape(field, len(encoder.columns))
        require_below(encoder.columns, n_features)
        require_shape(arrays["coefficients"], vectors.shape[0], n_problems)
        require_shape(arrays["biases"], n_problems)
        gamma = float(arrays["gamma"])
        return cls(encoder, gamma, vectors, arrays["coefficients"], arrays["biases"], arrays["support"])

"""The `support_vectors` sampler."""

from dataclasses import dataclass, replace

from fsframe import Array, Dataset, Workers
from fsframe_plugins.evaluators.svm.evaluator import Svm


@dataclass
class SupportVectors:
    """Train an SVM once, and keep its support vectors. With the `svm` evaluator, it has the same settings."""

    takes_sparse = True
    condenses = True

    def sample(self, data: Dataset, seed: int, evaluator: object = None) -> Array:
        svm = replace(evaluator, feedback=False) if isinstance(evaluator, Svm) else Svm()
        return svm.fit(data, seed, Workers(1)).support

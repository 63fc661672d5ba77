"""The samplers, with imbalanced-learn's `fit_resample`. Each leaves the kept rows in `sample_indices_`."""

from typing import Any, ClassVar

import numpy as np
from imblearn.base import BaseSampler

from fsframe import Array, Dataset, Workers
from fsframe_plugins.estimators.base import PluginEstimator, as_values
from fsframe_plugins.evaluators.svm.evaluator import Svm
from fsframe_plugins.samplers.undersampling import Centroid, DensityRows, KMeansRows, RandomRows


class RowSampler(PluginEstimator, BaseSampler):  # type: ignore[misc]
    _sampling_type = "bypass"  # `ratio` stands in for imbalanced-learn's strategies.
    _parameter_constraints: ClassVar[dict[str, Any]] = {}
    sampling_strategy = "auto"

    def _fit_resample(self, X: Any, y: Array) -> tuple[Any, Array]:
        classes, labels = np.unique(y, return_inverse=True)
        plugin, data = self._start(), Dataset(*as_values(X), labels, tuple(map(str, classes)))
        with Workers(1):
            self.sample_indices_ = self._rows(plugin, data, classes)
        return X[self.sample_indices_], y[self.sample_indices_]

    def _rows(self, plugin: Any, data: Dataset, classes: Array) -> Array:
        return plugin.sample(data, self._seed())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.sampler_tags.sample_indices = True
        return tags


class RandomSampler(RowSampler):
    """Keep `ratio` majority rows for each minority row, at random."""

    _plugin = RandomRows

    def __init__(self, ratio: float = 1.0, *, random_state: Any = None) -> None:
        self.ratio = ratio
        self.random_state = random_state


class KMeansSampler(RowSampler):
    """Keep `ratio` majority rows for each minority row: those nearest the centres of k-means clusters."""

    _plugin = KMeansRows

    def __init__(self, ratio: float = 1.0, *, clusters: int = 8, random_state: Any = None) -> None:
        self.ratio = ratio
        self.clusters = clusters
        self.random_state = random_state


class CentroidSampler(RowSampler):
    """Keep `ratio` majority rows for each minority row: those nearest the minority's centre (Li and Tang)."""

    _plugin = Centroid

    def __init__(self, ratio: float = 2.0) -> None:
        self.ratio = ratio


class NSDCSampler(RowSampler):
    """Keep `ratio` majority rows for each minority row: those most like the centres of NSDC's clusters."""

    _plugin = DensityRows

    def __init__(self, ratio: float = 1.0, *, neighbours: int = 10, threshold: float | None = None) -> None:
        self.ratio = ratio
        self.neighbours = neighbours
        self.threshold = threshold


class SupportVectorSampler(RowSampler):
    """Keep the support vectors of an SVMClassifier with these parameters.

    They give the same model again only under the full fit's scaling, kernel and class weights. So scale the
    columns first, and pass `gamma_` and `class_weight_` on to the SVM that follows. With more than two
    classes that needs `class_weight=None`, since each is balanced against the rest in a problem of its own.
    """

    _plugin = Svm

    def __init__(
        self,
        C: float = 1.0,
        *,
        gamma: float | None = None,
        kernel: str = "rbf",
        class_weight: Any = "balanced",
        standardise: bool = True,
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.kernel = kernel
        self.class_weight = class_weight
        self.standardise = standardise

    def _rows(self, plugin: Any, data: Dataset, classes: Array) -> Array:
        model = plugin.fit(data, 0, Workers(1))
        self.gamma_, self.class_weight_ = model.gamma, self.class_weight
        if self.class_weight == "balanced" and len(classes) == 2:
            weights = data.n_rows / (2 * data.class_counts)
            self.class_weight_ = dict(zip(classes.tolist(), weights, strict=True))
        return model.support

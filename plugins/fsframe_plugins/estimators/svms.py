"""The support vector machines. They take sparse matrices, missing values, and text or category columns."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.utils import Tags, compute_class_weight

from fsframe import Array, Dataset
from fsframe_plugins.estimators.base import Classifier
from fsframe_plugins.evaluators.nbsvm.evaluator import Nbsvm
from fsframe_plugins.evaluators.svm.evaluator import Svm


class MarginClassifier(Classifier):
    def decision_function(self, X: Any) -> Array:
        """Margins: the second class's of two, and otherwise each class's against the rest."""
        margins = self._call("margins", X)
        return margins.ravel() if len(self.classes_) == 2 else margins

    def predict(self, X: Any) -> Array:
        margins = self.decision_function(X)
        return self.classes_[(margins > 0).astype(np.intp) if margins.ndim == 1 else margins.argmax(axis=1)]


class SVMClassifier(MarginClassifier):
    """The `svm` evaluator's model. `fsframe plugins svm` explains the parameters.

    As in SVC, `class_weight` may also be a dict, and a row's weights multiply its C.

    Attributes
    ----------
    classes_ : the labels
    support_ : the support vectors' numbers among the training rows
    feature_importances_ : under a linear kernel, each column's share of the margins' spread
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
        feedback: bool = False,
        memory: float = 1000.0,
        n_jobs: int | None = -1,
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.kernel = kernel
        self.class_weight = class_weight
        self.standardise = standardise
        self.feedback = feedback
        self.memory = memory
        self.n_jobs = n_jobs

    @property
    def support_(self) -> Array:
        return self.model_.support

    def _adapt(self, data: Dataset) -> tuple[Any, Dataset]:
        if isinstance(self.class_weight, Mapping):
            by_class = compute_class_weight(dict(self.class_weight), classes=self.classes_, y=self.classes_)
            svm = self._start(class_weight=None)
            data = replace(data, weights=data.row_weights * by_class[data.labels])
        else:
            svm = self._start()
        return replace(svm, C=svm.C * data.row_weights.mean()), data  # The evaluator scales weights to 1.


class NBSVMClassifier(MarginClassifier):
    """The `nbsvm` evaluator's model (Wang and Manning). `fsframe plugins nbsvm` explains the parameters.

    Attributes
    ----------
    classes_ : the labels
    feature_importances_ : each column's share of the margins' spread
    loss_curve_ : with `refine`, the loss at the start and after each epoch
    """

    _plugin = Nbsvm

    def __init__(
        self,
        C: float = 1.0,
        *,
        alpha: float = 1.0,
        beta: float = 0.25,
        refine: str = "none",
        epochs: int = 10,
        random_state: Any = None,
    ) -> None:
        self.C = C
        self.alpha = alpha
        self.beta = beta
        self.refine = refine
        self.epochs = epochs
        self.random_state = random_state

    @property
    def loss_curve_(self) -> Array:
        return self.model_.losses

    def _adapt(self, data: Dataset) -> tuple[Any, Dataset]:
        nbsvm, scale = self._start(), data.row_weights.mean()  # The evaluator scales weights to 1.
        return replace(nbsvm, C=nbsvm.C * scale, alpha=nbsvm.alpha / scale), data

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # On measurements, which it cuts at their medians.
        return tags

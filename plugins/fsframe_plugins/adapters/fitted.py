"""A fitted scikit-learn model: its predictions, its importances, and its storage with skops."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from fsframe import Array, InputError, Matrix, Schema, Workers, flag
from fsframe_plugins._shared.margins import as_probabilities, linear_importances
from fsframe_plugins._shared.preprocessing import squared_norms
from fsframe_plugins.adapters.inputs import NumericInputs, PipelineInputs
from fsframe_plugins.adapters.template import running

DECISION_SHARE = 0.501  # Over half, so the model's own decision is the likeliest class.
SPREAD_ROWS = 500  # Enough to measure a column's spread.


@dataclass(frozen=True)
class FittedEstimator:
    config: Mapping[str, object]
    inputs: PipelineInputs | NumericInputs
    estimator: Any
    labels: dict[Any, int]  # For each class as the estimator knows it.
    n_classes: int
    decides: bool
    importances: Array | None

    def predict(self, values: Matrix, workers: Workers) -> Array:
        if not self.n_classes:
            return self._ask("predict", values)
        if hasattr(self.estimator, "predict_proba"):
            shares = self._ask("predict_proba", values)
        elif hasattr(self.estimator, "decision_function"):
            shares = as_probabilities(self._ask("decision_function", values).reshape(values.shape[0], -1))
        else:
            return self.decisions(values)
        outputs = np.zeros((len(shares), self.n_classes))
        names = getattr(self.estimator, "classes_", sorted(self.labels))
        outputs[:, [self.labels[name] for name in names]] = shares
        return outputs + DECISION_SHARE * (self.decisions(values) - outputs) if self.decides else outputs

    def decisions(self, values: Matrix) -> Array:
        names, rows = np.unique(self._ask("predict", values).ravel(), return_inverse=True)
        return np.eye(self.n_classes)[[self.labels[name] for name in names]][rows]

    def to_arrays(self) -> dict[str, Array]:
        from skops.io import dumps  # Slow to import.

        plain = (
            asdict(self.inputs.schema) if isinstance(self.inputs, PipelineInputs) else self.inputs._asdict()
        )
        return {"skops": np.frombuffer(dumps(vars(self) | {"inputs": plain}), np.uint8)}

    def _ask(self, method: str, values: Matrix) -> Array:
        with running(self.config):
            return np.asarray(getattr(self.estimator, method)(self.inputs(values)))


@dataclass
class Restorer:
    """Loads a stored model with skops, which builds only the types that are trusted."""

    trusted: Collection[str]
    takes_sparse: bool

    def restore(self, arrays: Mapping[str, Array], n_features: int, n_classes: int) -> FittedEstimator:
        from skops.io import get_untrusted_types, loads

        stored = arrays["skops"].tobytes()
        if doubted := [name for name in get_untrusted_types(data=stored) if name not in self.trusted]:
            raise InputError(
                "this model holds types that could do harm if someone else wrote the file. "
                f"If you trust where it came from, add {flag('trust')} {','.join(doubted)}"
            )
        try:
            parts = loads(stored, trusted=list(self.trusted))
        except ImportError as error:
            raise InputError(f"this model needs the module {error.name}, which is not installed.") from error
        inputs = parts.pop("inputs")
        if "names" in inputs:
            return FittedEstimator(inputs=PipelineInputs(Schema(**inputs)), **parts)
        return FittedEstimator(inputs=NumericInputs(**inputs), **parts)


def importances_of(model: Any, rows: Matrix, owners: Array) -> Array | None:
    """A model's importances, if it has any. `owners` maps the columns of `rows` to the subset's."""
    from sklearn.base import OneToOneFeatureMixin
    from sklearn.impute import SimpleImputer

    *steps, last = [step for _, step in model.steps] if hasattr(model, "steps") else [model]
    steps = [
        step for step in steps if step not in (None, "passthrough") and not hasattr(step, "fit_resample")
    ]
    if not all(isinstance(step, OneToOneFeatureMixin | SimpleImputer) for step in steps):
        return None
    if (weights := getattr(last, "coef_", None)) is not None:
        points = rows[:: 1 + rows.shape[0] // SPREAD_ROWS]
        for step in steps:
            points = step.transform(points)
        if points.shape[1] != len(owners):
            return None
        weights = weights.toarray() if hasattr(weights, "toarray") else np.asarray(weights)
        found = linear_importances(weights.reshape(-1, len(owners)), owners, _variances(points))
    else:
        gains = _gains(last)
        if np.shape(gains) != owners.shape:
            return None
        found = np.bincount(owners, gains)
    return np.nan_to_num(found, posinf=0).clip(0)


def _gains(model: Any) -> Any:
    if type(model).__module__ == "sklearn.ensemble._forest":
        # A forest's own property takes longer to check each tree than to read it.
        return sum(tree.tree_.compute_feature_importances() for tree in model.estimators_)
    return getattr(model, "feature_importances_", None)


def _variances(points: Matrix) -> Array:
    if not hasattr(points, "toarray"):
        return np.asarray(points, float).var(axis=0)
    means = np.asarray(points.mean(axis=0)).ravel()
    return np.maximum(np.asarray(squared_norms(points.T)).ravel() / points.shape[0] - means**2, 0)

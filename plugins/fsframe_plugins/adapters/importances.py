"""What a fitted scikit-learn model can tell about its columns."""

from typing import Any

import numpy as np

from fsframe import Array, Matrix
from fsframe_plugins._shared.margins import linear_importances
from fsframe_plugins._shared.preprocessing import squared_norms

SPREAD_ROWS = 500  # Enough to measure a column's spread.


def importances_of(model: Any, rows: Matrix, owners: Array) -> Array | None:
    """`owners` holds the subset's column behind each of those in `rows`."""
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

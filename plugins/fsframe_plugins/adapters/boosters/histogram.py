"""scikit-learn's HistGradientBoostingClassifier and HistGradientBoostingRegressor."""

from typing import Any

import numpy as np

from fsframe import Dataset
from fsframe_plugins.adapters.boosters.base import Library, Rows, narrowed_groups, weight_options
from fsframe_plugins.adapters.columns import Columns

AUTO_STOPPING_ROWS = 10_000  # Beyond these, early_stopping="auto" is on.


class HistGradientBoosting(Library):
    def restrain(self, model: Any) -> None:
        model.verbose = 0  # Its threads are OpenMP's, which `Workers` limits.

    def narrow(self, model: Any, columns: Columns) -> list[int]:
        if model.monotonic_cst is not None:
            model.monotonic_cst = columns.values(model.monotonic_cst, 0)
        if not isinstance(model.interaction_cst, str | None):
            model.interaction_cst = narrowed_groups(model.interaction_cst, columns) or None
        if isinstance(model.categorical_features, str | None):
            return []
        categorical = columns.positions(model.categorical_features)
        model.categorical_features = categorical or None
        return categorical

    def most_levels(self, model: Any) -> int | None:
        return int(model.max_bins)

    def stops_early(self, model: Any, data: Dataset) -> bool:
        """Only where its own random split would ignore groups or time."""
        is_on = data.n_rows > AUTO_STOPPING_ROWS if model.early_stopping == "auto" else model.early_stopping
        is_structured = data.units is not None or data.order is not None
        return bool(is_on and is_structured and model.validation_fraction is not None)

    def fit(self, model: Any, train: Rows, stopping: Rows | None, categorical: list[int]) -> Any:
        from sklearn.ensemble import HistGradientBoostingRegressor
        from sklearn.utils.validation import has_fit_parameter

        options = weight_options(train)
        model.categorical_features = categorical or None
        if stopping is not None:
            model.early_stopping = has_fit_parameter(HistGradientBoostingRegressor, "X_val")  # Since 1.7.
            if model.early_stopping:
                options |= dict(zip(("X_val", "y_val", "sample_weight_val"), stopping, strict=True))
        return model.fit(train.inputs, train.targets, **options)

    def gains(self, model: Any) -> Any:
        nodes = np.concatenate([tree.nodes for trees in model._predictors for tree in trees])
        splits = nodes[nodes["is_leaf"] == 0]
        gains = np.bincount(splits["feature_idx"], splits["gain"], model.n_features_in_)
        if model.is_categorical_ is None:
            return gains
        # Its trees number the categorical columns first.
        return gains[np.argsort(np.argsort(~model.is_categorical_, kind="stable"))]

"""XGBoost."""

import json
from typing import Any

from fsframe import Dataset
from fsframe_plugins.adapters.boosters.base import Library, Rows, as_list, narrowed_groups, weight_options
from fsframe_plugins.adapters.columns import Columns


class XGBoost(Library):
    def restrain(self, model: Any) -> None:
        getattr(model, "kwargs", {}).pop("nthread", None)
        model.set_params(n_jobs=1, verbosity=0, enable_categorical=self.most_levels(model) != 0)
        if model.booster != "gblinear":
            model.importance_type = "total_gain"

    def narrow(self, model: Any, columns: Columns) -> list[int]:
        if model.monotone_constraints is not None:
            model.monotone_constraints = tuple(columns.values(as_list(model.monotone_constraints), 0))
        if groups := as_list(model.interaction_constraints):
            # A column in no group interacts with no other, just as one in a group of its own.
            model.interaction_constraints = json.dumps(narrowed_groups(groups, columns) or [[0]])
        if getattr(model, "feature_weights", None) is not None:
            model.feature_weights = columns.values(model.feature_weights, 1.0)
        if model.feature_types is None:
            return []
        model.feature_types = columns.values(model.feature_types, "q")
        return [position for position, kind in enumerate(model.feature_types) if kind == "c"]

    def most_levels(self, model: Any) -> int | None:
        return 0 if model.booster == "gblinear" or model.tree_method == "exact" else None

    def stops_early(self, model: Any, data: Dataset) -> bool:
        return bool(model.early_stopping_rounds) or any(map(_is_stopper, model.callbacks or ()))

    def fit(self, model: Any, train: Rows, stopping: Rows | None, categorical: list[int]) -> Any:
        options = weight_options(train)
        if categorical:
            model.feature_types = ["c" if n in categorical else "q" for n in range(train.inputs.shape[1])]
        if stopping is None:
            model.early_stopping_rounds = None
            model.callbacks = [each for each in model.callbacks or () if not _is_stopper(each)] or None
        else:
            options |= {"eval_set": [(stopping.inputs, stopping.targets)], "verbose": False}
            if stopping.weights is not None:
                options["sample_weight_eval_set"] = [stopping.weights]
        return model.fit(train.inputs, train.targets, **options)

    def gains(self, model: Any) -> Any:
        booster = model.get_booster()
        if (best := booster.attr("best_iteration")) is not None:  # Later trees take no part in predictions.
            booster = booster[: int(best) + 1]
        gains = booster.get_score(importance_type="total_gain")
        names = booster.feature_names or [f"f{n}" for n in range(booster.num_features())]
        return [gains.get(name, 0.0) for name in names]


def _is_stopper(callback: Any) -> bool:
    return any(base.__name__ == "EarlyStopping" for base in type(callback).__mro__)

"""LightGBM, most of whose parameters have several names."""

import inspect
import sys
from typing import Any

from fsframe import Dataset
from fsframe_plugins.adapters.boosters.base import Library, Rows, as_list, narrowed_groups, weight_options
from fsframe_plugins.adapters.columns import Columns

THREADS = ("num_threads", "num_thread", "nthread", "nthreads")
PATIENCE = ("early_stopping_round", "early_stopping_rounds", "early_stopping", "n_iter_no_change")
CATEGORICAL = ("categorical_feature", "categorical_features", "cat_feature", "cat_column")
MONOTONE = ("monotone_constraints", "monotone_constraint", "monotonic_cst", "mc")
GAIN_FACTORS = ("feature_contri", "feature_contrib", "feature_penalty", "fc", "fp")
# The parameters with a value for each column, and the value that changes nothing.
BY_COLUMN = {
    **dict.fromkeys((*MONOTONE, "cegb_penalty_feature_lazy", "cegb_penalty_feature_coupled"), 0),
    **dict.fromkeys(GAIN_FACTORS, 1),
    "max_bin_by_feature": 255,
}


class LightGBM(Library):
    def restrain(self, model: Any) -> None:
        _unset(model, (*THREADS, "verbosity"))
        model.set_params(n_jobs=1, verbose=-1, importance_type="gain")

    def narrow(self, model: Any, columns: Columns) -> list[int]:
        params = {key: value for key, value in model.get_params().items() if value is not None}
        changes: dict[str, Any] = {
            key: columns.values(as_list(params[key]), neutral)
            for key, neutral in BY_COLUMN.items()
            if len(params.get(key, ()))
        }
        if groups := params.get("interaction_constraints"):
            groups = as_list(f"[{groups}]") if isinstance(groups, str) else groups
            changes["interaction_constraints"] = narrowed_groups(groups, columns) or None
            if changes["interaction_constraints"] is None:  # A column in no group is never split on.
                changes["min_gain_to_split"] = sys.float_info.max
        declared = [key for key in (*CATEGORICAL, "categorical_column") if key in params]
        categorical = [place for key in declared for place in columns.positions(_selection(params[key]))]
        _unset(model, declared)
        if categorical:
            changes["categorical_column"] = categorical
        if changes:
            model.set_params(**changes)
        return categorical

    def stops_early(self, model: Any, data: Dataset) -> bool:
        return any((getattr(model, key, None) or 0) > 0 for key in PATIENCE)

    def fit(self, model: Any, train: Rows, stopping: Rows | None, categorical: list[int]) -> Any:
        options = weight_options(train)
        if categorical:
            _unset(model, ["categorical_column"])
            options["categorical_feature"] = categorical
        if stopping is None:
            _unset(model, PATIENCE)
            return model.fit(train.inputs, train.targets, **options)
        if "eval_X" in inspect.signature(model.fit).parameters:  # Since 4.7, which deprecates eval_set.
            options |= {"eval_X": stopping.inputs, "eval_y": stopping.targets}
        else:
            options["eval_set"] = [(stopping.inputs, stopping.targets)]
        if stopping.weights is not None:
            options["eval_sample_weight"] = [stopping.weights]
        if model.class_weight is not None:
            options["eval_class_weight"] = [model.class_weight]
        return model.fit(train.inputs, train.targets, **options)

    def gains(self, model: Any) -> Any:
        return model.booster_.feature_importance("gain")


def _selection(value: Any) -> Any:
    """Columns from a list, or from LightGBM's own "0,2" and "name:a,b"."""
    if not isinstance(value, str):
        return value
    if value.startswith("name:"):
        return value.removeprefix("name:").split(",")
    return [] if value == "auto" else as_list(value)


def _unset(model: Any, keys: Any) -> None:
    for key in keys:  # set_params can add such parameters, but not remove them.
        model._other_params.pop(key, None)
        vars(model).pop(key, None)

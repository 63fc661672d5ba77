"""CatBoost, whose `get_params` lists only the parameters that were set."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from fsframe import Dataset, InputError, flag
from fsframe_plugins.adapters.boosters.base import Library, Rows, as_list, weight_options
from fsframe_plugins.adapters.columns import Columns
from fsframe_plugins.adapters.nesting import constant_model

PATIENCE = ("early_stopping_rounds", "od_wait", "od_pval", "od_type", "use_best_model")
# The parameters with a value for each column, and the value that changes nothing.
BY_COLUMN = {
    "monotone_constraints": 0,
    "feature_weights": 1,
    "first_feature_use_penalties": 0,
    "per_object_feature_penalties": 0,
}


class CatBoost(Library):
    needs_integer_codes = True

    def restrain(self, model: Any) -> None:
        params = model.get_params()
        for key in ("text_features", "embedding_features"):
            if params.get(key):
                raise InputError(f"CatBoost's {key} cannot be searched. Drop them, or use {flag('text')}.")
        _unset(model, ("verbose", "verbose_eval", "silent", "save_snapshot"))
        model.set_params(thread_count=1, logging_level="Silent", allow_writing_files=False)
        if not params.keys() & {"random_seed", "random_state"}:
            model.set_params(random_state=None)  # So that it follows the seed.

    def narrow(self, model: Any, columns: Columns) -> list[int]:
        params = model.get_params()
        for key in BY_COLUMN.keys() & params.keys():
            model.set_params(**{key: columns.values(_by_column(params[key]), BY_COLUMN[key])})
        for key in {"cat_features", "ignored_features"} & params.keys():
            _unset(model, [key])
            if positions := columns.positions(params[key]):
                model.set_params(**{key: positions})
        return model.get_params().get("cat_features", [])

    def stops_early(self, model: Any, data: Dataset) -> bool:
        return any(map(model.get_params().get, PATIENCE))

    def fit(self, model: Any, train: Rows, stopping: Rows | None, categorical: list[int]) -> Any:
        from catboost import CatBoostError, Pool

        def pool(rows: Rows) -> Any:
            return Pool(rows.inputs, rows.targets, categorical, weight=rows.weights, thread_count=1)

        _unset(model, ["cat_features", *(PATIENCE if stopping is None else ())])
        try:
            return model.fit(pool(train), None, eval_set=stopping and pool(stopping))
        except CatBoostError as error:
            if "All features are either constant or ignored" not in str(error):
                raise
        return constant_model(model).fit(train.inputs, train.targets, **weight_options(train))

    def gains(self, model: Any) -> Any:
        return model.feature_importances_  # It keeps no gains. This is how far the splits move predictions.

    def predict_options(self) -> dict[str, Any]:
        return {"thread_count": 1}


def make_clonable(model: Any) -> Any:
    """scikit-learn's `clone` refuses a CatBoost model that has a list or a dict among its parameters."""
    model.__sklearn_clone__ = partial(_clone, model)
    return model


def _clone(model: Any) -> Any:
    return make_clonable(type(model)().set_params(**model.get_params()))


def _by_column(value: Any) -> Any:
    """Values by column from a list, a dict, or CatBoost's own "(1,0,-1)" and "a:1,2:-1"."""
    if not isinstance(value, str) or ":" not in value:
        return as_list(value)
    pairs = (each.strip().rpartition(":") for each in value.split(","))
    return {int(key) if key.isdecimal() else key: as_list(number)[0] for key, _, number in pairs}


def _unset(model: Any, keys: Iterable[str]) -> None:
    for key in keys:  # set_params can add parameters, but not remove them.
        model._init_params.pop(key, None)

"""Gradient boosting libraries, known by their classes' modules so that none is imported."""

from typing import Any

from fsframe_plugins.adapters.boosters.base import Library
from fsframe_plugins.adapters.boosters.catboost import CatBoost
from fsframe_plugins.adapters.boosters.histogram import HistGradientBoosting
from fsframe_plugins.adapters.boosters.lightgbm import LightGBM
from fsframe_plugins.adapters.boosters.xgboost import XGBoost

LIBRARIES: dict[tuple[str, str], Library] = {
    ("lightgbm", "LGBMModel"): LightGBM(),
    ("xgboost", "XGBModel"): XGBoost(),
    ("catboost", "CatBoost"): CatBoost(),
    ("sklearn", "BaseHistGradientBoosting"): HistGradientBoosting(),
}


def library_of(model: Any) -> Library | None:
    bases = ((base.__module__.partition(".")[0], base.__name__) for base in type(model).__mro__)
    return next((LIBRARIES[base] for base in bases if base in LIBRARIES), None)

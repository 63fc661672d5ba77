"""Fit a booster, bare or at the end of a pipeline, with native categories and early stopping."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from fsframe import Array, Dataset, Fold, InputError, make_holdout
from fsframe_plugins.adapters.boosters.base import Library, Rows
from fsframe_plugins.adapters.boosters.codes import CategoryCodes
from fsframe_plugins.adapters.columns import Columns
from fsframe_plugins.adapters.narrowing import narrow_steps
from fsframe_plugins.adapters.nesting import constant_model, transformed
from fsframe_plugins.adapters.weights import step_options

STOPPING_PARTS = 5  # One of them decides when to stop.


class FittedSteps(NamedTuple):
    steps: list[Any]  # The transformers that were fitted apart from the model.
    codes: CategoryCodes | None
    model: Any


def fit_booster(
    library: Library,
    steps: list[Any],
    rows: Rows,
    columns: Columns,
    coded: list[int],
    data: Dataset,
    seed: int,
) -> FittedSteps:
    """Fit these steps, of which the last is the booster. `coded` are the columns of `rows` that hold codes.

    Pipeline.fit could not put the stopping rows through the transformers, nor tell what columns they make.
    """
    *steps, model = steps
    columns = narrow_steps(steps, columns)
    if not columns.kept:
        return FittedSteps([], None, constant_model(model).fit(*rows))
    stopping = None
    if library.stops_early(model, data) and (split := _stopping_split(data, seed)):
        rows, stopping = (_taken(rows, side) for side in split)
    for step in steps:
        rows = _fit_step(step, rows)
    if None in columns.kept and hasattr(rows.inputs, "columns"):
        columns = replace(columns, kept=tuple(map(str, rows.inputs.columns)))
    declared = [*coded, *library.narrow(model, columns)]
    codes = CategoryCodes.learn(
        rows.inputs, declared, library.most_levels(model), library.needs_integer_codes
    )
    if stopping is not None:
        stopping = stopping._replace(inputs=codes(transformed(steps, stopping.inputs)))
    fitted = library.fit(model, rows._replace(inputs=codes(rows.inputs)), stopping, list(codes.levels))
    return FittedSteps(steps, codes, fitted)


def _stopping_split(data: Dataset, seed: int) -> Fold | None:
    """Rows to train on and rows to stop by. None where that would leave a class nothing to learn from."""
    try:
        split = make_holdout(data, seed, STOPPING_PARTS)
    except InputError:
        return None
    loses_class = data.classes and not np.isin(data.labels[split.test], data.labels[split.train]).all()
    return None if loses_class else split


def _taken(rows: Rows, numbers: Array) -> Rows:
    inputs, targets, weights = rows
    inputs = inputs.iloc[numbers].reset_index(drop=True) if hasattr(inputs, "iloc") else inputs[numbers]
    return Rows(inputs, targets[numbers], None if weights is None else weights[numbers])


def _fit_step(step: Any, rows: Rows) -> Rows:
    inputs, targets, weights = rows
    if hasattr(step, "fit_resample"):
        inputs, targets = step.fit_resample(inputs, targets)
    elif hasattr(step, "fit_transform"):
        inputs = step.fit_transform(inputs, targets, **step_options(step, weights))
    else:
        inputs = step.fit(inputs, targets, **step_options(step, weights)).transform(inputs)
    return Rows(inputs, targets, weights)

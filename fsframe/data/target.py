"""Decide whether a target is for classification or regression, and read a regression target."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fsframe.arrays import Array
from fsframe.data.cells import NumberReading, are_padded_codes, to_floats
from fsframe.data.dataset import Task
from fsframe.data.labels import FEW_ROWS, LIKELY_CLASSES, Labels, most_classes, require_labels
from fsframe.errors import InputError, flag

MOST_CODES = 60  # More whole numbers in a row are a scale, unless each has as many rows.
SURELY_CLASSES = 10  # So few different values are classes, unless the user's choices say otherwise.
LARGEST = 1e100  # Its square must stay finite.


@dataclass(frozen=True)
class RegressionTarget:
    """Stands in for Labels where the target is a number."""

    classes: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def values(self) -> Array:
        return np.zeros(0)

    def encode(self, cells: "pd.Series[Any]", source: str) -> Array:
        require_labels(cells, source)
        numbers = to_floats(cells)
        if len(strays := cells[~(np.abs(numbers) < LARGEST)]):
            raise InputError(
                f'the target "{cells.name}" must hold finite numbers for regression, but row '
                f'{strays.index[0]} of {source} has "{strays.iloc[0]}".'
            )
        return numbers


def read_target(
    cells: "pd.Series[Any]",
    positive: object,
    task: str,
    suited: Task | None,
    decimal: str | None,
    source: str,
    is_exact: bool = False,
) -> tuple[Labels | RegressionTarget, "pd.Series[Any]"]:
    """How to encode the target, and its cells. `suited` is the only task that the model and metric allow."""
    require_labels(cells, source)
    if is_exact and suited is None and isinstance(cells.iloc[0], str):
        suited = "classification"  # A program that means whole numbers does not give them as text.
    if (
        task == "auto"
        and suited != "regression"
        and cells.dtype.kind == "O"
        and are_padded_codes(cells.unique())
    ):
        task = "classification"
    is_open = task == "auto" and positive is None
    if task == "regression" or (is_open and (suited == "regression" or cells.nunique() > SURELY_CLASSES)):
        try:
            numbers = read_numbers(cells, decimal, source)
        except InputError as error:
            if not is_open:
                raise
            raise InputError(
                f"{error} If its values are classes, add {flag('task')} classification."
            ) from None
        if task == "regression" or (numbers.dtype.kind == "f" and _is_regression(numbers, suited)):
            if numbers.nunique() < 2:
                raise InputError(
                    f'the target "{cells.name}" never varies. Name another with {flag("target")}.'
                )
            return RegressionTarget(), numbers
    return Labels.infer(cells, positive, is_exact), cells


def read_numbers(cells: "pd.Series[Any]", decimal: str | None, source: str) -> "pd.Series[Any]":
    """Floats where every cell is a number, by the rules for any other column, and otherwise text."""
    if pd.api.types.infer_dtype(cells) == "categorical":
        return cells.astype(object)
    if decimal != "," or pd.api.types.infer_dtype(cells) != "string":
        plain = to_floats(cells)
        if not np.isnan(plain).any():
            return pd.Series(plain, cells.index, name=cells.name)
    reading = NumberReading(cells, decimal)
    if not reading.holds_numbers:
        return cells
    numbers = reading.numbers(source, way_out="Put a number there, or remove the row.")
    return pd.Series(numbers, cells.index, name=cells.name)


def _is_regression(numbers: "pd.Series[Any]", suited: Task | None) -> bool:
    counts = numbers.value_counts()
    if len(counts) > most_classes(len(numbers)) or not numbers.equals(numbers.round()):
        return True
    if suited is not None:
        return suited == "regression"
    if len(counts) > LIKELY_CLASSES and counts.min() < FEW_ROWS:  # A count thins out in its tail.
        return True
    counts = counts.sort_index()
    return _has_one_peak(counts.to_numpy()) or _is_scale(counts.index.to_numpy(), counts.to_numpy())


def _is_scale(values: Array, counts: Array) -> bool:
    """Whether many values lie at even steps, as ages and scores do. Codes of classes count from 0 or 1."""
    steps = np.diff(values)
    if len(values) <= LIKELY_CLASSES or np.mean(steps == steps.min()) < 0.8 or np.ptp(counts) <= 1:
        return False
    return bool(values[0] not in (0, 1) or steps.min() > 1 or len(values) > MOST_CODES)


def _has_one_peak(counts: Array) -> bool:
    """Whether neighbouring values rise to a peak and thin out again, as codes of classes do not."""
    peak = int(counts.argmax())
    falls = np.diff(np.sqrt(counts)) * np.where(np.arange(len(counts) - 1) < peak, 1, -1)
    is_smooth = falls.min() > -2  # The square root of a count has a standard error of 0.5.
    return bool(is_smooth and 0 < peak < len(counts) - 1 and counts.min() < counts.max() / 10)

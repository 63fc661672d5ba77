"""Score a selection forward in time too. Shuffled rows let a model learn what happened on each date."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fsframe.arrays import Array, Mask
from fsframe.data.checks.identifiers import words_of
from fsframe.data.dataset import Dataset
from fsframe.data.table import Table
from fsframe.evaluation.folds import is_varied
from fsframe.evaluation.targets import Targets
from fsframe.validation.autocorrelation import INDEPENDENT, in_time_blocks, target_correlation_time

PERIOD_STARTS = (0.5, 0.75)  # Quantiles of the dates. Each period is predicted from all that came before it.
MOST_DATES = 3
CLEAR_ERRORS = 15  # Over the root of the rows, how far above 1 a correlation time lies beyond chance.
TIME_WORDS = {"date", "time", "timestamp", "datetime", "epoch", "ts", "dt", "at", "created", "updated"}
COUNTERS = {"year", "week", "day", "period", "time"}  # As a column's whole name.
LEAST_PERIODS = 13
# As 20240131, days as a spreadsheet counts them, and seconds or milliseconds since 1970.
NUMBERED_SPANS = ((19000101, 21001231), (25_000, 60_000), (5e8, 4e9), (5e11, 4e12))
SORTABLE = re.compile(r"(19|20)\d\d[-/ ]?(\d\d|[QW]\d)([-/ T]?\d.*)?")  # Levels that sort in time.
BIRTH = re.compile(r"(?i)birth|born|dob")  # That is an age, and does not order the rows.


class ForwardPrediction(NamedTuple):
    """Predictions for those of a search's unseen rows that fall in one period."""

    rows: Array
    periods: Array
    times: Array
    scores: Array


def find_dates(data: Dataset, test: Dataset | None) -> dict[str, Array]:
    """Where each date column's periods begin. None are needed where the test rows come later anyway."""
    starts = {}
    for column, name in enumerate(data.schema.names[: data.schema.n_plain] if data.order is None else ()):
        if _holds_dates(data, column):
            times = data.column(column)[~np.isnan(data.column(column))]
            if len(times) and (test is None or (test.column(column) < times.max()).any()):
                starts[name] = np.unique(np.quantile(times, PERIOD_STARTS, method="lower"))
    return starts


def shuffling_warnings(table: Table) -> list[str]:
    """A warning about the first date column along which the target is autocorrelated, if there is one."""
    data = table.data
    rows = np.arange(data.n_rows) if data.copies is None else np.unique(data.copies, return_index=True)[1]
    tested = Targets.of(data, rows)
    for name in find_dates(data, table.test):
        times = data.column(data.schema.names.index(name))[rows]
        if target_correlation_time(tested, times) > max(INDEPENDENT, 1 + CLEAR_ERRORS / np.sqrt(len(rows))):
            return [
                f'The target changes with the date "{name}", but the rows are shuffled, so scores may be too '
                f"high for the future. Order the rows by it, as with --order-by {name}."
            ]
    return []


def _holds_dates(data: Dataset, column: int) -> bool:
    name = data.schema.names[column]
    if BIRTH.search(name):
        return False
    if name in data.schema.dates:
        return True
    if name in data.schema.categories:
        return all(map(SORTABLE.fullmatch, data.schema.categories[name]))
    if name.lower() in COUNTERS:
        return len(np.unique(data.column(column))) >= LEAST_PERIODS
    if TIME_WORDS.isdisjoint(words_of(name)) and "date" not in name.lower():
        return False
    low, high = np.fmin.reduce(data.column(column)), np.fmax.reduce(data.column(column))
    return any(start <= low and high <= end for start, end in NUMBERED_SPANS)


def worth_checking(dates: dict[str, Array], data: Dataset, selected: Mask) -> list[str]:
    """The date columns to check, selected ones first. Other columns can carry an unselected date's time."""
    return sorted(dates, key=lambda name: not selected[data.schema.names.index(name)])[:MOST_DATES]


def predict_forward(
    name: str,
    starts: Array,
    seen: Dataset,
    unseen: Dataset,
    predict: Callable[[int, Dataset, Dataset], Array],
) -> list[ForwardPrediction]:
    """Predict each period. `predict` takes its number, the seen rows before it and the unseen ones in it."""
    column, predictions = seen.schema.names.index(name), []
    past, times = seen.column(column), unseen.column(column)
    for period, (start, end) in enumerate(zip(starts, [*starts[1:], np.inf], strict=True)):
        train, test = np.flatnonzero(past <= start), np.flatnonzero((start < times) & (times <= end))
        if len(test) and is_varied(seen, train):
            scores = predict(period, seen.take(train), unseen.take(test))
            predictions.append(ForwardPrediction(test, np.full(len(test), period), times[test], scores))
    return predictions


def tested_forward(tested: Targets, rows: Array, periods: Array, times: Array) -> Targets | None:
    """The targets of these rows, to be scored period by period. None if they do not vary."""
    later = replace(tested.take(rows), folds=periods)
    return in_time_blocks(later, times) if np.ptp(later.labels) else None

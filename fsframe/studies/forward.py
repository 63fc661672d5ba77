"""Score a selection forward in time too. Shuffled rows let a model learn what happened on each date."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fsframe.arrays import Array, Mask
from fsframe.data.dataset import Dataset
from fsframe.evaluation.folds import is_varied
from fsframe.evaluation.tested import Tested
from fsframe.studies.autocorrelation import in_time_blocks

PERIOD_STARTS = (0.5, 0.75)  # Quantiles of the dates. Each period is predicted from all that came before it.
MOST_DATES = 3
NUMBERED_DATE = re.compile(r"(?i)date|timestamp|epoch|(^|_)(ts|dt|time|at)$")
NUMBERED_SPANS = ((19000101, 21001231), (5e8, 4e9), (5e11, 4e12))  # As 20240131, or seconds or ms since 1970.
BIRTH = re.compile(r"(?i)birth|born|dob")  # That is an age, and does not order the rows.


class ForwardPrediction(NamedTuple):
    """For those of a search's unseen rows that fall in a period."""

    rows: Array
    periods: Array
    times: Array
    scores: Array


def find_dates(data: Dataset, test: Dataset | None) -> dict[str, Array]:
    """Where each date column's periods begin. None are needed where the test rows come later anyway."""
    starts = {}
    for column, name in enumerate(data.schema.names[: data.schema.n_plain] if data.order is None else ()):
        if (name in data.schema.dates or NUMBERED_DATE.search(name)) and not BIRTH.search(name):
            times = data.column(column)[~np.isnan(data.column(column))]
            is_date = len(times) and (
                name in data.schema.dates
                or any(low <= times.min() <= times.max() <= high for low, high in NUMBERED_SPANS)
            )
            if is_date and (test is None or (test.column(column) < times.max()).any()):
                starts[name] = np.unique(np.quantile(times, PERIOD_STARTS, method="lower"))
    return starts


def worth_checking(dates: dict[str, Array], data: Dataset, selected: Mask) -> list[str]:
    """The chosen ones first. Other columns can carry the time too, so an unchosen date is checked as well."""
    return sorted(dates, key=lambda name: not selected[data.schema.names.index(name)])[:MOST_DATES]


def predict_forward(
    name: str,
    starts: Array,
    seen: Dataset,
    unseen: Dataset,
    predict: Callable[[int, Dataset, Dataset], Array],
) -> list[ForwardPrediction]:
    """`predict` takes a period's number, the seen rows before it, and the unseen rows in it."""
    column, predictions = seen.schema.names.index(name), []
    past, times = seen.column(column), unseen.column(column)
    for period, (start, end) in enumerate(zip(starts, [*starts[1:], np.inf], strict=True)):
        train, test = np.flatnonzero(past <= start), np.flatnonzero((start < times) & (times <= end))
        if len(test) and is_varied(seen, train):
            scores = predict(period, seen.take(train), unseen.take(test))
            predictions.append(ForwardPrediction(test, np.full(len(test), period), times[test], scores))
    return predictions


def tested_forward(tested: Tested, rows: Array, periods: Array, times: Array) -> Tested | None:
    """Those rows, judged period by period. None if their targets do not vary."""
    later = replace(tested.take(rows), folds=periods)
    return in_time_blocks(later, times) if np.ptp(later.labels) else None

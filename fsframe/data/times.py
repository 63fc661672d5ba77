"""Put the cells of an --order-by column in time order."""

import re
import warnings
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from fsframe.arrays import Array
from fsframe.data.cells import NUMERIC_KINDS, as_numbers_or_text
from fsframe.errors import InputError

# What spreadsheets write and pandas does not guess.
DATES = ("%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d/%m/%y", "%d.%m.%y", "%d-%b-%y", "%b %Y", "%b-%y")
CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
DIGIT_DATES = {r"\d\d?\.(19|20)\d\d": ["%m.%Y"], r"[0-3]\d[0-3]\d(19|20)\d\d": ["%d%m%Y", "%m%d%Y"]}


def time_ranks(cells: "pd.Series[Any]") -> Array:
    """The rank of each number or date, with equal ranks for equal times."""
    if cells.dtype.kind in NUMERIC_KINDS:
        return pd.factorize(cells, sort=True)[0]
    codes, distinct = pd.factorize(cells.astype(str))
    texts = pd.Series(distinct)
    readings = _readings(texts, str(cells.name))
    ranks = [pd.factorize(times, sort=True)[0] for times in readings if times.notna().all()]
    if not ranks:
        unread = min(readings, key=lambda times: times.isna().sum()).isna().argmax()
        raise InputError(
            f'column "{cells.name}" must hold numbers or dates to order by, but row '
            f'{cells.index[(codes == unread).argmax()]} has "{texts[unread]}". Write dates as 2024-01-31.'
        )
    if not all(np.array_equal(ranks[0], other) for other in ranks):
        raise InputError(
            f'column "{cells.name}" has dates such as "{texts[0]}", where the day and the month '
            "could be either way round. Write dates as 2024-01-31."
        )
    return ranks[0][codes]


def _readings(texts: "pd.Series[Any]", name: str) -> list["pd.Series[Any]"]:
    """The times under each format that the first cell fits, and missing where a cell does not."""
    for pattern, formats in DIGIT_DATES.items():  # As numbers, these would sort by day or month.
        if all(re.fullmatch(pattern, text) for text in texts):
            return [_parse(texts, form) for form in formats]
    first = texts[:1]
    if re.fullmatch(r"[-+]?[\d,]*\.?\d+([eE][-+]?\d+)?", texts[0]):
        numbers = pd.to_numeric(texts, errors="coerce")  # Keeps long integers exact.
        spelled = (
            numbers if numbers.notna().all() else as_numbers_or_text(texts.rename(name), None, "the data")
        )
        return [pd.to_numeric(spelled, errors="coerce")]
    if re.match(r"\d{4}-", texts[0]):
        return [_parse(texts, "ISO8601")]
    with warnings.catch_warnings(action="ignore"):  # pandas warns when it must swap day and month.
        guesses = [guess_datetime_format(texts[0], dayfirst=dayfirst) for dayfirst in (False, True)]
    known = dict.fromkeys([*filter(None, guesses), *(date + clock for date in DATES for clock in CLOCKS)])
    fitting = [form for form in known if _parse(first, form).notna().all() and not form.startswith("%Y/%d")]
    return [_parse(texts, form) for form in fitting or ["ISO8601"]]


def _parse(texts: "pd.Series[Any]", form: str) -> "pd.Series[Any]":
    return pd.to_datetime(texts, format=form, errors="coerce", utc=True)

"""Read dates and times, as features and as the order of the rows."""

import re
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from fsframe.arrays import Array
from fsframe.data.cells import NOT_A_NUMBER, NUMERIC_KINDS, as_numbers_or_text
from fsframe.errors import InputError

# What spreadsheets write and pandas does not guess.
DATES = ("%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d/%m/%y", "%d.%m.%y", "%d-%b-%y", "%b %Y", "%b-%y")
CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
DIGIT_DATES = {r"\d\d?\.(19|20)\d\d": ["%m.%Y"], r"[0-3]\d[0-3]\d(19|20)\d\d": ["%d%m%Y", "%m%d%Y"]}
ISO = "ISO8601"
DATE = re.compile(
    r"((1[89]|2[01])\d\d[-/]\d\d?([-/]\d\d?)?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d"
    r"|\d\d?[- ][A-Za-z]{3,9}[- ]\d{2,4}|[A-Za-z]{3,9} \d\d?, \d{4})([ T].*)?"
)
MICROSECONDS = 1e6


def could_be_dates(first_texts: Iterable[str]) -> bool:
    return any(map(DATE.fullmatch, first_texts))


def find_date_format(spellings: list[str], name: str) -> str | None:
    """The format that all of a column's distinct texts have, or None if they are no dates."""
    if not could_be_dates(spellings[:3]):
        return None
    texts = pd.Series([text for text in spellings if text.casefold() not in NOT_A_NUMBER])
    readings = {form: times for form, times in _readings(texts).items() if times.notna().all()}
    _require_one_order(list(readings.values()), texts[0], name)
    # Of 01/02 and 01/03, which are in the same order either way, months are likelier than days.
    return max(readings, key=lambda form: readings[form].max() - readings[form].min(), default=None)


def parse_dates(texts: "pd.Series[Any]", form: str, source: str) -> "pd.Series[Any]":
    """In the training rows' format, or as 2024-01-31."""
    times = _parse(texts, form)
    if (is_unread := times.isna() & texts.notna()).any():
        times = times.where(~is_unread, _parse(texts.where(is_unread), ISO))
        strays = texts[times.isna() & texts.notna()]
        if len(strays := strays[~strays.str.casefold().isin(NOT_A_NUMBER)]):
            raise InputError(
                f'column "{texts.name}" of {source} should hold dates, but row {strays.index[0]} has '
                f'"{strays.iloc[0]}". Write dates as 2024-01-31, or leave the cell empty.'
            )
    return times


def as_seconds(times: "pd.Series[Any]") -> Array:
    """Since 1970, or of a duration. By way of one unit, since pandas' versions choose different ones."""
    if times.dtype.kind == "M" and times.dt.tz is not None:
        times = times.dt.tz_convert(None)
    ticks = times.to_numpy().astype("M8[us]" if times.dtype.kind == "M" else "m8[us]")
    return np.where(np.isnat(ticks), np.nan, ticks.view(np.int64) / MICROSECONDS)


def time_ranks(cells: "pd.Series[Any]") -> Array:
    """The rank of each number or date, with equal ranks for equal times."""
    if cells.dtype.kind in NUMERIC_KINDS:
        return pd.factorize(cells, sort=True)[0]
    codes, distinct = pd.factorize(cells.astype(str))
    texts = pd.Series(distinct)
    readings = _numbers(texts, str(cells.name)) or list(_readings(texts).values())
    whole = [times for times in readings if times.notna().all()]
    if not whole:
        unread = min(readings, key=lambda times: times.isna().sum()).isna().argmax()
        raise InputError(
            f'column "{cells.name}" must hold numbers or dates to order by, but row '
            f'{cells.index[(codes == unread).argmax()]} has "{texts[unread]}". Write dates as 2024-01-31.'
        )
    _require_one_order(whole, texts[0], str(cells.name))
    return pd.factorize(whole[0], sort=True)[0][codes]


def _require_one_order(readings: list["pd.Series[Any]"], example: str, name: str) -> None:
    if len({pd.factorize(times, sort=True)[0].tobytes() for times in readings}) > 1:
        raise InputError(
            f'column "{name}" has dates such as "{example}", where the day and the month '
            "could be either way round. Write dates as 2024-01-31, or leave the column out."
        )


def _numbers(texts: "pd.Series[Any]", name: str) -> list["pd.Series[Any]"]:
    """As `_readings`, for texts of digits. Empty for any others."""
    for pattern, formats in DIGIT_DATES.items():  # As numbers, these would sort by day or month.
        if all(re.fullmatch(pattern, text) for text in texts):
            return [_parse(texts, form) for form in formats]
    if not re.fullmatch(r"[-+]?[\d,]*\.?\d+([eE][-+]?\d+)?", texts[0]):
        return []
    numbers = pd.to_numeric(texts, errors="coerce")  # Keeps long integers exact.
    spelled = numbers if numbers.notna().all() else as_numbers_or_text(texts.rename(name), None, "the data")
    return [pd.to_numeric(spelled, errors="coerce")]


def _readings(texts: "pd.Series[Any]") -> dict[str, "pd.Series[Any]"]:
    """The times under each format that the first cell fits, and missing where a cell does not."""
    if re.match(r"\d{4}-", texts[0]):
        return {ISO: _parse(texts, ISO)}
    with warnings.catch_warnings(action="ignore"):  # pandas warns when it must swap day and month.
        guesses = [guess_datetime_format(texts[0], dayfirst=dayfirst) for dayfirst in (False, True)]
    known = dict.fromkeys([*filter(None, guesses), *(date + clock for date in DATES for clock in CLOCKS)])
    fitting = [
        form for form in known if _parse(texts[:1], form).notna().all() and not form.startswith("%Y/%d")
    ]
    return {form: _parse(texts, form) for form in fitting or [ISO]}


def _parse(texts: "pd.Series[Any]", form: str) -> "pd.Series[Any]":
    return pd.to_datetime(texts, format=form, errors="coerce", utc=True)

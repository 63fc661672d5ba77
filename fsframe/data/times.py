"""Read dates and times, as features and as the order of the rows."""

import re
from collections.abc import Iterable
from datetime import date
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd

from fsframe.arrays import Array
from fsframe.data.cells import (
    CLOCK,
    MOSTLY,
    NOT_A_NUMBER,
    NUMERIC_KINDS,
    NumberReading,
    clock_seconds,
    tidied,
)
from fsframe.errors import InputError

# The order of the fields in a date such as 01/02/03. ISO stands for a column that has no such date.
ISO, DAY_FIRST, MONTH_FIRST, YEAR_FIRST = "ISO8601", "dmy", "mdy", "ymd"
MONTH_NAMES = "january february march april may june july august september october november december"
MONTHS = {
    short: number
    for number, name in enumerate(MONTH_NAMES.split(), start=1)
    for short in (name, name[:3], name[:4])
}
ZONES = {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
ZONES |= {"z": 0, "utc": 0, "gmt": 0, "bst": 1, "cet": 1, "cest": 2}
TIME_OF_DAY = re.compile(
    rf"(?:t|:|,? (?:at )?){CLOCK}(?:({'|'.join(ZONES)})(?![a-z]))? ?(?:([-+])(\d\d?):?(\d\d)?)?"
)
COMPACT = re.compile(r"^(\d{4})(\d\d)(\d\d)t(\d\d):?(\d\d):?(\d\d)")  # 20240131T140500
BARE_HOUR = re.compile(r"(?<= )(\d\d?)(?= ?[ap]m\b)")  # 2 PM
SEASON = re.compile(r"\d\d(\d\d)[-/](\d\d)")
FILLERS = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|\bof\b")
YEAR_LEADS = re.compile(r"(\d{4})(?:[-/.年] ?)(\d\d?)(?:[-/.月] ?)(\d\d?)[.日]?")
YEAR_AND_MONTH = re.compile(r"(?P<y>(?:19|20)\d\d)[-/](?P<m>\d\d?)|(?P<m2>\d\d?)[-/](?P<y2>(?:19|20)\d\d)")
# With points or hyphens and a short year, only two digits each: 1.2.10 is a version.
YEAR_TRAILS = re.compile(r"\d\d?([-/]|\. ?)\d\d?\1\d{4}|\d\d?/\d\d?/\d\d|\d\d([-.])\d\d\2\d\d")
DIGIT_DATES = {r"\d\d?\.(19|20)\d\d": ["%m.%Y"], r"[0-3]\d[0-3]\d(19|20)\d\d": ["%d%m%Y", "%m%d%Y"]}
LAST_SHORT_YEAR = 68  # As in POSIX: 68 is 2068, and 69 is 1969.
GLANCE = 20
DAY_SECONDS, MICROSECONDS = 86_400, 1e6
EPOCH = date(1970, 1, 1)
WAY_OUT = "Write dates as 2024-01-31"


def could_be_dates(cells: "pd.Series[Any]") -> bool:
    """Whether most of a few sampled cells are dates. It spares a column of words the full reading."""
    known = cells.dropna()
    glance = (str(cell).strip().casefold() for cell in known.iloc[:: 1 + len(known) // GLANCE])
    texts = [text for text in glance if text not in NOT_A_NUMBER]
    if len(set(texts)) > 1 and all(map(_is_season, texts)):
        return False
    return 2 * sum(bool(_days_by_order(_split(text)[0])) for text in texts) > len(texts)


def _is_season(text: str) -> bool:
    """Whether it spans two years, as 2008-09 does."""
    years = SEASON.fullmatch(text)
    return years is not None and (int(years[1]) + 1) % 100 == int(years[2])


class DateReading:
    """A column of text or Python's dates, read as seconds since 1970 in UTC."""

    def __init__(self, cells: "pd.Series[Any]", source: str) -> None:
        self._cells, self._column = tidied(cells), f'column "{cells.name}" of {source}'
        self._codes, distinct = pd.factorize(self._cells)
        self._texts = [str(value) for value in distinct.tolist()]
        self._is_blank = np.array([text.casefold() in NOT_A_NUMBER for text in self._texts], bool)

    @cached_property
    def _readings(self) -> dict[str, Array]:
        """The seconds of each distinct text, for each order that any of them needs. NaN if it is no date."""
        iso = pd.Series([text if len(text) >= 10 and text[4] == "-" else None for text in self._texts])
        seconds = as_seconds(pd.to_datetime(iso, format=ISO, errors="coerce", utc=True))
        readings = {ISO: seconds}
        days_by_order = cache(_days_by_order)
        for position in np.flatnonzero(np.isnan(seconds)).tolist():
            day, clock = _split(self._texts[position].casefold())
            for order, days in days_by_order(day).items():
                if order not in readings:
                    readings[order] = np.full(len(seconds), np.nan)
                readings[order][position] = DAY_SECONDS * days + clock
        return {order: np.where(np.isnan(seconds), own, seconds) for order, own in readings.items()}

    @property
    def holds_dates(self) -> bool:
        """Whether the column is of dates. It may still have a few stray words, which `seconds` refuses."""
        is_date = ~np.isnan(np.fmax.reduce(list(self._readings.values())))
        codes = self._codes[self._codes >= 0]
        return bool(is_date[codes].sum() >= MOSTLY * (~self._is_blank[codes]).sum())

    def order(self, only_ranks: bool = False) -> str:
        """The order of day, month and year that fits. With `only_ranks`, any that sort alike will do."""
        n_unread = {order: np.isnan(seconds).sum() for order, seconds in self._readings.items()}
        fitting = [order for order, count in n_unread.items() if count == min(n_unread.values())]
        outcomes = (self._readings[order] for order in fitting)
        distinct = {(np.argsort(each, kind="stable") if only_ranks else each).tobytes() for each in outcomes}
        if len(distinct) > 1:
            fitting = self._likely(fitting)
        elif len(fitting) > 1 and not only_ranks:
            return ISO  # Dates such as 03/03/2024 show nothing about the next file's.
        if len(distinct) > 1 and len(fitting) != 1:
            example = self._first(np.isnan(self._readings[ISO]) & ~self._is_blank)
            raise InputError(
                f"in {self._column}, {example}, where the day and the month could be either way round. "
                f"{WAY_OUT}, or leave the column out."
            )
        self._require_one_locale(fitting[0])
        return fitting[0]

    def seconds(self, order: str) -> Array:
        """Seconds for each cell, or NaN. If `order` is ISO, the cells themselves must show their order."""
        if order == ISO:
            order = self.order()
            order = DAY_FIRST if order == ISO else order
        seconds = self._readings.get(order, self._readings[ISO])
        if (is_stray := np.isnan(seconds) & ~self._is_blank).any():
            raise InputError(
                f"{self._column} holds dates, but {self._first(is_stray)}. {WAY_OUT}, or empty the cell."
            )
        return np.append(seconds, np.nan)[self._codes]

    def _likely(self, orders: list[str]) -> list[str]:
        """The orders that give the first of each month over several years, or else far fewer years."""
        years, days = {}, {}
        for order in orders:
            times = self._readings[order][~np.isnan(self._readings[order])].astype("M8[s]")
            years[order] = len(np.unique(times.astype("M8[Y]")))
            days[order] = np.unique(times.astype("M8[D]") - times.astype("M8[M]")).astype(int).tolist()
        monthly = [order for order in orders if days[order] == [0] and years[order] > 1]
        return monthly or [order for order in orders if years[order] < 2 * min(years.values())]

    def _require_one_locale(self, order: str) -> None:
        """Refuses what a spreadsheet in another locale leaves: 01/02/2024 misread, 13/02/2024 as text."""
        is_spelled = np.isnan(self._readings[ISO]) & ~np.isnan(self._readings[order])
        days = [
            pd.DatetimeIndex(seconds[~np.isnan(seconds)].astype("M8[s]")).day
            for seconds in (self._readings[ISO], self._readings[order][is_spelled])
        ]
        if len(days[0]) >= 3 and len(days[1]) and days[0].max() <= 12 < days[1].min():
            raise InputError(
                f"in {self._column}, {self._first(is_spelled)} as text, while the dates up to the 12th were "
                "converted, probably with the day and the month swapped. Import the dates again."
            )

    def _first(self, flags: Array) -> str:
        row = (self._codes == flags.argmax()).argmax()
        return f'row {self._cells.index[row]} has "{self._cells.iloc[row]}"'


def _split(text: str) -> tuple[str, float]:
    """A cell's date as text, and its time of day as seconds in UTC."""
    if ":" not in text or text[8:9] == "t":
        text = BARE_HOUR.sub(r"\1:00", COMPACT.sub(r"\1-\2-\3t\4:\5:\6", text))
    if (clock := TIME_OF_DAY.search(text)) is None:
        return text, 0.0
    zone, sign, hours, minutes = clock.groups()[4:]
    offset = 3600 * ZONES.get(zone, 0)
    if sign:
        offset = (3600 * int(hours) + 60 * int(minutes or 0)) * (-1 if sign == "-" else 1)
    day = f"{text[: clock.start()]} {text[clock.end() :]}".strip()
    return day, clock_seconds(*clock.groups()[:4]) - offset


def _days_by_order(text: str) -> dict[str, int]:
    """Days since 1970, under each order of the fields that gives a real date."""
    days = {}
    for order, (year, month, day) in _fields_by_order(text):
        century = 0 if len(year) == 4 else 2000 if int(year) <= LAST_SHORT_YEAR else 1900
        try:
            days[order] = (date(century + int(year), int(month), int(day)) - EPOCH).days
        except ValueError:
            continue
    return days


def _fields_by_order(text: str) -> Iterable[tuple[str, tuple[str, str, str]]]:
    """Each order of the fields that the date's spelling allows, with the year, month and day under it."""
    text = FILLERS.sub(" ", text).strip(" ,.") if len(text) < 50 else ""
    numbers, words = re.findall(r"\d+", text), re.findall(r"[^\W\d]+", text)
    if YEAR_LEADS.fullmatch(text):
        yield ISO, (numbers[0], numbers[1], numbers[2])
    elif YEAR_AND_MONTH.fullmatch(text):
        yield ISO, (max(numbers, key=len), min(numbers, key=len), "1")
    elif YEAR_TRAILS.fullmatch(text):
        first, second, last = numbers
        yield DAY_FIRST, (last, second, first)
        if "." not in text:  # No country puts the month first between points.
            yield MONTH_FIRST, (last, first, second)
        if "-" in text and len(last) == 2:
            yield YEAR_FIRST, (first, second, last)
    elif len(words) == 1 and words[0] in MONTHS:
        month, widths = str(MONTHS[words[0]]), list(map(len, numbers))
        if widths == [4] or re.fullmatch(r"[a-z]+-\d\d", text):
            yield ISO, (numbers[0], month, "1")
        elif widths in ([1, 2], [2, 2], [1, 4], [2, 4]):
            yield ISO, (numbers[1], month, numbers[0])
        elif widths in ([4, 1], [4, 2]):
            yield ISO, (numbers[0], month, numbers[1])


def as_seconds(times: "pd.Series[Any]") -> Array:
    """Seconds since 1970, or the seconds of a duration, whichever unit pandas holds them in."""
    if times.dtype.kind == "M" and times.dt.tz is not None:
        times = times.dt.tz_convert(None)
    ticks = times.to_numpy().astype("M8[us]" if times.dtype.kind == "M" else "m8[us]")
    return np.where(np.isnat(ticks), np.nan, ticks.view(np.int64) / MICROSECONDS)


def time_ranks(cells: "pd.Series[Any]") -> Array:
    """The rank of each number or date, with equal ranks for equal times."""
    times = cells if cells.dtype.kind in NUMERIC_KINDS else pd.Series(_times_of(cells), cells.index)
    if times.isna().any():
        raise InputError(f'column "{cells.name}" has no time in row {times.isna().idxmax()}. Fill it in.')
    return pd.factorize(times, sort=True)[0]


def _times_of(cells: "pd.Series[Any]") -> Array:
    texts = cells.astype(str)
    for pattern, forms in DIGIT_DATES.items():  # As numbers, these would sort by day or month.
        if all(re.fullmatch(pattern, text) for text in texts):
            readings = (pd.to_datetime(texts, format=form, errors="coerce") for form in forms)
            if whole := [times for times in readings if times.notna().all()]:
                if len({times.rank().to_numpy().tobytes() for times in whole}) > 1:
                    raise InputError(
                        f'column "{cells.name}" has dates such as "{texts.iloc[0]}", where the day and the '
                        f"month could be either way round. {WAY_OUT}."
                    )
                return as_seconds(whole[0])
    if could_be_dates(cells):
        dates = DateReading(cells, "the data")
        return dates.seconds(dates.order(only_ranks=True))
    if (numbers := pd.to_numeric(texts, errors="coerce")).notna().all():
        return numbers.to_numpy()  # Long integers stay exact.
    return NumberReading(cells, None).numbers(
        "the data", way_out=f"Rows are ordered by numbers or dates. {WAY_OUT}."
    )

"""Decide what the cells of a column mean: numbers or text."""

import math
import re
import unicodedata
from collections.abc import Collection
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from fsframe.arrays import Array
from fsframe.errors import InputError, flag

MISSING = ("", "?", "NA", "N/A", "n/a", "NaN", "nan", "-nan", "NaT", "null", "NULL", "<NA>", "#N/A", "\\N")
# Among numbers or dates these can only mean "missing", but each could be a real category or class.
NOT_A_NUMBER = {
    *("none", "missing", "unknown", "unk", "undefined", "nil", "n.a.", "n.a", "n.d.", "no data"),
    *("not available", "not applicable", "not known", "-", "--", "---", "–", "—", ".", "..", "..."),
    *("#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!", "0000-00-00", "0000-00-00 00:00:00"),
}
NUMERIC_KINDS = "biufmM"  # NumPy's codes for flags, numbers and times.
MOSTLY = 0.9
FEW_NUMBERS, MANY_NUMBERS = 10, 30  # Distinct ones.
MOST_PLACEHOLDERS = 3  # Different words that stand for a missing number in one column,
LEAST_REPEATS = 3  # each in this many rows or more. A rarer word is a slip.
GLANCE = 200
CLOCK = r"(\d{1,2}):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m\b\.?)?"

_MISSING = {spelling.casefold() for spelling in MISSING}
_SYMBOLS = re.compile(r"\s*[$€£¥₹₩₽₺₪₫%]\s*|(?<=\d)[\s'](?=\d{3}(?!\d))")  # And spaces between thousands.
_BOUND = re.compile(r"([<>≤≥]?)=? ?(.*?)(\+?)", re.DOTALL)
_DURATION = re.compile(rf"(?:(-?\d{{1,9}}) days?,? \+?)?{CLOCK}")
_PATTERNS = {
    decimal: re.compile(
        rf"[-+]?([1-9]\d{{0,2}}(\{group}\d{{3}})+|\d*)(\{decimal}\d*)?([eE][-+]?\d+)?|[-+]?inf"
    )
    for decimal, group in (".,", ",.")
}


def spelling(value: object) -> str:
    """One text for one value, whether it arrived as 1 or as 1.0."""
    is_whole = isinstance(value, float | np.floating) and float(value).is_integer()
    return str(int(value)) if is_whole else str(value)  # type: ignore[call-overload]


def tidy(cell: str) -> str:
    text = unicodedata.normalize("NFC", cell.strip().replace("\xa0", " "))
    return text[1:] if text.startswith(("'=", "'+", "'-", "'@")) else text  # As written for a spreadsheet.


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def complete(cells: "pd.Series[Any]", source: str | None = None) -> "pd.Series[Any]":
    """The cells, none of which may be missing."""
    if cells.isna().any():
        column = f'column "{cells.name}"' if source is None else f'column "{cells.name}" of {source}'
        raise InputError(f"{column} is empty in row {cells.isna().idxmax()}. Fill it in.")
    return cells


def tidied(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    """The cells with their text tidied, and None for any spelling of "missing"."""
    codes, distinct = pd.factorize(cells)
    cleaned = np.append(np.asarray(distinct, object), np.array([None]))
    for position, value in enumerate(cleaned.tolist()):
        if isinstance(value, str):
            text = tidy(value)
            cleaned[position] = None if is_missing(text) else text
    return pd.Series(cleaned[codes], cells.index, object, cells.name)


def to_floats(cells: "pd.Series[Any]") -> Array:
    """The cells as floats, or NaN. Python converts them, since pandas' versions round differently."""
    numbers = pd.to_numeric(cells, errors="coerce").to_numpy(np.float64, copy=True, na_value=np.nan)
    if cells.dtype.kind == "O":
        is_number = ~np.isnan(numbers)
        try:
            numbers[is_number] = cells[is_number].to_numpy(object).astype(np.float64)
        except ValueError:  # pandas also takes "1e 5".
            return np.array([_float_or_nan(cell) for cell in cells])
    return numbers


def _float_or_nan(cell: Any) -> float:
    try:
        return float(cell)
    except (TypeError, ValueError):
        return math.nan


def are_padded_codes(values: Collection[object]) -> bool:
    """Whether these distinct values are all digits, filled out with zeros as in 00501 and 90210."""
    texts = [value for value in values if isinstance(value, str)]
    widths = [len(text) for text in texts if text[:1] == "0" and len(text) > 1 and text.isdecimal()]
    if not widths:
        return False
    width = min(widths)
    return all((text.isdecimal() and len(text) >= width) or text.casefold() in NOT_A_NUMBER for text in texts)


def clock_seconds(hours: str, minutes: str, seconds: str | None, half: str | None) -> float:
    """Seconds since midnight, from the groups of `CLOCK`."""
    hour = int(hours) if half is None else int(hours) % 12 + 12 * (half == "p")
    return 3600 * hour + 60 * int(minutes) + float((seconds or "0").replace(",", "."))


class NumberReading:
    """A column of text or Python objects, read as numbers. A cell that is a number already stays that number.

    `decimal` is the file's decimal mark, or None if nothing has shown it.
    """

    def __init__(self, cells: "pd.Series[Any]", decimal: str | None) -> None:
        self._cells = tidied(cells)
        self._codes, distinct = pd.factorize(self._cells)
        self._values = distinct.tolist()
        self._counts = np.bincount(self._codes + 1, minlength=len(distinct) + 1)[1:]
        is_typed = np.array([isinstance(value, Real | Decimal) for value in self._values], bool)
        self._texts = np.array([str(value).casefold() for value in self._values], object)
        self._is_blank = np.array([text in NOT_A_NUMBER for text in self._texts], bool)

        self._numbers, self._is_disputed = np.empty(len(distinct)), np.zeros(len(distinct), bool)
        self._numbers[is_typed] = np.asarray(distinct, object)[is_typed].astype(np.float64)
        self._numbers[~is_typed], self._is_disputed[~is_typed] = _by_better_mark(
            self._texts[~is_typed], decimal, beside_numbers=bool(is_typed.any())
        )
        self._is_word = np.isnan(self._numbers) & ~self._is_blank

    @property
    def placeholders(self) -> tuple[str, ...]:
        """Words such as "refused" that stand in for many of the numbers, and so mean "missing"."""
        numbers = np.unique(self._numbers[~np.isnan(self._numbers)])
        words = sorted(set(self._texts[self._is_word & (self._counts >= LEAST_REPEATS)]))
        if len(numbers) <= FEW_NUMBERS or len(words) > MOST_PLACEHOLDERS or re.search(r"\d", "".join(words)):
            return ()
        # Short words beside a few whole numbers are codes too, as chromosomes X and Y are.
        are_codes = len(numbers) <= MANY_NUMBERS and (numbers == numbers.round()).all()
        return () if are_codes and all(len(word) <= 2 for word in words) else tuple(words)

    @property
    def share_of_numbers(self) -> float:
        """The share of the filled cells that are not words."""
        return float(1 - self._counts[self._is_word].sum() / max(1, self._counts.sum()))

    @property
    def holds_numbers(self) -> bool:
        """Whether the column is numeric. It may still have a few stray words, which `numbers` refuses."""
        if are_padded_codes(self._values):
            return False
        n_words = self._counts[self._strays(self.placeholders)].sum()
        n_cells = self._counts[~self._is_blank].sum()
        if not n_words:
            return bool(n_cells or not self._values)
        are_few = n_words <= max(1, n_cells / 100) or len(np.unique(self._numbers)) > FEW_NUMBERS
        return bool(are_few and n_words <= max(1, (1 - MOSTLY) * n_cells) < n_cells / 2)

    def numbers(self, source: str, placeholders: Collection[str] = (), way_out: str | None = None) -> Array:
        """A number for each cell, and NaN for a missing one. A stray word is an error."""
        column = f'column "{self._cells.name}" of {source}'
        if (is_stray := self._strays(placeholders)).any():
            usual = (
                "Put a number there or leave the cell empty. "
                f"To search, {flag('exclude')} or {flag('categorical')} also takes the column."
            )
            raise InputError(f"{column} holds numbers, but {self._first(is_stray)}. {way_out or usual}")
        if self._is_disputed.any():
            raise InputError(
                f"in {column}, {self._first(self._is_disputed)}, which could be a decimal or a thousand. "
                "Save it as a number, without thousands separators."
            )
        return np.append(self._numbers, np.nan)[self._codes]

    def _strays(self, placeholders: Collection[str]) -> Array:
        return self._is_word & ~pd.Index(self._texts, dtype=object).isin(placeholders)

    def _first(self, flags: Array) -> str:
        row = (self._codes == flags.argmax()).argmax()
        return f'row {self._cells.index[row]} has "{self._cells.iloc[row]}"'


def _by_better_mark(texts: Array, decimal: str | None, beside_numbers: bool) -> tuple[Array, Array]:
    """The numbers under the decimal mark that reads more of them, and those that either mark could read."""
    by_point, none = to_floats(pd.Series(texts, dtype=object)), np.zeros(len(texts), bool)
    is_plain = ~np.isnan(by_point)
    others = texts[~is_plain]
    glance = others[:: 1 + len(others) // GLANCE]
    if len(others) > GLANCE and np.isnan([_read_numbers(glance, mark) for mark in ".,"]).all():
        return by_point, none  # They are words, and reading each of a million would take seconds.
    by_point[~is_plain] = _read_numbers(others, ".")
    if decimal != "," and not beside_numbers and not re.search("[.,]", "".join(others)):
        return by_point, none
    by_comma = _read_numbers(texts, ",")
    if (lead := np.isnan(by_point).sum() - np.isnan(by_comma).sum()) or decimal:
        return by_comma if lead > 0 or (not lead and decimal == ",") else by_point, none
    is_disputed = (by_point < by_comma) | (by_point > by_comma)
    # A sheet leaves "1.304" as text among its numbers where the point is not its decimal mark.
    return by_point, is_disputed if beside_numbers else is_disputed & ~is_plain


def _read_numbers(texts: Array, decimal: str) -> Array:
    """Each text as a number under this decimal mark, or NaN. A clock or a duration gives its seconds."""
    group = "," if decimal == "." else "."
    numbers = np.full(len(texts), np.nan)
    for position, text in enumerate(texts):
        if ":" in text and (duration := _DURATION.fullmatch(text)):
            numbers[position] = 86_400 * int(duration[1] or 0) + clock_seconds(*duration.groups()[1:])
            continue
        text = {"true": "1", "false": "0"}.get(text) or _SYMBOLS.sub("", text).replace("−", "-")
        if text.startswith("(") and text.endswith(")"):  # Accountants' negatives.
            text = f"-{text[1:-1]}"
        elif text.endswith("-") and text[0] not in "+-":  # And those of their software.
            text = f"-{text[:-1]}"
        before, text, after = _BOUND.fullmatch(text).groups()  # type: ignore[union-attr]
        if _PATTERNS[decimal].fullmatch(text) and re.match(r"[-+]?([.,]?\d|inf)", text):
            number = float(text.replace(group, "").replace(decimal, "."))
            # A bound, as in <0.4 or 3+, sorts just beyond its number.
            beyond = -np.inf if before in ("<", "≤") else np.inf if before or after else number
            numbers[position] = math.nextafter(number, beyond)
    return numbers

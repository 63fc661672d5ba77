"""Decide what the text in a column means: numbers or categories."""

import math
import re
import unicodedata
from typing import Any

import numpy as np
import pandas as pd

from fsframe.arrays import Array
from fsframe.errors import InputError, flag

MISSING = ("", "?", "NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "<NA>", "#N/A", "\\N")
# Among numbers these can only mean "missing", but each could be a real category or class.
NOT_A_NUMBER = ("none", "missing", "-", "--", "–", "—", ".", "#div/0!", "#value!", "#num!")
NUMERIC_KINDS = "biufmM"  # NumPy's codes for flags, numbers and times.
MOSTLY = 0.9
FEW_NUMBERS = 10

_MISSING = {spelling.casefold() for spelling in MISSING}
_SYMBOLS = re.compile(r"\s*[$€£¥%]\s*|(?<=\d)[\s'](?=\d{3}(?!\d))")  # And spaces between thousands.
_BOUND = re.compile(r"([<>≤≥]?)=? ?(.*?)(\+?)", re.DOTALL)
_PATTERNS = {
    decimal: re.compile(
        rf"[-+]?([1-9]\d{{0,2}}(\{group}\d{{3}})+|\d*)(\{decimal}\d*)?([eE][-+]?\d+)?|[-+]?inf"
    )
    for decimal, group in (".,", ",.")
}


def tidy(cell: str) -> str:
    text = unicodedata.normalize("NFC", cell.strip())
    return text[1:] if text.startswith(("'=", "'+", "'-", "'@")) else text  # As written for a spreadsheet.


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def complete(cells: "pd.Series[Any]", source: str | None = None) -> "pd.Series[Any]":
    """The cells, none of which may be missing."""
    if cells.isna().any():
        column = f'column "{cells.name}"' + f" of {source}" * (source is not None)
        raise InputError(f"{column} is empty in row {cells.isna().idxmax()}. Fill it in.")
    return cells


def as_text(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    codes, distinct = pd.factorize(cells)
    cleaned = [None if is_missing(text) else text for text in map(tidy, distinct)]
    return pd.Series(np.array([*cleaned, None], dtype=object)[codes], cells.index, object, cells.name)


def to_floats(cells: "pd.Series[Any]") -> Array:
    """NaN for a cell that is no plain number. Python reads the rest, since pandas' versions round apart."""
    numbers = pd.to_numeric(cells, errors="coerce").to_numpy(np.float64, copy=True, na_value=np.nan)
    if cells.dtype.kind == "O":
        is_number = ~np.isnan(numbers)
        numbers[is_number] = cells[is_number].to_numpy(object).astype(np.float64)
    return numbers


def as_numbers_or_text(
    cells: "pd.Series[Any]",
    decimal: str | None,
    source: str,
    way_out: str | None = None,
) -> "pd.Series[Any]":
    """Numbers where every cell is one. A few words among numbers are an error, not categories."""
    cells = as_text(cells)
    codes, distinct = pd.factorize(cells)
    texts = [text.casefold() for text in distinct]
    is_blank = np.array([text in NOT_A_NUMBER for text in texts] + [True])[codes]
    readings = [_read_numbers(texts, mark)[codes] for mark in ((",", ".") if decimal == "," else (".", ","))]
    numbers = min(readings, key=lambda reading: np.isnan(reading).sum())
    is_word = np.isnan(numbers) & ~is_blank
    n_words, n_cells = is_word.sum(), (~is_blank).sum()

    if not n_words and (n_cells or not texts):
        disputed = cells[(readings[0] < readings[1]) | (readings[0] > readings[1])]
        if decimal is None and len(disputed) and np.array_equal(np.isnan(readings[0]), np.isnan(readings[1])):
            raise InputError(
                f'column "{cells.name}" of {source} has "{disputed.iloc[0]}" in row {disputed.index[0]}, '
                "which could be a decimal or a thousand. Save the file without thousands separators."
            )
        return pd.Series(numbers, cells.index, name=cells.name)
    few_words = n_words <= max(1, n_cells / 100) or len(np.unique(numbers)) > FEW_NUMBERS
    if n_words and few_words and n_words <= max(1, (1 - MOSTLY) * n_cells) < n_cells / 2:
        stray = cells[is_word]
        usual = f"Put a number there, leave the cell empty, or {flag('exclude')} the column from the search."
        raise InputError(
            f'column "{cells.name}" of {source} holds numbers, but row {stray.index[0]} has '
            f'"{stray.iloc[0]}". {way_out or usual}'
        )
    return cells


def _read_numbers(texts: list[str], decimal: str) -> Array:
    """One number per text and NaN for a word, with one more NaN at the end for missing cells."""
    group = "," if decimal == "." else "."
    numbers = np.full(len(texts) + 1, np.nan)
    for position, text in enumerate(texts):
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

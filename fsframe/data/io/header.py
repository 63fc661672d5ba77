"""Find the header among the first rows of a delimited file or a worksheet."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from statistics import mode
from typing import NamedTuple

import numpy as np
import pandas as pd

from fsframe.arrays import Array
from fsframe.data.cells import NOT_A_NUMBER, is_missing, to_floats
from fsframe.data.io.table_file import INDEX_NAME, positional_names
from fsframe.data.labels import USUAL_NAMES
from fsframe.errors import InputError, plural

FIRST_ROWS = 60
POSITIONAL = re.compile(r"column_\d+")
NUMBER = re.compile(r"[-+]?[\d.,]*\d[.,]?([eE][-+]?\d+)?")
RULE = re.compile(r"[-=:+]*[-=]{3}[-=:+]*")  # A line under a header, as in Markdown.
LEAST_ROWS = 10  # To know what is usual in a column.
MOST_COLUMNS = 200  # To judge a header of numbers by.
Rows = list[list[str]]


class Header(NamedTuple):
    names: list[str]  # Empty where the header has none.
    skipped: int  # The rows before the data, with the header itself.
    exists: bool
    has_units: bool = False  # In a row below it, which is skipped too.

    @property
    def notes(self) -> list[str]:
        notes = []
        if self.skipped > self.exists:
            notes.append(f"Skipped {plural(self.skipped - self.exists, 'row')} above the data.")
        if not self.exists:
            notes.append("The file has no header, so its columns are named by position.")
        if INDEX_NAME.fullmatch(self.names[0]):
            notes.append("Set aside the unnamed first column, as row numbers.")
        return notes


def find_header(rows: Rows, named: Collection[str], needed: Sequence[str], source: str) -> Header:
    """The column names, and where the data starts.

    `named` holds the columns that the user named, and `needed` those that a finished run reads.
    """
    if not any(map(any, rows)):
        raise InputError(f"{source} is empty.")
    longest = max(map(len, rows))
    header = _header_of(rows, named, source)
    if not needed or not POSITIONAL.fullmatch(needed[0]) or (header.exists and needed[0] in header.names):
        return header
    # The run's own file had no header, so the first row here is no title either.
    names = positional_names(max(map(width, rows)))
    n_blank = next(number for number, row in enumerate(rows) if row)
    return Header(names + [""] * (longest - len(names)), n_blank, exists=False)


def without_preamble(rows: Rows, is_spaced: bool) -> Rows:
    """The rows, with comments and titles emptied where they have so many cells as to pass for a header."""
    n_comments = next((n for n, row in enumerate(rows) if not "".join(row[:1]).startswith("#")), 0)
    usual = mode([len(row) for row in rows[n_comments:] if any(row)][::-1] or [0])
    last = rows[n_comments - 1] if n_comments else []
    if is_spaced and last[:1] == ["#"] and len(last) == usual + 1:  # A header as NumPy writes it.
        return [[]] * (n_comments - 1) + [last[1:], *rows[n_comments:]]
    is_header = last and (len(last) == usual or width(last) == width(rows[n_comments]))
    start = 0 if is_header else n_comments
    first = next((n for n, row in enumerate(rows) if n >= start and len(row) == usual), 0)
    if is_spaced and first > start:  # Each word of a title is a cell.
        numeric = _above_numbers(rows[first], rows[first + 1 :])
        start = first if numeric and not any(map(_is_number, numeric)) else start
    return [[]] * start + rows[start:]


def width(row: Sequence[object]) -> int:
    """The number of cells, not counting empty ones at the end."""
    return next((len(row) - n for n, cell in enumerate(reversed(row)) if cell != ""), 0)


def _header_of(rows: Rows, named: Collection[str], source: str) -> Header:
    widths = Counter(width(row) for row in rows if width(row) > 1).most_common(1)
    start = _first_full_row(rows, widths[0][0] if widths else 1, named)
    first, body = rows[start], [row for row in rows[start + 1 :] if any(row)]
    has_units = False
    if start and all(_is_unfinished_record(row, [first, *body], named) for row in rows[:start]):
        names, skipped, exists = positional_names(width(first)), 0, False
    elif start and _is_short_header(rows[start - 1], [first, *body], named):
        names = rows[start - 1][: width(rows[start - 1])]
        if len(names) != width(first) - 1 or not _are_row_names([row[0] for row in (first, *body)]):
            raise InputError(
                f"the header of {source} has {len(names)} names, but row {start + 1} has "
                f"{width(first)} cells. Give every column a name."
            )
        names, skipped, exists = ["", *names], start, True  # As R's write.table has it.
    elif exists := not _looks_like_data(first, body, named):
        has_units = len(body) > 3 and _holds_units(rows[start + 1], body[1:])
        names, skipped = first, start + 1 + has_units
    else:
        names, skipped = positional_names(width(first)), start
    return Header(names + [""] * (max(map(len, rows[start:])) - len(names)), skipped, exists, has_units)


def _first_full_row(rows: Rows, usual_width: int, named: Collection[str]) -> int:
    """The position of the first row that is no title: the header, or else the first record."""
    full = [number for number, row in enumerate(rows) if width(row) >= usual_width]
    for number in full:
        if sum(map(bool, rows[number])) > min(2, usual_width / 2):
            # A title with a date in the last column is as wide as the table, but data may be as empty.
            is_header = number > full[0] and not _looks_like_data(rows[number], rows[number + 1 :], named)
            return number if is_header and not _has_names(rows[full[0]], named) else full[0]
    return full[0]


def _is_unfinished_record(row: list[str], below: Rows, named: Collection[str]) -> bool:
    """Whether a row at the top of a file without a header is narrower only by its empty last cells."""
    is_wide = len(row) == len(below[0]) and width(row) > max(1, len(row) / 2)
    return is_wide and _looks_like_data(row, below, named) and _looks_like_data(below[0], below[1:], named)


def _is_short_header(row: list[str], below: Rows, named: Collection[str]) -> bool:
    """Whether a row that is narrower than the rows below it is their header, and no title."""
    if width(row) <= max(1, width(below[0]) / 2):
        return False
    has_row_names = width(row) == width(below[0]) - 1 and _are_row_names([each[0] for each in below])
    data = [each[1:] for each in below] if has_row_names else below
    return (has_row_names and _has_names(row, named)) or _looks_like_data(data[0], data[1:], named)


def _are_row_names(cells: list[str]) -> bool:
    are_measured = any(is_missing(cell) or (_is_number(cell) and not cell.isdecimal()) for cell in cells)
    return len(set(cells)) == len(cells) and not are_measured


def _holds_units(row: list[str], below: Rows) -> bool:
    """Whether the row under the header is no record, but a line, or units such as kg above numbers."""
    if all(map(RULE.fullmatch, filter(None, row))):
        return any(row)
    if any(re.fullmatch(r"\W*\d[\W\d]*|[<>].*", cell) or NUMBER.fullmatch(cell) for cell in row):
        return False
    if any(cell and cell == later for each in below for cell, later in zip(row, each, strict=False)):
        return False
    numeric = _above_numbers(row, below)
    n_words = sum(not _is_number(cell) for cell in numeric)
    has_other_cells = sum(map(bool, row)) > sum(map(bool, numeric))
    return n_words >= (max(2, len(numeric) / 2) if has_other_cells else 1)


def _is_number(cell: str) -> bool:
    """Whether it could stand in a column of numbers, as "NA" and "unknown" can."""
    return bool(NUMBER.fullmatch(cell)) or is_missing(cell) or cell.casefold() in NOT_A_NUMBER


def _has_names(row: list[str], named: Collection[str]) -> bool:
    return any(cell in named or cell.casefold() in USUAL_NAMES for cell in row)


def _above_numbers(row: list[str], body: Rows) -> list[str]:
    """The cells of the row that have only numbers below them."""
    columns = ([each[n] for each in body if n < len(each)] for n in range(len(row)))
    return [
        cell for cell, below in zip(row, columns, strict=True) if any(below) and all(map(_is_number, below))
    ]


def _looks_like_data(first: list[str], body: Rows, named: Collection[str]) -> bool:
    """Whether `first` is a record like those in `body`, and so no header."""
    first = first[: width(first)]

    def repeats(column: int) -> int:
        return sum(row[column : column + 1] == [first[column]] for row in body)

    # A class may be called "target" too, but then it fills many rows.
    if any(cell in named or (_has_names([cell], ()) and repeats(n) < 3) for n, cell in enumerate(first)):
        return False
    if any(map(POSITIONAL.fullmatch, named)):
        return not any(map(POSITIONAL.fullmatch, first))
    if first[-2:] == [str(len(first) - 2), str(len(first) - 1)] and first[0] == "0":
        return False  # The names that pandas gives to an array's columns.
    numeric = list(filter(None, _above_numbers(first, body)))
    if not numeric:
        # A category recurs in its column, and a column's name does not. Nor do documents, which are left out.
        n_values = (len({tuple(row[n : n + 1]) for row in body}) for n in range(len(first)))
        categorical = [n for n, count in enumerate(n_values) if 2 * count <= max(len(body), 8)]
        return 2 * sum(repeats(n) > 0 for n in categorical) > len(categorical)
    if not all(map(_is_number, numeric)):
        return False
    if not _is_number(first[-1]) and repeats(len(first) - 1):
        return True
    if _are_numeric_names(first, body):
        return False
    # A word that never recurs is a rare class after measurements, but a name after 2019 and 2020.
    return _is_number(first[-1]) or not all(map(str.isdecimal, numeric)) or len(set(numeric)) < len(numeric)


def _are_numeric_names(first: list[str], body: Rows) -> bool:
    """Whether the numbers in `first` name their columns, as years, wavelengths or sample numbers do."""
    columns = [n for n, cell in enumerate(first) if NUMBER.fullmatch(cell)][:MOST_COLUMNS]
    names, *rows = ([row[n] if n < len(row) else "" for n in columns] for row in (first, *body))
    if len(set(names)) < max(3, len(names)) or not rows:
        return False
    own, below = _as_floats(names), _as_floats([cell for row in rows for cell in row]).reshape(len(rows), -1)
    steps, rows_rise = np.diff(own), (np.diff(below) > 0).all(axis=1)
    is_regular = len(set(steps)) == 1 or bool(((own >= 1900) & (own <= 2100)).all())
    if (steps > 0).all() and not (rows_rise.all() if is_regular else rows_rise.any()):
        return True
    low, high = np.fmin.reduce(below), np.fmax.reduce(below)
    is_far = (own < 2 * low - high) | (own > 2 * high - low)
    is_only_whole = (own == own.round()) & ((below == below.round()).mean(axis=0) < 0.2)
    return len(rows) >= LEAST_ROWS and bool((is_far | is_only_whole).mean() > 0.9)


def _as_floats(cells: list[str]) -> Array:
    texts = pd.Series([cell.replace(",", ".") for cell in cells], dtype=object)
    return to_floats(texts).clip(-1e100, 1e100)  # So that differences stay finite.

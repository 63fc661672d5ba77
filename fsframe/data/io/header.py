"""Find the header among the first rows of a delimited file or a worksheet."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import pandas as pd

from fsframe.data.cells import NOT_A_NUMBER, is_missing
from fsframe.data.io.table_file import INDEX_NAME, positional_names
from fsframe.data.labels import USUAL_NAMES
from fsframe.errors import InputError, plural

FIRST_ROWS = 60
POSITIONAL = re.compile(r"column_\d+")
NUMBER = re.compile(r"[-+]?[\d.,]*\d[.,]?([eE][-+]?\d+)?")
Rows = list[list[str]]


class Header(NamedTuple):
    names: list[str]  # Empty where the header has none.
    skipped: int  # The rows before the data, with the header itself.
    exists: bool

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
    """`named` holds the columns that the user named, and `needed` those that a finished run reads."""
    if not any(map(any, rows)):
        raise InputError(f"{source} is empty.")
    longest = max(map(len, rows))
    header = _header_of(rows, named, source)
    if not needed or not POSITIONAL.fullmatch(needed[0]) or (header.exists and needed[0] in header.names):
        return header
    # The run's own file had no header, so the first row here is no title either.
    names = positional_names(max(map(width, rows)))
    return Header(names + [""] * (longest - len(names)), 0, exists=False)


def width(row: Sequence[object]) -> int:
    """The number of cells, not counting empty ones at the end."""
    return next((len(row) - n for n, cell in enumerate(reversed(row)) if cell != ""), 0)


def _header_of(rows: Rows, named: Collection[str], source: str) -> Header:
    widths = Counter(width(row) for row in rows if width(row) > 1).most_common(1)
    start = _first_full_row(rows, widths[0][0] if widths else 1, named)
    first, body = rows[start], [row for row in rows[start + 1 :] if any(row)]
    if start and _is_short_header(rows[start - 1], [first, *body], named):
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
    return Header(names + [""] * (max(map(len, rows[start:])) - len(names)), skipped, exists)


def _first_full_row(rows: Rows, usual_width: int, named: Collection[str]) -> int:
    full = [number for number, row in enumerate(rows) if width(row) >= usual_width]
    for number in full:
        if sum(map(bool, rows[number])) > min(2, usual_width / 2):
            # A title with a date in the last column is as wide as the table, but data may be as empty.
            is_header = number > full[0] and not _looks_like_data(rows[number], rows[number + 1 :], named)
            return number if is_header and not _has_names(rows[full[0]], named) else full[0]
    return full[0]


def _is_short_header(row: list[str], below: Rows, named: Collection[str]) -> bool:
    if width(row) <= max(1, width(below[0]) / 2):
        return False
    has_row_names = width(row) == width(below[0]) - 1 and _are_row_names([each[0] for each in below])
    data = [each[1:] for each in below] if has_row_names else below
    return (has_row_names and _has_names(row, named)) or _looks_like_data(data[0], data[1:], named)


def _are_row_names(cells: list[str]) -> bool:
    are_measured = any(is_missing(cell) or (_is_number(cell) and not cell.isdecimal()) for cell in cells)
    return len(set(cells)) == len(cells) and not are_measured


def _holds_units(row: list[str], below: Rows) -> bool:
    """Whether it has words, such as kg, above most columns of numbers, and no number anywhere."""
    if any(re.fullmatch(r"\W*\d[\W\d]*", cell) or NUMBER.fullmatch(cell) for cell in row):
        return False
    numeric = _above_numbers(row, below)
    words = [cell for cell in numeric if not _is_number(cell) and cell.casefold() not in NOT_A_NUMBER]
    is_record = any(cell and cell == later for each in below for cell, later in zip(row, each, strict=False))
    return len(words) >= max(1, len(numeric) / 2) and not is_record


def _is_number(cell: str) -> bool:
    return is_missing(cell) or bool(NUMBER.fullmatch(cell))


def _has_names(row: list[str], named: Collection[str]) -> bool:
    return any(cell in named or cell.casefold() in USUAL_NAMES for cell in row)


def _above_numbers(row: list[str], body: Rows) -> list[str]:
    columns = ([each[n] for each in body if n < len(each)] for n in range(len(row)))
    return [
        cell for cell, below in zip(row, columns, strict=True) if any(below) and all(map(_is_number, below))
    ]


def _looks_like_data(first: list[str], body: Rows, named: Collection[str]) -> bool:
    first = first[: width(first)]
    if _has_names(first, named):
        return False
    if any(map(POSITIONAL.fullmatch, named)):
        return not any(map(POSITIONAL.fullmatch, first))
    if first[-2:] == [str(len(first) - 2), str(len(first) - 1)] and first[0] == "0":
        return False  # The names that pandas gives to an array's columns.

    def recurs(column: int) -> bool:
        return any(row[column : column + 1] == [first[column]] for row in body)

    numeric = _above_numbers(first, body)
    if not numeric:
        # Names and documents never recur, but a class does.
        varied = [
            n
            for n in range(len(first))
            if 2 * len({tuple(row[n : n + 1]) for row in body}) > max(len(body), 8)
        ]
        others = set(range(len(first))).difference(varied)
        return bool(others) and all(map(recurs, others))
    if _rises(numeric) and not all(_rises([cell for cell in row if _is_number(cell)]) for row in body):
        return False  # Years, wavelengths or numbered questions.
    return all(map(_is_number, numeric)) and (_is_number(first[-1]) or recurs(len(first) - 1))


def _rises(cells: list[str]) -> bool:
    numbers = pd.to_numeric(pd.Series(cells, dtype=object), errors="coerce")
    return len(numbers) >= 3 and bool((numbers.diff()[1:] > 0).all())

"""Work out how a delimited file is laid out, from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pandas as pd

from fsframe.data.cells import is_missing, tidy
from fsframe.data.labels import USUAL_NAMES
from fsframe.errors import InputError

DELIMITERS = "\t;|,"  # Commas come last, since they also stand inside numbers and sentences.

_POSITIONAL = re.compile(r"column_\d+")
_NUMBER = re.compile(r"[-+]?[\d.,]*\d[.,]?([eE][-+]?\d+)?")
_COMMA_DECIMAL = re.compile(r"[-+]?[\d.]*\d,\d+([eE][-+]?\d+)?")
_POINT_DECIMAL = re.compile(r"[-+]?[\d,]*\.\d+([eE][-+]?\d+)?")
EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234 and 1.234 read both ways.


@dataclass(frozen=True)
class Layout:
    delimiter: str
    decimal: str | None  # None when the first lines do not settle it.
    names: list[str]  # Empty where the header has none.
    skipped: int  # Rows before the data, with the header.
    has_header: bool

    @property
    def has_decimal_comma(self) -> bool:
        """For a parser. Between commas, such numbers are quoted, and are read as text first."""
        return self.decimal == "," != self.delimiter


def find_layout(lines: list[str], named: Collection[str], source: str) -> Layout:
    """`named` holds the columns that the user asked for by name, which mark a row as the header."""
    tables = {delimiter: _split(lines, delimiter) for delimiter in DELIMITERS}
    delimiter = max(tables, key=lambda each: (_has_names(tables[each], named), _agreement(tables[each])))
    rows = tables[delimiter]
    if not any(map(any, rows)):
        raise InputError(f"{source} is empty.")
    if not _agreement(rows):
        raise InputError(
            f"{source} has only one column. Separate the columns with commas, tabs, semicolons or bars, "
            "or end a LIBSVM file's name in .libsvm."
        )
    usual_width = Counter(_width(row) for row in rows if _width(row) > 1).most_common(1)[0][0]
    start = next(number for number, row in enumerate(rows) if _width(row) >= usual_width)
    if start and _is_short_header(rows[start - 1], rows[start:], named):
        raise InputError(
            f"the header of {source} has {_width(rows[start - 1])} names, but row {start + 1} has "
            f"{_width(rows[start])} cells. Give every column a name."
        )
    first, body = rows[start], [row for row in rows[start + 1 :] if any(row)]
    has_header = not _looks_like_data(first, body, named)
    names = first if has_header else [f"column_{n + 1}" for n in range(_width(first))]
    names = names + [""] * (max(map(len, rows[start:])) - len(names))
    return Layout(delimiter, _find_decimal(body, delimiter), names, start + has_header, has_header)


def find_known_layout(
    lines: list[str], columns: Sequence[str], named: Collection[str], source: str
) -> Layout:
    """Of a file that must have these columns. Its first row is never taken for a title."""
    if len(columns) == 1 and (lone := _lone_column(lines, columns[0])):
        return lone
    layout = find_layout(lines, named, source)
    if (layout.has_header and columns[0] in layout.names) or not _POSITIONAL.fullmatch(columns[0]):
        return layout
    names = [f"column_{n + 1}" for n in range(max(map(_width, _split(lines, layout.delimiter))))]
    return Layout(layout.delimiter, layout.decimal, names + [""] * (len(layout.names) - len(names)), 0, False)


def _lone_column(lines: list[str], name: str) -> Layout | None:
    rows = _split(lines, "\t")
    start = next((number for number, row in enumerate(rows) if any(row)), 0)
    if rows[start : start + 1] != [[name]] or any(_width(row) > 1 for row in rows):
        return None
    return Layout("\t", _find_decimal(rows[start + 1 :], "\t"), [name], start + 1, has_header=True)


def _split(lines: list[str], delimiter: str) -> list[list[str]]:
    try:
        rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        return [[tidy(cell) for cell in row] for row in rows]
    except csv.Error:  # With the wrong delimiter, a wide row is one enormous cell.
        return [["?"]]


def _width(row: list[str]) -> int:
    """The number of cells, not counting empty ones at the end."""
    return next((len(row) - n for n, cell in enumerate(reversed(row)) if cell), 0)


def _has_names(rows: list[list[str]], named: Collection[str]) -> bool:
    """It settles the delimiter where documents' own lines look like rows."""
    return _width(rows[0]) > 1 and any(cell in named for cell in rows[0]) if rows else False


def _agreement(rows: list[list[str]]) -> int:
    """The most rows that have the same number of cells, when that is more than one."""
    return max(Counter(len(row) for row in rows if _width(row) > 1).values(), default=0)


def _is_short_header(row: list[str], below: list[list[str]], named: Collection[str]) -> bool:
    return _width(row) > max(1, _width(below[0]) / 2) and _looks_like_data(below[0], below[1:], named)


def _is_number(cell: str) -> bool:
    return is_missing(cell) or bool(_NUMBER.fullmatch(cell))


def _looks_like_data(first: list[str], body: list[list[str]], named: Collection[str]) -> bool:
    first = first[: _width(first)]
    if any(cell in named or cell.casefold() in USUAL_NAMES for cell in first):
        return False
    if any(map(_POSITIONAL.fullmatch, named)):
        return not any(map(_POSITIONAL.fullmatch, first))
    if first[-2:] == [str(len(first) - 2), str(len(first) - 1)] and first[0] == "0":
        return False  # The names that pandas gives to an array's columns.
    columns = [[row[n] for row in body if n < len(row)] for n in range(len(first))]
    pairs = list(zip(first, columns, strict=True))
    numeric = [cell for cell, below in pairs if any(below) and all(map(_is_number, below))]
    recurs = [cell in below for cell, below in pairs]
    if not numeric:
        return all(recurs)
    if _rises(numeric) and not all(_rises([cell for cell in row if _is_number(cell)]) for row in body):
        return False  # Years, wavelengths or numbered questions.
    return all(map(_is_number, numeric)) and (_is_number(first[-1]) or recurs[-1])


def _rises(cells: list[str]) -> bool:
    numbers = pd.to_numeric(pd.Series(cells, dtype=object), errors="coerce")
    return len(numbers) >= 3 and bool((numbers.diff()[1:] > 0).all())


def _find_decimal(rows: list[list[str]], delimiter: str) -> str | None:
    cells = {cell for row in rows for cell in row[:1000]}
    clear = [cell for cell in cells if not EITHER_WAY.fullmatch(cell)]
    if any(map(_POINT_DECIMAL.fullmatch, clear)):
        return "."
    # Spreadsheets write semicolons exactly where the comma is the decimal mark.
    return "," if any(map(_COMMA_DECIMAL.fullmatch, cells if delimiter == ";" else clear)) else None

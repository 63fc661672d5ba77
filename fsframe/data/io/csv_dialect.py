"""Work out a delimited file's separator, quotes and decimal mark from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from fsframe.data.cells import tidy
from fsframe.data.io.header import NUMBER, Rows, width

DELIMITERS = "\t;|,"  # Commas come last, since they also stand inside numbers and sentences.
SPACES = " "  # Any run of spaces and tabs.
MOST_LINES = 0.8
COMMA_DECIMAL = re.compile(r"[-+]?[\d.]*\d,\d+([eE][-+]?\d+)?")
POINT_DECIMAL = re.compile(r"[-+]?[\d,]*\.\d+([eE][-+]?\d+)?")
EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234 and 1.234 read both ways.
QUOTED_OR_DECIMAL = re.compile(r"""(?<!\S)("(\\.|[^"\\])*"|'[^']*'|[-+]?\d+,\d+)(?!\S)""")


class Dialect(NamedTuple):
    delimiter: str
    quote: str = '"'
    escape: str | None = None

    def split(self, lines: Iterable[str]) -> Iterator[list[str]]:
        if self.delimiter == SPACES:
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            quotechar=self.quote,
            escapechar=self.escape,
            skipinitialspace=True,
        )

    def first_rows(self, lines: list[str]) -> Rows:
        try:
            return [[tidy(cell) for cell in row] for row in self.split(lines)]
        except csv.Error:  # With the wrong delimiter, a wide row is one enormous cell.
            return [["?"]]


def find_dialect(lines: list[str], named: Collection[str]) -> tuple[Dialect, Rows]:
    """And the lines as cells. `named` holds columns that the header should have."""
    text = "".join(lines)
    dialects = [_with_quotes(text, delimiter) for delimiter in DELIMITERS if delimiter in text]
    tables = {dialect: dialect.first_rows(lines) for dialect in dialects or [Dialect("\t")]}
    best = max(tables, key=lambda each: (_has_names(tables[each], named), _agreement(tables[each])))
    if _is_lone_column(lines, named):
        return Dialect("\t"), Dialect("\t").first_rows(lines)
    if " " in text or best.delimiter == "\t":
        spaced = _with_quotes(text, SPACES)
        if _are_spaced(rows := spaced.first_rows(lines), lines, best, tables[best]):
            return spaced, rows
    return best, tables[best]


def find_decimal(cells: Iterable[str], delimiter: str) -> str | None:
    distinct = set(cells)
    clear = [cell for cell in distinct if not EITHER_WAY.fullmatch(cell)]
    if any(map(POINT_DECIMAL.fullmatch, clear)):
        return "."
    # Spreadsheets write semicolons exactly where the comma is the decimal mark.
    return "," if any(map(COMMA_DECIMAL.fullmatch, distinct if delimiter == ";" else clear)) else None


def _with_quotes(text: str, delimiter: str) -> Dialect:
    """Single quotes count if they enclose whole cells, and double quotes never do."""
    edge = r"\s" if delimiter == SPACES else rf"\r\n{re.escape(delimiter)}"

    def encloses_cells(quote: str) -> bool:
        inside = rf"(\\.|{quote}{quote}|[^{quote}\\\n])*+"
        return quote in text and bool(
            re.search(rf"(?<![^{edge}]) ?{quote}{inside}{quote} ?(?![^{edge}])", text)
        )

    # A cell that only starts with an apostrophe, as '90s does, would swallow the cells after it.
    is_single = encloses_cells("'") and not encloses_cells('"')
    if is_single and any(line.replace("\\'", "").count("'") % 2 for line in text.splitlines()):
        is_single = not re.search(rf"(?<![^{edge}])'[^'\n]*$", text, re.MULTILINE)
    quote = "'" if is_single else '"'
    # R and Weka put a backslash before a quote, where spreadsheets double the quote.
    is_escaped = f"\\{quote}" in text and re.search(rf"\\{quote}(?![{edge}{quote}])[^\n]*{quote}", text)
    return Dialect(delimiter, quote, "\\" if is_escaped else None)


def _is_lone_column(lines: list[str], named: Collection[str]) -> bool:
    """Under a header that is one known name, a comma or a space separates nothing."""
    first = next((tidy(line).strip('"') for line in lines if line.strip()), "")
    if first not in named or any("\t" in line for line in lines):
        return False
    # Otherwise it is a title, above a header that has the name too.
    return all(
        first not in re.split(f' *"?[{DELIMITERS}]"? *', line.strip().strip('"'))
        for line in lines[1:]
        if line.strip().strip('"') != first
    )


def _are_spaced(spaced: Rows, lines: list[str], other: Dialect, others: Rows) -> bool:
    n_lines, n_agreeing = sum(map(any, spaced)), _agreement(spaced)
    if n_agreeing < max(1, MOST_LINES * n_lines - 1):
        return False
    if other.delimiter != "\t" or not _agreement(others):
        n_delimited = sum(other.delimiter in QUOTED_OR_DECIMAL.sub("", line) for line in lines)
        return 2 * n_delimited < n_lines
    # Older sets mix tabs with spaces, or have two tabs between some of their numbers.
    cells = [cell.split() for row in others for cell in row[:1000]]
    has_joined_numbers = any(len(parts) > 2 and all(map(NUMBER.fullmatch, parts[:3])) for parts in cells)
    return n_agreeing == n_lines and (_agreement(others) < n_lines - 1 or has_joined_numbers)


def _has_names(rows: Rows, named: Collection[str]) -> bool:
    """It settles the delimiter where documents' own lines look like rows."""
    return bool(rows) and width(rows[0]) > 1 and any(cell in named for cell in rows[0])


def _agreement(rows: Rows) -> int:
    """The most rows that have the same number of cells, when that is more than one."""
    return max(Counter(len(row) for row in rows if width(row) > 1).values(), default=0)

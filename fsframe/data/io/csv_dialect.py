"""Work out a delimited file's separator, quotes and decimal mark from a sample of its lines."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from fsframe.data.cells import tidy
from fsframe.data.io.header import NUMBER, Rows, width

DELIMITERS = "\t;|,"  # Commas come last, since they also stand inside numbers and sentences.
SPACES = " "  # Any run of spaces and tabs.
MARKS = ('"', "'", "\\")  # Lines that hold these show how a file quotes its cells.
MOST_LINES = 0.8
COMMA_DECIMAL = re.compile(r"[-+]?[\d.]*\d,\d+([eE][-+]?\d+)?")
POINT_DECIMAL = re.compile(r"[-+]?[\d,]*\.\d+([eE][-+]?\d+)?")
EITHER_WAY = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234 and 1.234 read both ways.
QUOTED_NAMES = re.compile(r'("[^"]*" )+"[^"]*"\s*')  # The header that R's write.table gives.
QUOTED_OR_DECIMAL = re.compile(r"""(?<!\S)("(\\.|[^"\\])*"|'[^']*'|[-+]?\d+,\d+)(?!\S)""")


class Dialect(NamedTuple):
    delimiter: str
    quote: str | None = '"'
    escape: str | None = None

    @property
    def quoting(self) -> Literal[0, 3]:
        return csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE

    def keeping_backslashes(self, text: str) -> str:
        """Doubles each backslash that escapes nothing, as in a Windows path. A parser would drop it."""
        escapes = rf"(\\[\\{self.quote}{self.delimiter.strip(SPACES)}])|\\"
        return re.sub(escapes, lambda found: found[1] or "\\\\", text)

    def split(self, lines: Iterable[str], strict: bool = False) -> Iterator[list[str]]:
        if self.delimiter == SPACES:
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        return csv.reader(
            map(self.keeping_backslashes, lines) if self.escape else lines,
            delimiter=self.delimiter,
            quotechar=self.quote,
            quoting=self.quoting,
            escapechar=self.escape,
            skipinitialspace=True,
            strict=strict,
        )

    def first_rows(self, lines: list[str]) -> Rows:
        try:
            return [[tidy(cell) for cell in row] for row in self.split(lines)]
        except csv.Error:  # With the wrong delimiter, a wide row is one enormous cell.
            return [["?"]]

    def is_whole_row(self, line: str) -> bool:
        """Whether each quote that opens a cell of the line also ends that cell."""
        try:
            return bool(list(self.split([line], strict=True)))
        except csv.Error:
            return False


def find_dialect(
    lines: list[str], later: Mapping[str, list[str]], named: Collection[str]
) -> tuple[Dialect, Rows]:
    """The dialect, and the first `lines` split into cells.

    `later` holds lines from further down for each of `MARKS`, and `named` the columns that the user named.
    """
    if _is_lone_column(lines, named):
        return Dialect("\t"), Dialect("\t").first_rows(lines)
    text = "".join(lines)
    dialects = [_with_quotes(delimiter, lines, later) for delimiter in DELIMITERS if delimiter in text]
    tables = {dialect: dialect.first_rows(lines) for dialect in dialects or [Dialect("\t")]}
    best = max(tables, key=lambda each: _merit(tables[each], named))
    if " " in text or best.delimiter == "\t":
        spaced = _with_quotes(SPACES, lines, later)
        rows = spaced.first_rows(lines)
        if lines and QUOTED_NAMES.fullmatch(lines[0]):
            has_row_names = len(rows) > 1 and len(rows[1]) == len(rows[0]) + 1
            return spaced, [["", *rows[0]], *rows[1:]] if has_row_names else rows
        start = next((n for n, line in enumerate(lines) if not line.startswith("# ")), 0)  # After comments.
        if _are_spaced(rows[start:], lines[start:], best, tables[best][start:]):
            return spaced, rows
    return best, tables[best]


def find_decimal(cells: Iterable[str], delimiter: str) -> str | None:
    """The decimal mark that the cells show, or None if they show none."""
    distinct = set(cells)
    clear = [cell for cell in distinct if not EITHER_WAY.fullmatch(cell)]
    if any(map(POINT_DECIMAL.fullmatch, clear)):
        return "."
    # Spreadsheets write semicolons exactly where the comma is the decimal mark.
    return "," if any(map(COMMA_DECIMAL.fullmatch, distinct if delimiter == ";" else clear)) else None


def _with_quotes(delimiter: str, lines: list[str], later: Mapping[str, list[str]]) -> Dialect:
    """The dialect with this delimiter, and with the quote and the escape that the lines show."""
    doubles, singles, backslashes = (
        [line for line in (*lines, *later[mark]) if mark in line] for mark in MARKS
    )
    plain = Dialect(delimiter)
    if _are_single_quoted(delimiter, singles, doubles):
        single, sample = Dialect(delimiter, "'", "\\"), [*lines, *later["'"]]
        if _agreement(single.first_rows(sample)) >= _agreement(plain.first_rows(sample)):
            plain = Dialect(delimiter, "'")
    if _escapes_quotes(plain, lines, backslashes):
        return plain._replace(escape="\\")
    # Sentences between tabs are often written bare, and some of them start with a quotation mark.
    n_tabs = {line.count("\t") for line in (*lines, *doubles) if line.strip()}
    is_mostly_bare = sum('"' in line for line in lines) < MOST_LINES * len(lines)
    if delimiter == "\t" and is_mostly_bare and len(n_tabs) == 1 and n_tabs != {0}:
        are_whole = (plain.is_whole_row(line.replace(" ", "")) for line in doubles[:-1])
        return plain if all(are_whole) else Dialect(delimiter, None)
    return plain


def _escapes_quotes(plain: Dialect, lines: list[str], backslashes: list[str]) -> bool:
    """Whether a quote within a cell follows a backslash, as from R and Weka, instead of being doubled."""
    text, escaped = "".join(backslashes), plain._replace(escape="\\")
    if f"\\{plain.quote}" not in text:
        return False
    misfits = [len(rows) - _agreement(rows) for rows in (plain.first_rows(lines), escaped.first_rows(lines))]
    lead = misfits[0] - misfits[1]
    lead = lead or sum(map(escaped.is_whole_row, backslashes)) - sum(map(plain.is_whole_row, backslashes))
    # The inner lines of a long cell favour neither reading, but a backslash and a quote in mid-line do.
    in_mid_line = rf"\\{plain.quote}[^\r\n{plain.quote}{plain.delimiter.strip(SPACES)}]"
    return lead > 0 if lead else bool(re.search(in_mid_line, text))


def _are_single_quoted(delimiter: str, singles: list[str], doubles: list[str]) -> bool:
    """Whether single quotes enclose cells, judged from the lines that hold each kind of quote."""
    edge = r"\s" if delimiter == SPACES else rf"\r\n{re.escape(delimiter)}"

    def encloses_cells(quote: str, lines: list[str]) -> bool:
        inside = rf"(\\.|{quote}{quote}|[^{quote}\\\n])*+"
        return any(map(re.compile(rf"(?<![^{edge}]) ?{quote}{inside}{quote} ?(?![^{edge}])").search, lines))

    if not encloses_cells("'", singles) or encloses_cells('"', doubles):
        return False
    # A cell that only starts with an apostrophe, as '90s does, would swallow the cells after it.
    unpaired = [line for line in singles if line.replace("\\'", "").count("'") % 2]
    return not any(re.search(rf"(?<![^{edge}])'[^']*$", line) for line in unpaired)


def _is_lone_column(lines: list[str], named: Collection[str]) -> bool:
    """Whether the header is just one of the `named` columns. Below it, commas and spaces separate nothing."""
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
    """Whether runs of spaces separate the columns, and not `other`, the best of the other delimiters."""
    n_lines, n_agreeing = sum(map(any, spaced)), _agreement(spaced)
    has_numbers = any(NUMBER.fullmatch(cell) for row in spaced for cell in row)
    if spaced and width(spaced[0]) == 1 and all(map(any, spaced[1:2])) and not has_numbers:
        return False  # One column of names or phrases.
    if n_agreeing < max(1, MOST_LINES * n_lines - 1):
        return False
    if other.delimiter != "\t" or not _agreement(others):
        n_delimited = sum(other.delimiter in QUOTED_OR_DECIMAL.sub("", line) for line in lines)
        return 2 * n_delimited < n_lines
    # Older sets mix tabs with spaces, or have two tabs between some of their numbers.
    cells = [cell.split() for row in others for cell in row[:1000]]
    has_joined_numbers = any(len(parts) > 2 and all(map(NUMBER.fullmatch, parts[:3])) for parts in cells)
    return n_agreeing == n_lines and (_agreement(others) < n_lines - 1 or has_joined_numbers)


def _merit(rows: Rows, named: Collection[str]) -> tuple[bool, int, int]:
    """Ranks delimiters: by a header with a named column, then by rows of one width, then by numbers."""
    has_names = bool(rows) and width(rows[0]) > 1 and any(cell in named for cell in rows[0])
    n_numbers = sum(bool(NUMBER.fullmatch(cell)) for row in rows for cell in row[:100])
    return has_names, _agreement(rows), n_numbers


def _agreement(rows: Rows) -> int:
    """The most rows that have the same number of cells, when that is more than one."""
    return max(Counter(len(row) for row in rows if width(row) > 1).values(), default=0)

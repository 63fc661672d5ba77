"""Read CSV and TSV files."""

import csv
import re
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from fsframe.arrays import Array
from fsframe.data.cells import MISSING, as_numbers_or_text, as_text
from fsframe.data.io import csv_blocks
from fsframe.data.io.compression import unreadable
from fsframe.data.io.csv_layout import Layout, find_known_layout, find_layout
from fsframe.data.io.encodings import find_codec
from fsframe.data.schema import require_distinct
from fsframe.data.times import could_be_dates
from fsframe.errors import InputError, plural

LAYOUT_LINES = 60
LAYOUT_CHARACTERS = 2**21
HEAD_CELLS = 100_000
WIDE = 2000
PROSE_LINES = 10  # Fewer lines of a document may each hold as many commas as a row does, by chance.
LONGEST_LINE = 2**25
PLAIN_NUMBERS = [re.compile(rf"[-+]?(\d+|\d*[{mark}]\d+)([eE][-+]?\d+)?") for mark in ".,"]
# Before 3.1, pandas' default parser may be off in the last digit.
IS_OLD_PANDAS = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
EXACT_FLOATS: dict[str, Any] = {"float_precision": "round_trip"} if IS_OLD_PANDAS else {}
INDEX_NAME = re.compile(r"|Unnamed: 0(\.\d+)?")  # What pandas and R put above their row numbers.


@dataclass(frozen=True)
class DelimitedFile:
    """A file whose header is known, and whose rows are yet to be read."""

    path: Path
    encoding: str
    layout: Layout
    documents: Collection[str] = ()  # The columns of free text.

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def has_header(self) -> bool:
        return self.layout.has_header

    @property
    def decimal(self) -> str | None:
        return self.layout.decimal

    @property
    def columns(self) -> list[str]:
        return [name for name in self.layout.names if not INDEX_NAME.fullmatch(name)]

    @property
    def notes(self) -> list[str]:
        """What was assumed about the file, for the summary."""
        layout, notes = self.layout, []
        if layout.skipped > layout.has_header:
            notes.append(f"Skipped {plural(layout.skipped - layout.has_header, 'row')} above the table.")
        if not layout.has_header:
            notes.append("The file has no header, so its columns are named by position.")
        if INDEX_NAME.fullmatch(layout.names[0]):
            notes.append("Set aside the unnamed first column, as row numbers.")
        return notes

    def read(self, text: Collection[str], skip: Collection[str], keeps_empty: bool = False) -> pd.DataFrame:
        """The rows, numbered as in a spreadsheet. Columns in `text` are never taken for numbers.

        `keeps_empty` drops only blank lines, and keeps a row whose cells are all missing.
        """
        frame = self._read_cells(text)
        is_filled = frame[frame.columns[0]].notna().to_numpy(copy=True)
        is_filled[~is_filled] = frame[~is_filled].notna().any(axis=1)
        if keeps_empty and not is_filled.all():
            is_filled |= self._find_rows()[: len(frame)]
        self._require_rows_to_fit_header(frame, is_filled)
        frame = frame.set_axis(self.layout.names, axis=1)[[name for name in self.columns if name not in skip]]
        if not is_filled.all():
            frame = frame.drop(index=frame.index[np.flatnonzero(~is_filled)])
        for column, dtype in frame.dtypes.items():
            if dtype.kind == "O" and column not in text:
                cells = as_numbers_or_text(frame[column], self.layout.decimal, self.path.name)
                is_category = cells.dtype.kind == "O" and not could_be_dates(cells.dropna()[:3])
                frame[column] = cells.astype("category") if is_category else cells
        return frame

    def read_verbatim(self, columns: list[str], rows: "pd.Index[int]") -> pd.DataFrame:
        """Cells as they are written, so that 007 stays 007."""
        numbers = list(map(self.layout.names.index, columns))
        frame = self._parse(usecols=numbers, dtype=str, na_filter=False)
        frame.index += self.layout.skipped + 1
        return frame.loc[rows, numbers].set_axis(columns, axis=1)

    def _find_rows(self) -> Array:
        """Which lines are rows. In a file of one column, a blank one is too, unless it is at the end."""
        is_row = np.array([len(row) > 1 or bool("".join(row).strip()) for row in self._rows()])[
            self.layout.skipped :
        ]
        return np.logical_or.accumulate(is_row[::-1])[::-1] if len(self.layout.names) == 1 else is_row

    def _rows(self) -> Iterator[list[str]]:
        with self.path.open(encoding=self.encoding, newline="") as file:
            yield from csv.reader(file, delimiter=self.layout.delimiter, skipinitialspace=True)

    def _read_cells(self, text: Collection[str]) -> pd.DataFrame:
        """Every column by position, as plain numbers or tidied text."""
        names = self.layout.names
        dtypes = {number: str for number, name in enumerate(names) if name in text}
        frame = self._parse_in_blocks(dtypes)
        if frame is None:
            frame = self._parse(dtype=dtypes)
            if len(names) >= WIDE:
                frame = frame.copy()  # Joins the columns, or each later step would loop over them.
        # pandas types a long file piece by piece, so a late word leaves a column of mixed types.
        mixed = [number for number, dtype in enumerate(frame.dtypes) if dtype == "object"]
        if mixed:
            frame[mixed] = self._parse(usecols=mixed, dtype=str)
        frame.index += self.layout.skipped + 1
        for number, dtype in enumerate(frame.dtypes):
            if dtype.kind == "O":
                self._require_no_swallowed_rows(frame[number], names[number] in self.documents)
                frame[number] = as_text(frame[number])
        return frame

    def _require_rows_to_fit_header(self, frame: pd.DataFrame, is_filled: Array) -> None:
        names, source = self.layout.names, self.path.name
        for number, name in enumerate(names):
            if number and not name and frame[number].notna().any():
                raise InputError(
                    f"row {frame[number].first_valid_index()!s} of {source} has a cell in column "
                    f"{number + 1}, which has no name in the header. Name the column, or remove the cell."
                )
        if not is_filled.any():
            raise InputError(f"{source} has a header but no rows.")
        last = max(number for number, name in enumerate(names) if name)
        if (is_filled & frame[last].isna().to_numpy()).any():
            self._require_full_rows(last + 1)

    def _require_no_swallowed_rows(self, cells: "pd.Series[Any]", is_prose: bool) -> None:
        least_lines = PROSE_LINES if is_prose and self.layout.delimiter == "," else 1
        for text in cells[cells.str.contains("\n", regex=False, na=False)]:
            lines = text.split("\n")[1:-1]
            widths = (line.count(self.layout.delimiter) + 1 for line in lines)
            if len(lines) >= least_lines and all(width == len(self.layout.names) for width in widths):
                raise InputError(
                    f"row {cells.eq(text).idxmax()} of {self.path.name} opens a quote that swallows the "
                    "rows after it. Close it, or remove it."
                )

    def _require_full_rows(self, width: int) -> None:
        """pandas pads a short row, although any of its cells could be the one that was lost."""
        for number, row in enumerate(self._rows(), start=1):
            if number > self.layout.skipped and len(row) < width and "".join(row).strip():
                raise InputError(
                    f"row {number} of {self.path.name} has {plural(len(row), 'cell')}, but the header "
                    f"has {width}. Complete the row, or remove it."
                )

    def _parse_in_blocks(self, dtypes: dict[int, Any]) -> pd.DataFrame | None:
        if self.encoding != "utf-8" or self.documents or self.path.stat().st_size < csv_blocks.LEAST_BYTES:
            return None
        layout, width = self.layout, len(self.layout.names)
        try:
            head = list(islice(self._rows(), layout.skipped, layout.skipped + _head_rows(width)))
        except (UnicodeError, csv.Error):  # pandas names the cause.
            return None
        columns = zip_longest(*head, fillvalue="")
        words = {
            number for number, cells in enumerate(columns) if not _are_plain(cells, layout.has_decimal_comma)
        }
        numeric = set(range(width)) - words - dtypes.keys()
        return csv_blocks.parse_in_blocks(self.path, self.layout, numeric)

    def _parse(self, **options: Any) -> pd.DataFrame:
        layout = self.layout
        try:
            with warnings.catch_warnings(action="ignore"):
                return pd.read_csv(
                    self.path.resolve(),  # pandas reads a path on several threads, but not an open file.
                    compression=None,
                    encoding=self.encoding,
                    sep=layout.delimiter,
                    decimal="," if layout.has_decimal_comma else ".",
                    names=range(len(layout.names)),
                    skiprows=layout.skipped,
                    skipinitialspace=True,
                    skip_blank_lines=False,
                    na_values=MISSING,
                    keep_default_na=False,
                    low_memory=len(layout.names) < WIDE,  # A wide file would come in tiny pieces.
                    **EXACT_FLOATS,
                    **options,
                )
        except READ_ERRORS as error:
            raise _explain(error, self.path) from error


READ_ERRORS = (OSError, UnicodeError, pd.errors.ParserError)


def open_delimited(
    path: Path,
    encoding: str | None,
    named: Collection[str],
    needed: Sequence[str] = (),
    documents: Collection[str] = (),
) -> DelimitedFile:
    """`needed` holds the columns that a run reads from it."""
    try:
        codec = find_codec(path, encoding)
        with path.open(encoding=codec, newline="") as file:
            lines = _first_lines(file, path)
    except READ_ERRORS as error:
        raise _explain(error, path) from error
    lines = [line.lstrip("\ufeff") for line in lines]
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    layout = (
        find_known_layout(lines, needed, named, path.name) if needed else find_layout(lines, named, path.name)
    )
    require_distinct(filter(None, layout.names), path.name)
    return DelimitedFile(path, codec, layout, documents)


def _first_lines(file: IO[str], path: Path) -> list[str]:
    lines: list[str] = []
    while line := file.readline(LONGEST_LINE):
        if "\0" in line:
            raise UnicodeError
        if len(line) == LONGEST_LINE:
            raise InputError(
                f"{path.name} has a line of over {LONGEST_LINE:,} characters, which is the limit."
            )
        lines.append(line)
        if len(lines) == LAYOUT_LINES or (len(lines) > 3 and sum(map(len, lines)) > LAYOUT_CHARACTERS):
            break
    return lines


def _head_rows(width: int) -> int:
    return min(LAYOUT_LINES, 2 + HEAD_CELLS // width)


def _are_plain(cells: Iterable[str], has_decimal_comma: bool) -> bool:
    """Whether each is missing, or a number with no sign of a currency or of thousands."""
    return all(cell in MISSING or PLAIN_NUMBERS[has_decimal_comma].fullmatch(cell) for cell in cells)


def _explain(error: Exception, path: Path) -> InputError:
    if ragged := re.search(r"Expected (\d+) fields in line (\d+), saw (\d+)", str(error)):
        expected, line, found = ragged.groups()
        return InputError(
            f"row {line} of {path.name} has {found} cells, but the header has {expected}. "
            "Put quotes around any cell that holds the separator."
        )
    if "EOF inside string" in str(error):
        return InputError(f"{path.name} has a quote that is never closed. Close it, or remove it.")
    return unreadable(path, error)

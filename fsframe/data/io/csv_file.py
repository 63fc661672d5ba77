"""Parse CSV and other delimited text."""

import csv
import re
import warnings
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from fsframe.arrays import Array
from fsframe.data.cells import MISSING, are_padded_codes, is_missing
from fsframe.data.io.compression import unreadable
from fsframe.data.io.csv_dialect import SPACES, Dialect, find_decimal, find_dialect
from fsframe.data.io.header import FIRST_ROWS, Header, Rows, find_header
from fsframe.data.io.table_file import TableFile
from fsframe.data.schema import require_distinct
from fsframe.errors import InputError, plural

FIRST_CHARACTERS = 2**21
WIDE = 2000
PROSE_LINES = 10  # Fewer lines of a document may each hold as many commas as a row does, by chance.
LONGEST_LINE = 2**25
DECIMAL_CELLS = 1000  # Of a row or a column, to tell the decimal mark by.
# Before 3.1, pandas' default parser may be off in the last digit.
IS_OLD_PANDAS = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
EXACT_FLOATS: dict[str, Any] = {"float_precision": "round_trip"} if IS_OLD_PANDAS else {}
WORD_OR_WHOLE = re.compile(r"(?is)(?!true$|false$|inf)[^\W\d].*|0|-?[1-9]\d{0,8}")
READ_ERRORS = (OSError, UnicodeError, csv.Error, pd.errors.ParserError)


@dataclass(kw_only=True)
class DelimitedFile(TableFile):
    """A file whose header is known, and whose rows are yet to be parsed. They count as in a spreadsheet."""

    path: Path
    encoding: str
    dialect: Dialect
    header: Header
    first_rows: Rows  # Below the header.
    documents: Collection[str] = ()  # The columns of free text.

    @property
    def names(self) -> list[str]:
        return self.header.names

    def cells(self, wanted: Sequence[str], text: Collection[str], keeps_empty: bool) -> pd.DataFrame:
        frame = self._parse_all(text)
        is_filled = frame[0].notna().to_numpy(copy=True)
        is_filled[~is_filled] = frame[~is_filled].notna().any(axis=1)
        if keeps_empty and not is_filled.all():
            is_filled |= self._find_rows()[: len(frame)]
        self._require_rows_to_fit_header(frame, is_filled)
        if not is_filled.all():
            frame = frame[is_filled]
        return self.without_total(frame)[self._positions(wanted)].set_axis(list(wanted), axis=1)

    def read_verbatim(self, columns: list[str], rows: "pd.Index[int]") -> pd.DataFrame:
        """Cells as they are written, so that 007 stays 007."""
        numbers = self._positions(columns)
        return (
            self._parse(usecols=numbers, dtype=str, na_filter=False)
            .loc[rows, numbers]
            .set_axis(columns, axis=1)
        )

    def _positions(self, names: Sequence[str]) -> list[int]:
        known = {name: number for number, name in reversed(list(enumerate(self.names)))}
        return [known[name] for name in names]

    def _find_rows(self) -> Array:
        """Which lines are rows. In a file of one column, a blank one is too, unless it is at the end."""
        is_row = np.array([len(row) > 1 or bool("".join(row).strip()) for row in self._rows()])
        is_row = is_row[self.header.skipped :]
        return np.logical_or.accumulate(is_row[::-1])[::-1] if len(self.names) == 1 else is_row

    def _rows(self) -> Iterator[list[str]]:
        with self.path.open(encoding=self.encoding, newline="") as file:
            try:
                yield from self.dialect.split(file)
            except READ_ERRORS as error:
                raise _explain(error, self.path) from error

    def _parse_all(self, text: Collection[str]) -> pd.DataFrame:
        """Every column by position, as plain numbers or text."""
        # Given any column's type, pandas parses more slowly, and keeps the numbers in separate arrays.
        spelled = [number for number, name in enumerate(self.names) if name in text]
        frame = self._parse(
            dtype={number: str for number in spelled if not self._keeps_spelling(number)} or None
        )
        if len(self.names) >= WIDE:
            frame = frame.copy()  # Joins the columns, or each later step would loop over them.
        dtypes = frame.dtypes.tolist()
        texts = [number for number, dtype in enumerate(dtypes) if dtype.kind == "O"]
        # pandas types a long file piece by piece, so a late word leaves a column of mixed types.
        mixed = [
            number for number in texts if pd.api.types.infer_dtype(frame[number]) not in ("string", "empty")
        ]
        mixed += [number for number in spelled if dtypes[number].kind not in "iO"]
        codes = [n for n, dtype in enumerate(dtypes) if dtype.kind != "O" and self._could_be_padded(frame, n)]
        if mixed or codes:
            for number, cells in self._parse(usecols=[*mixed, *codes], dtype=str).items():
                if number in mixed or are_padded_codes(cells.dropna().str.strip().unique()):
                    frame[number] = cells
        distinct = {number: frame[number].dropna().unique().tolist() for number in texts}
        for number, values in distinct.items():
            self._require_no_swallowed_rows(frame[number], values, self.names[number] in self.documents)
        if self.decimal is None and self.dialect.delimiter != ",":  # It may only show further down.
            later = (text for values in distinct.values() for text in values[:DECIMAL_CELLS])
            if find_decimal(later, self.dialect.delimiter) == ",":
                self.decimal = ","
                return self._parse_all(text)
        return frame

    def _keeps_spelling(self, number: int) -> bool:
        """Whether a column starts with words or plain whole numbers, which parsing leaves as they are."""
        cells = [row[number] for row in self.first_rows if number < len(row)]
        return all(WORD_OR_WHOLE.fullmatch(cell) and not is_missing(cell) for cell in cells)

    def _could_be_padded(self, frame: pd.DataFrame, number: int) -> bool:
        """Whether pandas may have read codes such as 00501 as numbers. The first of them may come late."""
        cells = []
        for row in self.first_rows:
            if number < len(row) and row[number].isdecimal():
                cells.append(row[number])
            elif number < len(row) and not is_missing(row[number]):
                return False
        widths = set(map(len, cells))
        if not widths:
            return bool(frame[number].notna().any() and not (frame[number] % 1).any())
        if 1 in widths:
            return False
        has_shorter = len(widths) == 1 and float(frame[number].min()) < 10 ** (min(widths) - 1)
        return has_shorter or any(cell.startswith("0") for cell in cells)

    def _require_rows_to_fit_header(self, frame: pd.DataFrame, is_filled: Array) -> None:
        for number, name in enumerate(self.names):
            if number and not name and frame[number].notna().any():
                raise InputError(
                    f"row {frame[number].first_valid_index()!s} of {self.name} has a cell in column "
                    f"{number + 1}, which has no name in the header. Name the column, or remove the cell."
                )
        if not is_filled.any():
            raise InputError(f"{self.name} has a header but no rows.")
        last = max(number for number, name in enumerate(self.names) if name)
        if (is_filled & frame[last].isna().to_numpy()).any():
            self._require_full_rows(last + 1)

    def _require_no_swallowed_rows(
        self, cells: "pd.Series[Any]", distinct: list[str], is_prose: bool
    ) -> None:
        delimiter = self.dialect.delimiter
        least_lines = PROSE_LINES if is_prose and delimiter in (",", SPACES) else 1
        for text in [text for text in distinct if "\n" in text]:
            lines = text.split("\n")[1:-1]
            widths = (len(line.split(None if delimiter == SPACES else delimiter)) for line in lines)
            if len(lines) >= least_lines and all(width == len(self.names) for width in widths):
                raise InputError(
                    f"row {cells.eq(text).idxmax()} of {self.name} opens a quote that swallows the "
                    "rows after it. Close it, or remove it."
                )

    def _require_full_rows(self, width: int) -> None:
        """pandas pads a short row, although any of its cells could be the one that was lost."""
        for number, row in enumerate(self._rows(), start=1):
            if number > self.header.skipped and len(row) < width and "".join(row).strip():
                raise InputError(
                    f"row {number} of {self.name} has {plural(len(row), 'cell')}, but the header "
                    f"has {width}. Complete the row, or remove it."
                )

    def _parse(self, **options: Any) -> pd.DataFrame:
        delimiter, quote, escape = self.dialect
        try:
            with warnings.catch_warnings(action="ignore"):
                frame = pd.read_csv(
                    self.path.resolve(),  # pandas reads a path on several threads, but not an open file.
                    compression=None,
                    encoding=self.encoding,
                    sep=r"\s+" if delimiter == SPACES else delimiter,
                    quotechar=quote,
                    escapechar=escape,
                    # Between commas, numbers with a decimal comma are quoted, and are read as text first.
                    decimal="," if self.decimal == "," != delimiter else ".",
                    names=range(len(self.names)),
                    skiprows=self.header.skipped,
                    skipinitialspace=True,
                    skip_blank_lines=False,
                    na_values=MISSING,
                    keep_default_na=False,
                    low_memory=len(self.names) < WIDE,  # A wide file would come in tiny pieces.
                    **EXACT_FLOATS,
                    **options,
                )
        except (*READ_ERRORS, ValueError, OverflowError) as error:
            raise _explain(error, self.path) from error
        return frame.set_axis(range(self.header.skipped + 1, self.header.skipped + 1 + len(frame)))


def open_delimited(
    path: Path, codec: str, named: Collection[str], needed: Sequence[str], documents: Collection[str]
) -> DelimitedFile:
    try:
        with path.open(encoding=codec, newline="") as file:
            lines = [line.lstrip("\ufeff") for line in _first_lines(file, path)]
    except READ_ERRORS as error:
        raise _explain(error, path) from error
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    dialect, rows = find_dialect(lines, named)
    header = find_header(rows, named, needed, path.name)
    require_distinct(filter(None, header.names), path.name)
    body = rows[header.skipped :]
    return DelimitedFile(
        path.name,
        pd.DataFrame(),
        header.notes,
        header.exists,
        find_decimal((cell for row in body for cell in row[:DECIMAL_CELLS]), dialect.delimiter),
        path=path,
        encoding=codec,
        dialect=dialect,
        header=header,
        first_rows=body,
        documents=documents,
    )


def _first_lines(file: IO[str], path: Path) -> list[str]:
    lines: list[str] = []
    while line := file.readline(LONGEST_LINE):
        if len(line) == LONGEST_LINE:
            raise InputError(
                f"{path.name} has a line of over {LONGEST_LINE:,} characters, which is the limit."
            )
        lines.append(line)
        if len(lines) == FIRST_ROWS or (len(lines) > 3 and sum(map(len, lines)) > FIRST_CHARACTERS):
            break
    return lines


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

"""Parse CSV and other delimited text."""

import csv
import io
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
from fsframe.data.io.csv_dialect import MARKS, SPACES, Dialect, find_decimal, find_dialect
from fsframe.data.io.header import FIRST_ROWS, Header, Rows, find_header, width, without_preamble
from fsframe.data.io.table_file import TableFile
from fsframe.data.schema import require_distinct
from fsframe.errors import InputError, plural

FIRST_CHARACTERS = 2**21
MARKED_CHARACTERS = 2**17  # Of later lines, to tell the quotes by.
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
    """A file whose header is known, but whose rows are not yet parsed. Its first line is row 1."""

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
        is_filled = _filled_rows(frame)
        if keeps_empty and not is_filled.all():
            is_filled |= self._find_rows()[: len(frame)]
        if not is_filled.any():
            raise InputError(f"{self.name} has a header but no rows.")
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
        for number in texts:
            self._require_no_swallowed_rows(frame[number], number)
        self._require_rows_to_fit_header(frame)
        # pandas types a long file piece by piece, so a late word leaves a column of mixed types.
        mixed = [
            number for number in texts if pd.api.types.infer_dtype(frame[number]) not in ("string", "empty")
        ]
        mixed += [number for number in spelled if dtypes[number].kind not in "iO"]
        codes = [n for n, dtype in enumerate(dtypes) if dtype.kind != "O" and self._could_be_padded(frame, n)]
        if mixed or codes:
            for column, cells in self._parse(usecols=[*mixed, *codes], dtype=str).items():
                if column in mixed or are_padded_codes(cells.dropna().str.strip().unique()):
                    frame[column] = cells
        if self.decimal is None and self.dialect.delimiter != ",":  # It may only show further down.
            later = (text for number in texts for text in frame[number].dropna().unique()[:DECIMAL_CELLS])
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

    def _require_rows_to_fit_header(self, frame: pd.DataFrame) -> None:
        for number, name in enumerate(self.names):
            if number and not name and frame[number].notna().any():
                raise InputError(
                    f"row {frame[number].first_valid_index()!s} of {self.name} has a cell in column "
                    f"{number + 1}, which has no name in the header. Name the column, or remove the cell."
                )
        if (_filled_rows(frame) & frame[width(self.names) - 1].isna().to_numpy()).any():
            self._require_full_rows()

    def _require_no_swallowed_rows(self, cells: "pd.Series[Any]", number: int) -> None:
        """Refuses a cell of the column `number` whose lines each have as many cells as a row."""
        delimiter, is_prose = self.dialect.delimiter, self.names[number] in self.documents
        least_lines = PROSE_LINES if is_prose and delimiter in (",", SPACES) else 1
        for text in [text for text in cells.unique().tolist() if isinstance(text, str) and "\n" in text]:
            first, *inner, last = (
                len(line.split(None if delimiter == SPACES else delimiter)) for line in text.split("\n")
            )
            # Tabs are so rare within a cell that the end of one row and the start of the next are proof.
            joins_rows = delimiter == "\t" and first + number == len(self.names) > 1 and last == number + 1
            if (joins_rows or len(inner) >= least_lines) and set(inner) <= {len(self.names)}:
                raise InputError(
                    f"row {cells.eq(text).idxmax()} of {self.name} opens a quote that swallows the "
                    "rows after it. Close it, or remove it."
                )

    def _require_full_rows(self) -> None:
        """Refuses a short row. pandas pads it, although any of its cells could be the lost one."""
        n_names = width(self.names)
        for number, row in enumerate(self._rows(), start=1):
            if number > self.header.skipped and len(row) < n_names and "".join(row).strip():
                raise InputError(
                    f"row {number} of {self.name} has {plural(len(row), 'cell')}, but the header "
                    f"has {n_names}. Complete the row, or remove it."
                )

    def _parse(self, **options: Any) -> pd.DataFrame:
        delimiter, quote, escape = self.dialect
        # With `usecols`, pandas refuses more names than the rows have cells.
        n_columns = width(self.names) if "usecols" in options else len(self.names)
        try:
            source: Path | IO[bytes] = self.path.resolve()  # pandas reads a path on several threads.
            if escape:
                text = self.path.read_bytes().decode(self.encoding)
                source = io.BytesIO(self.dialect.keeping_backslashes(text).encode(self.encoding))
            with warnings.catch_warnings(action="ignore"):
                frame = pd.read_csv(
                    source,
                    compression=None,
                    encoding=self.encoding,
                    sep=r"\s+" if delimiter == SPACES else delimiter,
                    quotechar=quote or '"',
                    quoting=self.dialect.quoting,
                    escapechar=escape,
                    # Between commas, numbers with a decimal comma are quoted, and are read as text first.
                    decimal="," if self.decimal == "," != delimiter else ".",
                    names=range(n_columns),
                    index_col=False if "usecols" in options else None,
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
            later = _marked_lines(file)
    except READ_ERRORS as error:
        raise _explain(error, path) from error
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
    dialect, rows = find_dialect(lines, later, named)
    rows = without_preamble(rows, is_spaced=dialect.delimiter == SPACES)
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


def _marked_lines(file: IO[str]) -> dict[str, list[str]]:
    """For each of `MARKS`, the next lines that hold it, however far down they are."""
    lines: dict[str, list[str]] = {mark: [] for mark in MARKS}
    room = dict.fromkeys(MARKS, MARKED_CHARACTERS)
    while block := file.read(MARKED_CHARACTERS) + file.readline(LONGEST_LINE):
        for mark in MARKS:
            if room[mark] > 0 and mark in block:
                found = [line for line in io.StringIO(block, newline="") if mark in line]
                lines[mark] += found
                room[mark] -= sum(map(len, found))
    return lines


def _filled_rows(frame: pd.DataFrame) -> Array:
    """Which rows have a value in any column."""
    is_filled = frame[0].notna().to_numpy(copy=True)
    is_filled[~is_filled] = frame[~is_filled].notna().any(axis=1)
    return is_filled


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

"""Read a worksheet. A cell that the workbook types as a number or a date never passes through text."""

import re
import zipfile
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError, iterparse

import numpy as np
import pandas as pd

from fsframe.arrays import Array
from fsframe.data.cells import spelling, tidy
from fsframe.data.io.compression import BROKEN, require_modest, unreadable
from fsframe.data.io.header import FIRST_ROWS, NUMBER, Header, Rows, find_header
from fsframe.data.io.table_file import MOST_PARSED_CELLS, TableFile
from fsframe.data.schema import require_distinct
from fsframe.errors import InputError, listing, suggestion

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
NOTE_ROWS = 10  # A sheet with fewer rows of several cells holds notes, beside one with twice as many.
ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


class Merge(NamedTuple):
    """A range of merged cells. Its ends are part of it."""

    top: int
    left: int
    bottom: int
    right: int


def split_sheet(path: Path) -> tuple[Path, str | None]:
    """The workbook and the sheet that a path such as `book.xlsx#Sheet2` names."""
    named = re.fullmatch(rf"(.*?({'|'.join(map(re.escape, SUFFIXES))}))#(.+)", path.name, re.IGNORECASE)
    return (path.with_name(named[1]), named[3]) if named and not path.exists() else (path, None)


def read_workbook(book: Path, sheet: str | None, named: Collection[str], needed: Sequence[str]) -> TableFile:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        _require_small(book)
        with book.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            if sheet is not None and sheet not in workbook.sheet_names:
                raise InputError(
                    f'{book.name} has no sheet "{sheet}". {suggestion(sheet, workbook.sheet_names)}'
                )
            shown = [
                each.name for each in workbook.sheets_metadata if each.visible == SheetVisibleEnum.Visible
            ]
            is_ods = _is_ods(book)
            sheets = {
                name: workbook.get_sheet_by_name(name, load_merged_cells=not is_ods)
                for name in ([sheet] if sheet else shown)
            }
            heads = {
                name: _spelled(each.to_python(False, FIRST_ROWS))
                for name, each in sheets.items()
                if each.height
            }
            chosen = _table_among(heads, named, book.name)
            cells = np.array(sheets[chosen].to_python(skip_empty_area=False), object)
            if is_ods:
                merges = _ods_merges(book, chosen)
            else:
                merges = [Merge(*start, *end) for start, end in sheets[chosen].merged_cell_ranges]
    except (CalamineError, ParseError, *BROKEN) as error:
        raise unreadable(book, error) from error
    table = _as_table(cells, merges, named, needed, book.name)
    if ignored := [name for name in heads if name != chosen]:
        table.notes.insert(0, f'Read the sheet "{chosen}", and not {listing(ignored)}.')
    return table


def _spelled(rows: Any) -> Rows:
    return [[tidy(spelling(cell)) for cell in row] for row in rows]


def _table_among(heads: dict[str, Rows], named: Collection[str], source: str) -> str:
    """The name of the one sheet that holds a table. `heads` has the first rows of each filled sheet."""
    if not heads:
        raise InputError(f"{source} is empty.")
    bodies = {name: [row for row in rows if sum(map(bool, row)) > 1] for name, rows in heads.items()}
    longest = max(map(len, bodies.values()))

    def holds_notes(name: str) -> bool:
        if len(bodies[name]) < min(NOTE_ROWS, longest / 2):
            return True
        columns = [set(filter(None, column)) for column in zip(*bodies[name][1:], strict=True)]
        headers = [set(filter(None, row)) for other in bodies if other != name for row in bodies[other][:3]]
        lists_columns = any(
            2 * len(column & names) > max(len(column), len(names))
            and not any(map(NUMBER.fullmatch, column & names))
            for column in columns[:3]
            for names in headers
        )
        has_numbers = any(
            2 * sum(map(bool, map(NUMBER.fullmatch, column))) > len(column) for column in columns
        )
        has_repeats = any(0 < 2 * len(column) < len(bodies[name]) for column in columns)
        return lists_columns or not (has_numbers or has_repeats)

    tables = [name for name in heads if not holds_notes(name)] or list(heads)
    with_names = [name for name in tables if any(cell in named for row in heads[name] for cell in row)]
    tables = with_names or tables
    if len(tables) > 1:
        raise InputError(
            f'{source} has tables in the sheets {listing(tables)}. Name one, as in "{source}#{tables[0]}".'
        )
    return tables[0]


def _as_table(
    cells: Array, merges: list[Merge], named: Collection[str], needed: Sequence[str], source: str
) -> TableFile:
    merges = [merge for merge in merges if merge.top < cells.shape[0] and merge.left < cells.shape[1]]
    for top, left, bottom, _ in merges:  # Not yet across, or a title would look like a header.
        cells[top : bottom + 1, left] = cells[top, left]
    first = int((cells != "").any(axis=0).argmax())
    header = find_header(_spelled(cells[:FIRST_ROWS, first:]), named, needed, source)
    for top, left, bottom, right in merges:
        cells[top : bottom + 1, left : right + 1] = cells[top, left]
    cells = cells[:, first:]
    header = _below_headings(header, cells, merges) if header.exists else header
    require_distinct(filter(None, header.names), source)

    body = cells[header.skipped :]
    is_empty = body == ""
    body[is_empty] = None
    for number, name in enumerate(header.names):
        if number and not name and not is_empty[:, number].all():
            raise InputError(
                f"row {header.skipped + 1 + is_empty[:, number].argmin()} of {source} has a cell in column "
                f"{first + number + 1}, which has no name in the header. Name the column, or remove the cell."
            )
    if is_empty.all():
        raise InputError(f"{source} has a header but no rows.")
    kept = [number for number, name in enumerate(header.names) if name or not number]
    frame = pd.DataFrame(
        body[:, kept], range(header.skipped + 1, len(cells) + 1), [header.names[n] for n in kept], object
    )
    table = TableFile(source, frame, header.notes, header.exists)
    frame = table.without_total(frame[~is_empty.all(axis=1)])
    # Dates stay Python's, which reach the year 9999 under any version of pandas.
    is_number = [pd.api.types.infer_dtype(column) in ("floating", "empty") for column in frame.to_numpy().T]
    numbers = frame.loc[:, is_number]
    numbers = pd.DataFrame(numbers.to_numpy(np.float64, na_value=np.nan), numbers.index, numbers.columns)
    table.frame = pd.concat([numbers, frame.drop(columns=numbers.columns)], axis=1)[frame.columns]
    return table


def _below_headings(header: Header, cells: Array, merges: list[Merge]) -> Header:
    """The header, with names from the row below any heading that is merged over several columns."""
    row = start = header.skipped - 1 - header.has_units
    while row + 1 < len(cells) and any(
        each.top <= row < each.bottom
        or (each.top == row and each.right > each.left and _is_all_text(cells[row + 1]))
        for each in merges
    ):
        row += 1
    if row == start and len(set(header.names)) == len(header.names):
        return header
    if not any(each.top <= row and row - 1 <= each.bottom for each in merges):
        return header
    above, own = _spelled(cells[[max(row - 1, 0), row]])
    counts = Counter(own)
    names = [
        f"{top} {name}".strip() if not name or counts[name] > 1 else name
        for top, name in zip(above, own, strict=True)
    ]
    return Header(names, max(row + 1, header.skipped), exists=True)


def _is_all_text(row: Array) -> bool:
    return all(isinstance(cell, str) for cell in row)


def _is_ods(book: Path) -> bool:
    if not zipfile.is_zipfile(book):
        return False
    with zipfile.ZipFile(book) as archive:
        return "content.xml" in archive.namelist()


def _ods_merges(book: Path, sheet: str) -> list[Merge]:
    """The merged ranges of an OpenDocument sheet, which calamine does not report."""
    merges, row = list[Merge](), 0
    with zipfile.ZipFile(book) as archive, archive.open("content.xml") as content:
        for _, element in iterparse(content):
            if element.tag == f"{ODS}table":
                if element.get(f"{ODS}name") == sheet:
                    break
                merges, row = [], 0
            elif element.tag == f"{ODS}table-row":
                column = 0
                for cell in element:
                    height, width = (
                        int(cell.get(f"{ODS}number-{side}-spanned", 1)) for side in ("rows", "columns")
                    )
                    if height * width > 1:
                        merges.append(Merge(row, column, row + height - 1, column + width - 1))
                    column += int(cell.get(f"{ODS}number-columns-repeated", 1))
                row += int(element.get(f"{ODS}number-rows-repeated", 1))
                element.clear()
    return merges


def _require_small(book: Path) -> None:
    """Refuses a huge workbook. A sheet loads as a full rectangle, so one far-off cell can fill the memory."""
    if not zipfile.is_zipfile(book):
        return
    with zipfile.ZipFile(book) as archive:
        require_modest(book, sum(member.file_size for member in archive.infolist()), book.stat().st_size)
        for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
            sheet = archive.read(name)
            letters = max(
                re.findall(rb' r="([A-Z]{2,3})\d', sheet), key=lambda each: (len(each), each), default=b"Z"
            )
            width = sum((letter - ord("@")) * 26**place for place, letter in enumerate(letters[::-1]))
            filled = re.search(rb' r="[A-Z]+(\d+)', sheet[sheet.rfind(b"<c ", 0, sheet.rfind(b"</c>")) :])
            if filled and width * int(filled[1]) > MOST_PARSED_CELLS:
                raise InputError(
                    f"{book.name} reaches the cell {letters.decode()}{int(filled[1])}, past the limit of "
                    f"{MOST_PARSED_CELLS:,} cells. Clear any stray cells, or save it as CSV."
                )

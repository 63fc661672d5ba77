"""Write a worksheet out as delimited text, so that the same rules apply to it."""

import csv
import re
import zipfile
from collections.abc import Sequence
from pathlib import Path

from fsframe.data.io.compression import BROKEN, require_modest, unreadable
from fsframe.data.io.csv_layout import EITHER_WAY
from fsframe.data.schema import spelling
from fsframe.errors import InputError, listing, suggestion

SUFFIXES = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
MOST_CELLS = 50_000_000


def split_sheet(path: Path) -> tuple[Path, str | None]:
    """From `book.xlsx#Sheet2`."""
    named = re.fullmatch(rf"(.*?({'|'.join(map(re.escape, SUFFIXES))}))#(.+)", path.name, re.IGNORECASE)
    return (path.with_name(named[1]), named[3]) if named and not path.exists() else (path, None)


def write_sheet(book: Path, sheet: str | None, target: Path) -> None:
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
            sheets = [
                workbook.get_sheet_by_name(name, load_merged_cells=False)
                for name in ([sheet] if sheet else shown)
            ]
            tables = [each for each in sheets if each.height > 1]
            if len(tables) > 1:
                raise InputError(
                    f"{book.name} has rows in the sheets {listing(each.name for each in tables)}. "
                    f'Name one, as in "{book.name}#{tables[0].name}".'
                )
            rows = tables[0].to_python(skip_empty_area=False) if tables else []
        _require_clear_numbers(book, rows)
        first = min(
            (next((n for n, cell in enumerate(row) if cell != ""), len(row)) for row in rows), default=0
        )
        with target.open("w", encoding="utf-8", newline="") as text:
            csv.writer(text, delimiter="\t").writerows(map(spelling, row[first:]) for row in rows)
    except (CalamineError, *BROKEN) as error:
        raise unreadable(book, error) from error


def _require_clear_numbers(book: Path, rows: Sequence[Sequence[object]]) -> None:
    """Once written out, the text 1.234 could not be told from the number."""
    for column in zip(*rows, strict=True):
        if not {str, float} <= set(map(type, column[1:])):
            continue
        texts = [cell for cell in column if isinstance(cell, str)]
        has_commas = any("," in text for text in texts)
        if not has_commas and (text := next(filter(EITHER_WAY.fullmatch, texts), None)):
            raise InputError(
                f'row {column.index(text) + 1} of {book.name} has "{text}" as text among numbers, which '
                "could be a decimal or a thousand. Convert that column's text to numbers."
            )


def _require_small(book: Path) -> None:
    """A sheet is loaded as a full rectangle, which one far-off cell can make larger than any memory."""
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
            if filled and width * int(filled[1]) > MOST_CELLS:
                raise InputError(
                    f"{book.name} reaches the cell {letters.decode()}{int(filled[1])}, past the limit of "
                    f"{MOST_CELLS:,} cells. Clear any stray cells, or save it as CSV."
                )

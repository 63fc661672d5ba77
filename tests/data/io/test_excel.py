"""Workbooks as people lay them out."""

import zipfile
from datetime import date, datetime, time

import numpy as np
import openpyxl
import pytest

from fsframe import InputError
from fsframe.data.sources import read_table
from fsframe.data.table import Roles

TABLE = [["size", "town", "label"], *([n + 0.125, "ab"[n % 2], "xyy"[n % 3]] for n in range(30))]


@pytest.fixture
def read(tmp_path):
    def write_and_read(rows, merged=(), **others):
        book = openpyxl.Workbook()
        for name, content in {"Sheet": rows, **others}.items():
            sheet = book[name] if name in book else book.create_sheet(name, 0)
            for row in content:
                sheet.append(row)
        for cells in merged:
            book["Sheet"].merge_cells(cells)
        book.save(tmp_path / "a.xlsx")
        return read_table(tmp_path / "a.xlsx", Roles())

    return write_and_read


def test_names_below_a_merged_heading_are_no_units(read):
    rows = [["Sizes", None, "label"], ["a", "b"], *([n % 7, n % 5, "xy"[n % 2]] for n in range(30))]
    data = read([*rows, ["Total", None, 30]], merged=["A1:B1", "C1:C2", "A33:B33"]).data
    assert (data.schema.names, data.n_rows) == (("a", "b"), 30)


def test_numbers_stay_as_stored_beside_text(read):
    data = read([TABLE[0], ["1,5", "a", "x"], *TABLE[2:]]).data
    assert data.values[:3, 0].tolist() == [1.5, 1.125, 2.125]


@pytest.mark.parametrize(
    "notes",
    [
        [["Read me"], *([f"Line {n} of the notes"] for n in range(40))],
        [["Author", "Finance"], ["Version", 3]],
        [["Column", "Meaning"], ["size", "In metres"], ["town", "Where"], ["label", "The outcome"]],
        [[f"Question {n}", f"Answer {n}"] for n in range(40)],
    ],
)
def test_a_sheet_of_notes_is_ignored(read, notes):
    table = read(TABLE, Notes=notes)
    assert (table.data.n_rows, table.notes[0]) == (30, 'Read the sheet "Sheet", and not Notes.')


def test_merged_cells_hold_their_value_in_every_row(read):
    data = read([["A title"], *TABLE], merged=["A1:C1", "B3:B6", "C3:C4"]).data
    assert data.values[:6, 1].tolist() == [0, 0, 0, 0, 0, 1]
    assert data.labels[0] == data.labels[1] != data.labels[2]


def test_a_header_of_two_rows(read):
    head = [["Before", None, "After", None, "label"], ["min", "max", "min", "top"]]
    rows = [[n % 5, n % 7, n % 4, n % 9, "xy"[n % 2]] for n in range(30)]
    data = read([*head, *rows], merged=["A1:B1", "C1:D1", "E1:E2"]).data
    assert (data.schema.names, data.n_rows) == (("Before min", "max", "After min", "top"), 30)


def test_dates_and_times_of_day(read):
    rows = [
        [date(9999, 12, 31), time(1, 30), "x"],
        [datetime(1970, 1, 2, 6), time(0), "y"],
        ["1970-01-03", None, "y"],
    ]
    data = read([["day", "clock", "label"], *rows]).data
    np.testing.assert_array_equal(data.values.T, [[253402214400, 108_000, 172_800], [5400, 0, np.nan]])


def test_dates_that_another_locale_half_converted_are_refused(read):
    days = [date(2024, n, 2) for n in range(1, 13)] + [f"{n}/02/2024" for n in range(13, 29)]
    with pytest.raises(InputError, match="swapped"):
        read([["day", "label"], *([day, "xy"[n % 2]] for n, day in enumerate(days))])


def test_merged_cells_in_an_ods_file(tmp_path):
    def cell(text, more=""):
        return (
            f'<table:table-cell office:value-type="string" {more}><text:p>{text}</text:p></table:table-cell>'
        )

    rows = [
        cell("town") + cell("label"),
        cell("a", 'table:number-rows-spanned="2"') + cell("x"),
        "<table:covered-table-cell/>" + cell("y"),
        cell("b") + cell("y"),
    ]
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    sheet = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml", f'<document {spaces}><table:table table:name="S">{sheet}</table:table></document>'
        )
    assert read_table(tmp_path / "a.ods", Roles()).data.values.ravel().tolist() == [0, 0, 1]

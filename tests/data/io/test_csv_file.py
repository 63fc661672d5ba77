import gzip

import numpy as np
import pandas as pd
import pytest

from fsframe import InputError
from fsframe.data.io.formats import open_table
from fsframe.data.io.test_file import with_test
from fsframe.data.sources import read_table
from fsframe.data.table import Roles
from fsframe.data.times import time_ranks

CLEAN = "size,town,price,class\n1.5,Köln,1200.25,no\n,Oslo,80,yes\n-3,,7.5,no\n4,Köln,999,no\n"
SPACED = CLEAN.replace("\n,", "\nNA,").replace(",,", ",NA,").replace(",", " ")
SAVED_AS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"')
    .replace("1200.25", '"1200,25"')
    .replace("7.5", '"7,5"'),
    "thousands and currency": CLEAN.replace("1200.25", '"$1,200.25"'),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "title": "Sales, first quarter\n\n" + CLEAN,
    "padded title": "Sales,,,\n,,,\n" + CLEAN,
    "empty rows": CLEAN.replace("yes\n", "yes\n\n,,,\n") + "\n\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "spaces": CLEAN.replace(",", " , "),
    "spelled missing": CLEAN.replace("\n,Oslo", "\nNone,Oslo").replace(",,", ",?,"),
    "label spellings": CLEAN.replace("999,no", "999, NO."),
    "decomposed accents": CLEAN.replace("4,Köln", "4,Ko\u0308ln"),
    "total": CLEAN + "2.5,Total,2286.75,\n",
    "units": CLEAN.replace("class\n", "class\nm,,EUR,\n"),
    "dated title": "Sales,,,31 May\n" + CLEAN,
    "single quotes": CLEAN.replace("Köln", "'Köln'").replace("town", "'town'"),
    "between spaces": SPACED.replace(" ", "   "),
    "spaces and decimal commas": SPACED.replace(".", ","),
    "row names": "".join(f'"r{n}",' * bool(n) + f"{line}\n" for n, line in enumerate(CLEAN.splitlines())),
    "comments": "# Saved on 3 May, by hand, from the till, in euros, at noon\n# Version 2\n" + CLEAN,
    "markdown": "".join(f"| {line} |\n" for line in CLEAN.replace(",", " | ").splitlines()).replace(
        "class |\n", "class |\n|---|:---|---:|---|\n"
    ),
    "one unit": CLEAN.replace("class\n", "class\n,,$,\n"),
    "title over spaces": "Sales in the first quarter of 2024\n" + SPACED,
    "numpy's header": "# " + SPACED,
    "trailing separator in the header": CLEAN.replace("class", "class,"),
    "row numbers": "".join(f"{n or ''},{line}\n" for n, line in enumerate(CLEAN.splitlines())),
}


@pytest.fixture
def file(tmp_path):
    def write(content, name="data.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


def assert_is_the_clean_table(table):
    data = table.data
    assert data.schema.names == ("size", "town", "price")
    assert data.schema.categories == {"town": ("Köln", "Oslo")}
    np.testing.assert_array_equal(
        data.values.T, [[1.5, np.nan, -3, 4], [0, 1, np.nan, 0], [1200.25, 80, 7.5, 999]]
    )
    assert (data.classes, data.labels.tolist()) == (("no", "yes"), [0, 1, 0, 0])


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_reads_the_same_however_it_was_saved(file, form):
    assert_is_the_clean_table(read_table(file(SAVED_AS[form]), Roles()))


def test_gzip_and_a_named_encoding(file):
    path = file(gzip.compress(CLEAN.encode("cp1252")), "data.tsv.gz")
    assert_is_the_clean_table(read_table(path, Roles(), "cp1252"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b,class\n", "no rows"),
        ("a\n1\n2\n", "only one column"),
        ("name\nAnn Lee\nBo Li\nAnn Lee\n", "only one column"),
        ("a b c class\n" + "10 2 1\n20 1 0\n" * 3, "row 2 of data.csv has 3 cells"),
        (
            "a,b,class\nrefused,z,r\n" + "".join(f"{n},x,{'pq'[n % 2]}\n" for n in range(30)),
            'row 2 has "refused"',
        ),
        (CLEAN.encode("cp1252"), "--encoding"),
        (b"PK\x03\x04\x00\x00", "unknown format"),
        (CLEAN.replace("town", "size"), '2 columns named "size"'),
        (CLEAN.replace("999", "lots"), 'row 5 has "lots"'),
        (CLEAN.replace("999", "-inf"), "infinite in row 5"),
        (CLEAN.replace("999,no", "999,"), "missing in 1 row of data.csv, first in row 5"),
        (CLEAN.replace("4,Köln", "4,Köln, Rhein"), "row 5 of data.csv has a cell in column 5"),
        (CLEAN + "1,Oslo,2,no\n" * 100 + "1,Oslo,2,no,5\n", "row 106 of data.csv has 5 cells"),
        (CLEAN.replace("4,Köln", '4,"Köln'), "never closed"),
        (CLEAN.replace("4,Köln,", "4,"), "row 5 of data.csv has 3 cells"),
        (
            CLEAN.replace("1.5,Köln", '1.5,"Köln').replace("4,Köln", '4,Köln"'),
            "row 2 of data.csv opens a quote",
        ),
        (CLEAN.replace("size,", ""), "has 3 names, but row 2 has 4 cells"),
        ('a,class\n"1,234",x\n999,y\n', "a decimal or a thousand"),
        (CLEAN.replace("town", "label"), "could be the target"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(file, content, message):
    with pytest.raises(InputError, match=message):
        read_table(file(content), Roles())


def test_a_truncated_gzip_file_is_refused(file):
    packed = gzip.compress((CLEAN + "".join(f"{n},Oslo,2,no\n" for n in range(50_000))).encode())
    with pytest.raises(InputError, match="cannot be read"):
        read_table(file(packed[:-100], "data.csv.gz"), Roles())


def test_a_stray_word_is_found_late_in_a_long_file(file):
    with pytest.raises(InputError, match='row 600002 has "oops"'):
        read_table(file("a,class\n" + "1,x\n2,y\n" * 300_000 + "oops,x\n"), Roles())


def test_a_file_without_a_header_keeps_its_first_row(file):
    table = read_table(file(CLEAN.split("\n", 1)[1]), Roles())
    assert (table.data.n_rows, table.target) == (4, "column_4")


@pytest.mark.parametrize("header", ["0,1,2", "400,402,species", "400,402,404"])
def test_numbers_can_be_column_names(file, header):
    assert read_table(file(f"{header}\n.5,.6,0\n.7,.8,1\n.1,.2,1\n"), Roles()).data.n_rows == 3


BODY = "".join(f"{n * 3 % 7}.5,{n * 5 % 9}.5,{n % 4}.5,{['target', 'decoy'][n % 2]}\n" for n in range(30))


@pytest.mark.parametrize(
    "first", ["0.5,1.5,2.5,decoy", "4.5,1.5,2.5,rare", "4.5,1.5,2.5,target", "unknown,1.5,2.5,decoy"]
)
def test_an_unusual_first_record_is_no_header(file, first):
    data = read_table(file(f"{first}\n{BODY}"), Roles()).data
    assert (data.n_rows, data.values[0, 2]) == (31, 2.5)


@pytest.mark.parametrize("header", ["kind,4000.5,3998.5,3996.5", "kind,3,1,2", "kind,1990,2005,2010"])
def test_numbers_unlike_those_below_are_names(file, header):
    body = "".join(",".join(line.split(",")[::-1]) + "\n" for line in BODY.splitlines())
    assert read_table(file(f"{header}\n{body}"), Roles()).target == header.split(",")[-1]


def test_a_first_record_may_end_in_an_empty_cell(file):
    data = read_table(file("p,1.5,\n" + "p,2.5,3\nq,4.5,5\n" * 9), Roles(target="column_1")).data
    np.testing.assert_array_equal(data.values[:2], [[1.5, np.nan], [2.5, 3]])


def test_a_rare_category_in_the_first_record_is_no_header(file):
    assert read_table(file("a,rare,p\n" + "a,x,p\nb,y,q\n" * 9), Roles()).data.n_rows == 19


@pytest.mark.parametrize(("last", "n_rows"), [("1.5,2.5,0.5,average", 31), ("3.4,4.4,1.9,Average", 30)])
def test_a_last_row_is_a_summary_only_if_its_numbers_are(file, last, n_rows):
    assert read_table(file(f"a,b,c,class\n{BODY}{last}\n"), Roles()).data.n_rows == n_rows


@pytest.mark.parametrize("n_before", [0, 50_000])
@pytest.mark.parametrize(
    ("gap", "written", "meant"),
    [
        (" ", [r'"say \"hi\" now"', r'"C:\dir"'], ['say "hi" now', r"C:\dir"]),
        (" ", [r'"disk, 5\""'], ['disk, 5"']),
        (" ", ['"one\nsay \\" hi now\nthree"'], ['one\nsay " hi now\nthree']),
        (",", [r'"C:\"', r'"{""k"": ""x\""y""}"'], ["C:\\", r'{"k": "x\"y"}']),
        (",", ["'a, b'"], ["a, b"]),
        (",", ["'fine'", "'tis", "dogs'"], ["'fine'", "'tis", "dogs'"]),
        (
            "\t",
            ['"so it begins', 'and ends"', '"Good" he said'],
            ['"so it begins', 'and ends"', '"Good" he said'],
        ),
        ("\t", ['"two\nlines"', '"a ""b"""'], ["two\nlines", 'a "b"']),
        (",", ["a\x02b", "no\xa0break"], ["a\x02b", "no break"]),
    ],
)
def test_quotes_mean_the_same_anywhere_in_a_file(file, n_before, gap, written, meant):
    cells = ["plain"] * n_before + written + ["plain"] * 20
    lines = ["a b class".replace(" ", gap), *(f"{cell}{gap}1.5{gap}{n % 2}" for n, cell in enumerate(cells))]
    data = read_table(file("\n".join(lines)), Roles(include=("a",))).data
    levels = np.array(data.schema.categories["a"])[data.values[:, 0].astype(int)]
    assert levels[n_before:].tolist() == meant + ["plain"] * 20


@pytest.mark.parametrize(
    "content", ['"a" "b" "class"\n"1" 2.5 "x y" "p"\n', "# Saved in May, by hand\n" * 20 + 'a b\n2.5 "x y"\n']
)
def test_one_row_between_spaces(file, content):
    with open_table(file(content), None, ["a", "b"], ["a", "b"]) as table:
        assert table.read(["a", "b"]).to_numpy().tolist() == [[2.5, "x y"]]


@pytest.mark.parametrize("header", ['"a" "b"', '"","a","b"', '"";"a";"b"'])
def test_r_tables_of_text_alone(file, header):
    rows = (header[-4].join([f'"{n + 1}"', f'"{"xyz"[n % 3]}"', f'"{"pq"[n % 2]}"']) for n in range(30))
    table = read_table(file("\n".join([header, *rows])), Roles())
    assert (table.data.schema.names, table.target, table.data.n_rows) == (("a",), "b", 30)


def test_bars_within_cells_do_not_separate_them(file):
    data = read_table(file("a|b,1,0\nc|d,2,1\n" * 9), Roles()).data
    assert data.schema.categories == {"column_1": ("a|b", "c|d")}


def test_an_excluded_column_may_hold_anything(file):
    table = read_table(file(CLEAN.replace("999", "lots")), Roles(exclude=("price",)))
    assert table.data.schema.names == ("size", "town")


@pytest.mark.parametrize(
    ("labels", "positive", "classes", "numbers"),
    [
        ("1 1.0 -1", None, ("-1", "1"), [1, 1, 0]),
        ("1 1.0 -1", "-1", ("1", "-1"), [0, 0, 1]),
        ("1 1 0", None, ("0", "1"), [1, 1, 0]),
        ("Yes Yes No", None, ("No", "Yes"), [1, 1, 0]),
        ("TRUE TRUE FALSE", None, ("FALSE", "TRUE"), [1, 1, 0]),
        ("2 2 1", None, ("2", "1"), [0, 0, 1]),
        ("10 9 2", None, ("2", "9", "10"), [2, 1, 0]),
        ("None low high", "LOW", ("not low", "low"), [0, 1, 0]),
    ],
)
def test_classes_and_the_positive_one(file, labels, positive, classes, numbers):
    content = "Label,x\n" + "".join(f"{label},1\n" for label in labels.split())
    data = read_table(file(content), Roles(positive=positive)).data
    assert (data.classes, data.labels.tolist()) == (classes, numbers)


def test_test_rows_are_matched_by_name_and_level(file):
    table = read_table(file(CLEAN), Roles())
    other = file("class,extra,price,town,size\nYes,?,1,Oslo,2\nno,x,3,Bern,4\n", "test.csv")
    rows = with_test(table, other).test
    assert (rows.values.tolist(), rows.labels.tolist()) == ([[2, 1, 1], [4, -1, 3]], [1, 0])


@pytest.mark.parametrize(
    "cells",
    [
        [10, 9, 10, 11],
        ["10", "9.5", "10.0", "1e3"],
        ["10,5", "9,5", "10,50", "11"],
        ["01.2021", "12.2020", "01.2021", "02.2021"],
        ["01022024", "31012024", "01022024", "01102024"],
        ["20240201", "20240131", "20240201", "20241001"],
        ["2024/02/01", "2024/01/03", "2024/02/01", "2024/10/01"],
        ["01-Feb-24", "31-Jan-24", "01-Feb-24", "01-Oct-24"],
        ["02/01/24 12:00 AM", "01/31/24 11:00 PM", "02/01/24 12:00 AM", "02/01/24 01:00 AM"],
        ["2024-02-01", "2024-01-31T23:00", "2024-02-01", "2024-10-01"],
        ["01/02/2024", "31/01/2024", "01/02/2024", "01/10/2024"],
        ["2/1/2024", "1/31/2024", "2/1/2024", "10/1/2024"],
    ],
)
def test_times_are_ranked_as_times(cells):
    assert time_ranks(pd.Series(cells)).tolist() == [1, 0, 1, 2]


def test_dates_that_sort_two_ways_are_refused():
    with pytest.raises(InputError, match="either way round"):
        time_ranks(pd.Series(["01/02/2024", "02/01/2024"]))


def test_repeated_rows_are_pointed_out(file):
    table = read_table(file(CLEAN + ",Oslo,80,yes\n" * 2), Roles())
    assert any(note.startswith("Copies of other rows: 2.") for note in table.notes)


def test_test_rows_may_equal_training_rows_by_chance(file):
    table = read_table(file("a,class\n" + "0,x\n1,y\n1,x\n" * 20), Roles())
    assert with_test(table, file("a,class\n0,x\n1,y\n", "test.csv")).test.n_rows == 2


def test_training_rows_in_the_test_file_are_left_out(file):
    table = with_test(read_table(file(CLEAN), Roles()), file(CLEAN + "8,,8,no\n9,,9,yes\n", "test.csv"))
    assert table.test.values[:, 0].tolist() == [8, 9]
    assert "Left out 4 rows" in table.notes[-1]


@pytest.mark.parametrize(
    ("roles", "message"), [(Roles(groups="n"), 'in the group "2"'), (Roles(order_by="n"), "before the last")]
)
def test_a_test_file_must_have_new_groups_and_later_times(file, roles, message):
    table = read_table(file("n,a,class\n1,1,x\n2,2,y\n3,3,x\n"), roles)
    assert with_test(table, file("n,a,class\n4,7,x\n5,8,y\n", "test.csv")).test.n_rows == 2
    with pytest.raises(InputError, match=message):
        with_test(table, file("n,a,class\n4,7,x\n2,8,y\n", "test.csv"))


def test_cells_that_only_look_like_numbers_are_not_misread(file):
    content = (
        "pair,codes,size,kids,class\n"
        + '1 2,"1,2",1.125,1,x\n2 3,"3,4",2.250,2,y\n' * 60
        + "1 2,1,1.125,3+,x\n"
    )
    data = read_table(file(content), Roles()).data
    assert set(data.schema.categories) == {"pair"}
    assert data.values[0, 2] == 1.125
    assert 3 < data.values[-1, 3] < 3.001


@pytest.mark.parametrize("n_before", [0, 300_000])
def test_what_comes_late_in_a_file_reads_as_it_would_early(file, n_before):
    content = "zip;x;y;z;class\n" + "90210;1;1;1;a\n" * n_before + "00501;-nan;1.234;0,5;b\n10001;2;3;4;a\n"
    data = read_table(file(content), Roles()).data
    assert data.schema.categories["zip"][:2] == ("00501", "10001")
    np.testing.assert_array_equal(data.values[-2, 1:], [np.nan, 1234, 0.5])

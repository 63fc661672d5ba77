"""Every format gives what a clean CSV file does."""

import gzip
import io
import zipfile
from datetime import date
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy.io import arff, savemat
from scipy.sparse import csc_array

from fsframe import InputError
from fsframe.data.sources import read_table
from fsframe.data.table import Roles
from support import planted

FRAME = planted(80, 3).assign(town=np.resize(["Zürich", "a, b", None], 80), n=np.arange(80) % 7)
FRAME.loc[3, "x1"] = np.nan


def write_arff(path):
    header = "% A comment\n@RELATION r\n" + "".join(f"@attribute x{n} real\n" for n in range(3))
    header += "@attribute label {ham, spam}\n@attribute town {'a, b', Zürich}\n@attribute n integer\n@data\n"
    path.write_text(header + FRAME.to_csv(header=False, index=False, na_rep="?"), "utf-16")


def write_titled_workbook(path):
    with pd.ExcelWriter(path) as book:
        FRAME.to_excel(book, index=False, startrow=3, startcol=2)
        book.sheets["Sheet1"]["C1"] = "A title"
        book.book.create_sheet("Empty")


def write_parts(folder):
    folder.mkdir()
    (folder / "_SUCCESS").touch()
    for number in range(16):
        FRAME[5 * number : 5 * number + 5].to_parquet(folder / f"part-{number}.parquet", index=False)


WRITERS = {
    "a.xlsx": lambda path: FRAME.to_excel(path, index=False),
    "titled.xlsx": write_titled_workbook,
    "a.parquet": lambda path: FRAME.sample(frac=1, random_state=0).sort_index().to_parquet(path),
    "a.arff": write_arff,
    "a.feather": lambda path: FRAME.to_feather(path),
    "a.jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "a.json": lambda path: FRAME.to_json(path, orient="records", indent=2),
    "a.dta": lambda path: FRAME.to_stata(path, write_index=False, version=118),
    "parts": write_parts,
    "spaces.txt": lambda path: FRAME.to_csv(path, sep=" ", index=False, na_rep="NA"),
    "single.csv": lambda path: FRAME.to_csv(path, quotechar="'", index=False),
    "r.txt": lambda path: FRAME.to_csv(path, sep=" ", na_rep="NA", index_label=False, quoting=2),
    **{f"a.csv.{kind}": lambda path: FRAME.to_csv(path, index=False) for kind in ("gz", "bz2", "xz", "zip")},
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_format_reads_and_predicts_like_csv(cli, csv, name):
    WRITERS[name](Path(name))
    ours, clean = (read_table(path, Roles()).data for path in (Path(name), csv(FRAME)))
    assert (ours.schema.names, ours.schema.categories) == (clean.schema.names, clean.schema.categories)
    assert np.array_equal(ours.values, clean.values, equal_nan=True)
    assert np.array_equal(ours.labels, clean.labels)
    cli("search", name, "--min-features=5", "--validate=none", "--out=run")
    assert cli("predict", "run", name).out == cli("predict", "run", "data.csv").out != ""
    assert pd.read_csv(io.StringIO(cli("transform", "run", name).out)).equals(
        pd.read_csv("data.csv").drop(columns="label")
    )


@pytest.mark.parametrize("name", ["credit_g", "sick", "vote"])
def test_real_arff_files_read_as_scipy_reads_them(public_table, name):
    path = public_table("").parents[1] / "formats" / f"{name}.arff"
    data, theirs = read_table(path, Roles()).data, pd.DataFrame(arff.loadarff(path)[0])
    ours = data.schema.decode(data.values)
    for column in ours:
        if column in data.schema.categories:
            assert (
                ours[column].astype(object).fillna("?").tolist()
                == theirs[column].str.decode("ascii").tolist()
            )
        else:
            assert np.array_equal(ours[column], theirs[column], equal_nan=True)


def test_sparse_arff_fills_in_zeros_and_first_levels(tmp_path):
    header = "@relation r\n@attribute a numeric\n@attribute b {2,7}\n"
    header += "@attribute day DATE 'yyyy'\n@attribute class {no,yes}\n"
    (tmp_path / "a.arff").write_text(header + "@data\n{0 3, 2 2020, 3 yes}\n{1 7, 2 2021}\n{0 ?, 2 2020}\n")
    data = read_table(tmp_path / "a.arff", Roles()).data
    first, second = (pd.Timestamp(year).timestamp() for year in ("2020", "2021"))
    expected = [[0, first, 3], [1, second, 0], [0, first, np.nan]]
    assert np.array_equal(
        pd.DataFrame(data.values.toarray(), columns=data.schema.names)[["b", "day", "a"]],
        expected,
        equal_nan=True,
    )
    assert (data.schema.categories, data.labels.tolist()) == ({"b": ("2", "7")}, [1, 0, 0])


def test_standard_input(cli, csv, monkeypatch):
    def pipe():
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(csv(FRAME).read_bytes())))

    pipe()
    first = cli("search", "-", "--budget=9", "--validate=none", "--out=run", "--json").json
    assert "Give those rows again" in cli("resume", "run").err
    pipe()
    assert cli("resume", "run", "--data=-", "--json").json["selected"] == first["selected"]


def test_one_of_several_sheets_must_be_named(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        FRAME.to_excel(book, sheet_name="All", index=False)
        FRAME.head(30).to_excel(book, sheet_name="Few", index=False)
    with pytest.raises(InputError, match=r"a\.xlsx#All"):
        read_table(tmp_path / "a.xlsx", Roles())
    assert read_table(tmp_path / "a.xlsx#Few", Roles()).data.n_rows == 30


def test_matlabs_x_comes_before_other_usual_names(tmp_path):
    matrix = np.arange(24.0).reshape(8, 3) ** 0.5
    savemat(tmp_path / "a.mat", {"data": np.eye(8), "X": matrix, "Y": np.arange(8) % 2})
    assert np.array_equal(read_table(tmp_path / "a.mat", Roles()).data.values, matrix)


def write_far_cell(path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1000000"] = 1
    book.save(path)


@pytest.mark.parametrize(
    ("name", "write", "message"),
    [
        ("a.csv.gz", lambda path: path.write_bytes(gzip.compress(b"1,2\n" * 2**20) * 10), "limit"),
        ("a.xlsx", write_far_cell, "XFD1000000"),
        ("a.parquet", lambda path: FRAME.assign(tags=[[1]] * 80).to_parquet(path), "holds lists"),
        ("a.arff", lambda path: path.write_text("@relation r\n@attribute a {x}\n@data\ny\n"), "line 4"),
        *(
            (name, lambda path: path.write_bytes(b"junk" * 9), "cannot be read")
            for name in ("a.xlsx", "a.parquet", "a.arff", "a.csv.xz", "a.zip", "a.dta", "a.xpt", "a.sas7bdat")
        ),
        ("a.png", lambda path: path.write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"), "unknown format"),
        ("a.xls", lambda path: path.write_text("<html><table><tr><td>1,2"), "unknown format"),
        ("a.csv", lambda path: FRAME.to_csv(path, encoding="utf-16-le"), "--encoding"),
        ("a.csv", lambda path: FRAME.set_axis(list("abcdef"), axis=1)[list("abde")].to_csv(path), "--target"),
        ("a.parquet", lambda path: FRAME[["x0"]].to_parquet(path), "only one column"),
        ("a.mat", lambda path: savemat(path, {"A": np.eye(3), "B": np.eye(3)}), "one matrix"),
        ("a.jsonl", lambda path: path.write_text('{"a": 1}\n{"a": \n'), "line 2"),
    ],
)
def test_bad_and_oversized_files_get_one_line(cli, name, write, message, monkeypatch):
    monkeypatch.setattr("fsframe.data.io.compression.FREE_BYTES", 2**20)
    write(Path(name))
    outcome = cli("score", name)
    assert (outcome.code, outcome.err.count("\n"), message in outcome.err) == (2, 1, True), outcome.err


def test_a_minus_may_follow_its_number(tmp_path):
    (tmp_path / "a.csv").write_text("x,label\n1.5-,a\n2,b\n-,a\n")
    assert np.array_equal(
        read_table(tmp_path / "a.csv", Roles()).data.values[:, 0], [-1.5, 2, np.nan], equal_nan=True
    )


def test_a_cell_of_text_does_not_change_what_a_workbooks_numbers_mean(tmp_path):
    frame = pd.DataFrame({"a": [1.125, 250, 3.375, 17], "b": ["0,1", "0,2"] * 2, "label": list("xyxy")})
    frame.to_excel(tmp_path / "a.xlsx", index=False)
    assert read_table(tmp_path / "a.xlsx", Roles()).data.values.T.tolist() == [
        [1.125, 250, 3.375, 17],
        [0.1, 0.2] * 2,
    ]


def test_an_arff_integer_keeps_its_fraction_in_a_zip_of_any_name(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr(
            "b.arff", "@relation\tr\n@attribute\tx integer\n@attribute class {a,b}\n@data\n0.9,a\n0.1,b"
        )
    assert read_table(tmp_path / "a.zip", Roles()).data.values.ravel().tolist() == [0.9, 0.1]


def test_a_sparse_arff_file_stays_sparse_through_a_search_a_test_and_predict(cli):
    def write(name, frame):
        head = [f"@attribute {column} numeric" for column in frame.columns[:-1]]
        head += ["@attribute kind {a,b}", "@attribute label {ham,spam}", "@data"]
        rows = [
            [f"{n} {value}" for n, value in enumerate(row[:-1]) if value > -0.5]
            + [f"12 {'b?'[number % 2]}"] * (number % 3 == 0)
            + ["13 spam"] * (row[-1] == "spam")
            for number, row in enumerate(frame.to_numpy())
        ]
        Path(name).write_text("\n".join(["@relation r", *head, *(f"{{{','.join(row)}}}" for row in rows)]))

    write("a.arff", frame := planted())
    write("b.arff", planted(seed=1))
    data = read_table(Path("a.arff"), Roles()).data
    assert data.schema.categories == {"kind": ("a", "b")}
    assert np.array_equal(data.values.toarray()[:, 1:], frame.iloc[:, :-1].where(lambda x: x > -0.5, 0))
    assert np.array_equal(data.column(0)[:4], [1, 0, 0, np.nan], equal_nan=True)
    result = cli("search", "a.arff", "--test=b.arff", "--budget=30", "--out=run", "--json").json
    predicted = cli("predict", "run", "b.arff", "--json").json
    assert predicted["metrics"]["roc_auc"] == pytest.approx(result["validation"]["selected"])


def test_a_thousand_typed_as_text_among_a_sheets_numbers_is_not_taken_for_a_decimal(tmp_path):
    pd.DataFrame({"x": [126, 105, "1.304", 947], "label": list("abab")}).to_excel(
        tmp_path / "a.xlsx", index=False
    )
    with pytest.raises(InputError, match=r'a\.xlsx, row 4 has "1\.304"'):
        read_table(tmp_path / "a.xlsx", Roles())


@pytest.mark.parametrize(
    ("name", "shape", "n_classes"),
    [
        ("vowel.arff", (990, 12), 11),  # Its speaker groups the rows.
        ("zoo.arff", (101, 16), 7),
        ("wdbc.dat", (569, 30), 2),
        ("german.data", (1000, 20), 2),
        ("prostate.mat", (102, 5966), 2),
    ],
)
def test_published_files_have_their_published_shape(public_table, name, shape, n_classes):
    data = read_table(public_table("").parents[1] / "formats" / name, Roles()).data
    assert (data.values.shape, len(data.classes)) == (shape, n_classes)


@pytest.mark.parametrize("layout", ["plain", "sparse", "transposed", "cells"])
def test_matlab_files(cli, layout):
    X, y = FRAME[["x0", "x2"]].to_numpy(), FRAME["label"].to_numpy(object)
    matrix = {"sparse": csc_array(X), "transposed": X.T}.get(layout, X)
    savemat("a.mat", {"fea": matrix, "gnd": y if layout == "cells" else (y == "spam") * 1})
    data = read_table(Path("a.mat"), Roles()).data
    assert np.array_equal([data.column(0), data.column(1)], X.T)
    assert np.array_equal(data.labels, y == "spam")
    cli("search", "a.mat", "--budget=3", "--validate=none", "--out=run")
    savemat("new.mat", {"X": X[:7]})
    assert cli("predict", "run", "new.mat", "--json").json["n_rows"] == 7


def test_parquet_keeps_decimals_far_dates_and_partitions(tmp_path):
    amounts, ends = [Decimal("1.125"), Decimal("0.100")] * 2, [date(9999, 12, 31), date(2020, 1, 1)] * 2
    table = pa.table({"amount": amounts, "end": ends, "shop": list("aabb"), "label": list("xyxy")})
    pq.write_to_dataset(table, tmp_path / "parts", partition_cols=["shop"])
    data = read_table(tmp_path / "parts", Roles()).data
    assert data.values.T.tolist() == [[1.125, 0.1] * 2, [253402214400, 1577836800] * 2, [0, 0, 1, 1]]


def test_stata_labels_make_categories_unless_they_mark_a_few_codes(tmp_path):
    frame = pd.DataFrame({"age": [*range(20, 49), 99], "town": [1, 2] * 15, "label": [0, 0, 1] * 10})
    names = {"age": {99: "refused"}, "town": {1: "NA", 2: "EU"}}
    frame.to_stata(tmp_path / "a.dta", write_index=False, value_labels=names)
    data = read_table(tmp_path / "a.dta", Roles()).data
    assert data.schema.categories == {"town": ("EU", "NA")}
    assert np.array_equal(data.values[-2:, 0], [48, np.nan], equal_nan=True)

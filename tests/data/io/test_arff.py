"""ARFF as Weka's specification has it, and KEEL's dialect."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fsframe
from fsframe.data.sources import read_table
from fsframe.data.table import Roles


@pytest.fixture
def read(tmp_path):
    def write_and_read(text, name="a.arff"):
        (tmp_path / name).write_text(f"@relation r\n{text}", "utf-8")
        return read_table(tmp_path / name, Roles())

    return write_and_read


def test_names_and_levels_stay_as_declared(read):
    data = read(
        "@attribute 'end date' numeric % note\n@attribute \"it's\" {NA, '?', 'a\\'b', ' c'}\n"
        "@attribute class{Aa,aa,NA}\n@data\n1,NA,Aa\n2 '?' aa\n3,\t\"a'b\",NA, % note\n?,?,NA\n5,' c',aa\n"
    ).data
    assert data.schema.names == ("end date", "it's")
    assert data.schema.decode(data.values)["it's"].astype(object).fillna("").tolist() == [
        "NA",
        "?",
        "a'b",
        "",
        " c",
    ]
    assert [data.classes[label] for label in data.labels] == ["Aa", "aa", "NA", "NA", "aa"]


@pytest.mark.parametrize(
    ("form", "cell"),
    [
        ("", "2024-02-01T13:05:00"),
        ('"dd/MM/yyyy HH:mm"', "'01/02/2024 13:05'"),
        ("\"MM-dd-yy 'at' h:mm a\"", '"02-01-24 at 1:05 PM"'),
        ("\"yyyy-MM-dd'T'HH:mm:ss.SSSZ\"", "2024-02-01T14:05:00.000+0100"),
    ],
)
def test_dates_follow_their_declared_format(read, form, cell):
    data = read(f"@attribute t date {form}\n@attribute class {{a,b}}\n@data\n{cell},a\n?,b\n").data
    assert data.values[0, 0] == pd.Timestamp("2024-02-01 13:05").timestamp()


@pytest.mark.parametrize("rows", ["1,a, {2.5}\n2,b\n{0 3}, {4}", "{0 1},{2.5}\n{0 2,1 b}\n{0 3} {4}"])
def test_rows_have_their_weights(read, rows):
    data = read(f"@attribute x real\n@attribute class {{a,b}}\n@data\n{rows}\n").data
    assert (data.schema.names, data.column(0).tolist(), data.weights.tolist()) == (
        ("x",),
        [1, 2, 3],
        [2.5, 1, 4],
    )


def test_keel_names_its_inputs_and_its_output(read):
    table = read(
        "@attribute Kind {big cat, dog}\n@attribute x real[0.0,2.0]\n@attribute unused integer [0, 9]\n"
        "@attribute y integer [0, 9]\n@inputs x, y\n@outputs Kind\n@data\n"
        "big cat, 1.5, 1, <null>\ndog, 2, 2, 3\n",
        "a.dat",
    )
    assert (table.target, table.data.classes, table.data.schema.names) == (
        "Kind",
        ("big cat", "dog"),
        ("x", "y"),
    )
    np.testing.assert_array_equal(table.data.values, [[1.5, np.nan], [2, 3]])


def test_a_level_named_na_is_known_in_a_csv_file_too(cli):
    Path("a.arff").write_text(
        "@relation r\n@attribute r {NA,EU}\n@attribute y {a,b}\n@data\n" + "NA,a\nEU,b\n?,b\n" * 20
    )
    Path("new.csv").write_text("r,n\nNA,1\n,2\n")
    cli("search", "a.arff", "--validate=none", "--out=run")
    assert fsframe.predict_file("run", "new.csv")["prediction"].tolist() == ["a", "b"]

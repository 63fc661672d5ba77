"""For each parser of our own: a written table reads back the same, and a damaged file gets a clear error."""

import csv
import io
import json
from contextlib import suppress
from datetime import date, datetime

import numpy as np
import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fsframe import InputError
from fsframe.data.sources import read_table
from fsframe.data.table import Roles

WORDS = st.text("abcü ,;|'\"%{}\\", min_size=1, max_size=6).map(lambda text: f"w{text}z")
ROWS = st.lists(
    st.tuples(
        st.none() | st.floats(-1e12, 1e12).map(lambda number: float(f"{number:.12g}")),
        st.dates(date(1901, 1, 1), date(9999, 12, 31)),
        WORDS,
    ),
    min_size=4,
    max_size=12,
).map(lambda rows: [(*row, "pq"[number % 2]) for number, row in enumerate(rows)])
NAMES = ["size", "end date", "town", "label"]
reusing_files = settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)


def delimited(delimiter, quote='"'):
    def write(rows):
        text = io.StringIO()
        cells = [["NA" if cell is None else cell for cell in row] for row in rows]
        csv.writer(text, delimiter=delimiter, quotechar=quote, quoting=csv.QUOTE_NONNUMERIC).writerows(
            [NAMES, *cells]
        )
        return text.getvalue().encode()

    return write


def arff(is_sparse):
    def quoted(cell):
        return "?" if cell is None else "'{}'".format(str(cell).replace("\\", "\\\\").replace("'", "\\'"))

    def write(rows):
        levels = ",".join(map(quoted, sorted({row[2] for row in rows})))
        kinds = ["real", "date yyyy-MM-dd", f"{{{levels}}}", "{p,q}"]
        lines = [
            "@relation r",
            *(f"@attribute {quoted(name)} {kind}" for name, kind in zip(NAMES, kinds, strict=True)),
            "@data",
        ]
        for row in rows:
            pairs = ", ".join(f"{number} {quoted(cell)}" for number, cell in enumerate(row))
            lines.append(f"{{{pairs}}}" if is_sparse else ",".join(map(quoted, row)))
        return "\n".join(lines).encode()

    return write


def json_lines(rows):
    return "\n".join(json.dumps(dict(zip(NAMES, row, strict=True)), default=str) for row in rows).encode()


def workbook(rows):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in [NAMES, *rows]:
        book.active.append(row)
    book.save(content)
    return content.getvalue()


WRITERS = {
    "a.csv": delimited(","),
    "semicolons.csv": delimited(";"),
    "a.tsv": delimited("\t"),
    "spaces.txt": delimited(" "),
    "single.csv": delimited(",", "'"),
    "a.arff": arff(is_sparse=False),
    "sparse.arff": arff(is_sparse=True),
    "a.jsonl": json_lines,
    "a.xlsx": workbook,
}


@pytest.mark.parametrize("name", WRITERS)
@reusing_files
@given(rows=ROWS)
def test_a_written_table_reads_back_the_same(tmp_path, name, rows):
    (tmp_path / name).write_bytes(WRITERS[name](rows))
    data = read_table(tmp_path / name, Roles(include=tuple(NAMES[:3]))).data
    sizes, days, towns = (data.column(data.schema.names.index(name)) for name in NAMES[:3])
    np.testing.assert_array_equal(sizes, np.array([row[0] for row in rows], float))
    assert days.tolist() == [(row[1] - datetime(1970, 1, 1).date()).total_seconds() for row in rows]
    assert [data.schema.categories["town"][int(level)] for level in towns] == [row[2] for row in rows]
    assert [data.classes[label] for label in data.labels] == [row[3] for row in rows]


def libsvm(rows):
    return "".join(f"{n % 2} qid:{n // 2} 1:{row[0] or 1} 3:2\n" for n, row in enumerate(rows)).encode()


@pytest.mark.parametrize("name", [*WRITERS, "a.libsvm"])
@reusing_files
@given(
    rows=ROWS,
    edits=st.lists(
        st.tuples(
            st.floats(0, 1),
            st.integers(0, 40),
            st.sampled_from([b"", *(bytes([each]) for each in b"\n\r\t ,;'\"{}[]%@?:\\09-e\0\xff")]),
        ),
        min_size=1,
        max_size=4,
    ),
)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(tmp_path, name, rows, edits):
    content = WRITERS.get(name, libsvm)(rows)
    for share, n_lost, inserted in edits:
        position = int(share * len(content))
        content = content[:position] + inserted + content[position + n_lost :]
    (tmp_path / name).write_bytes(content)
    with suppress(InputError):
        data = read_table(tmp_path / name, Roles()).data
        assert data.values.shape == (len(data.labels), len(data.schema.names))

"""A large file takes another parser, and must give what a small one does."""

import numpy as np
import pytest

from fsframe import InputError, read_data
from fsframe.data.io import csv_blocks
from support import planted

FRAME = planted(600, 4).assign(
    kind=["a", "b, c", None] * 200, flag=[True, False] * 300, exact=np.linspace(0, 1, 600) ** 3
)
TEXT = FRAME.to_csv(index=False)
LINES = TEXT.splitlines(keepends=True)


def late(line):
    return "".join([*LINES[:500], line, *LINES[500:]])


def outcome(path):
    try:
        data = read_data(path)
    except InputError as error:
        return str(error)
    return (
        data.schema.names,
        data.schema.categories,
        data.labels.tolist(),
        np.nan_to_num(data.values, nan=-9).round(12).tolist(),
    )


VARIANTS = {
    "clean": TEXT,
    "crlf": TEXT.replace("\n", "\r\n").rstrip(),
    "cr": TEXT.replace("\n", "\r"),
    "title": "\ufeffReport\n\n" + TEXT,
    "no header": "\ufeff" + "".join(LINES[1:]),
    "semicolons": FRAME.to_csv(index=False, sep=";", decimal=","),
    "late thousands": "x;y;label\n" + "1;0,5;a\n2;1,5;b\n" * 50 + "1.234;2,5;a\n",
    "spaces": TEXT.replace(",", ", "),
    "trailing": TEXT.replace("\n", ",\n"),
    "blank": late("\n,,,\n"),
    "missing": late("NA,?,,NaN,spam,a,True,1\n"),
    "word": late("1,oops,3,4,spam,a,True,1\n"),
    "short": late("1,2,3,4,spam\n"),
    "long": late("1,2,3,4,spam,a,True,1,9\n"),
    "infinite": late("1,inf,3,4,spam,a,True,1\n"),
    "two lines": late('1,2,3,4,spam,"a\nb",True,1\n'),
    "inch": late('1,2,3,4,spam,5" nail,True,1\n'),
    "after a quote": late('1,2,3,4,spam,"a" b,True,1\n'),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_blocks_give_what_the_whole_does(tmp_path, monkeypatch, variant):
    (path := tmp_path / "a.csv").write_bytes(VARIANTS[variant].encode())
    expected, parse, frames = outcome(path), csv_blocks.parse_in_blocks, []
    for name in ("LEAST_BYTES", "BLOCK_BYTES", "COLUMN_BYTES"):
        monkeypatch.setattr(csv_blocks, name, 300)
    monkeypatch.setattr(
        csv_blocks, "parse_in_blocks", lambda *given: frames.append(parse(*given)) or frames[-1]
    )
    assert outcome(path) == expected
    assert frames[0] is not None or variant not in ("clean", "crlf", "semicolons", "missing")

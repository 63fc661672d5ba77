import csv
import io

import numpy as np
import pandas as pd
import pytest

from fsframe.data.io.csv_writer import csv_pieces

TEXTS = ["=1+1", "-5", 'a "b", c', "two\r\nlines", "", None, "é;"]
READ_BACK = ["'=1+1", "-5", 'a "b", c', "two\nlines", "", "", "é;"]
NUMBERS = [0.1, 1e-9, np.nan, 1 / 3, -2.0, 1e22, 0.0]


@pytest.mark.parametrize("width", [1, 3])
def test_a_table_written_in_pieces_reads_back(monkeypatch, width):
    monkeypatch.setattr("fsframe.data.io.csv_writer.PIECE_CELLS", 6)
    frame = pd.DataFrame({"@name": TEXTS, "x": NUMBERS, "n": range(7)}).iloc[:, :width]
    texts, *others = zip(
        *csv.reader(io.StringIO("".join(csv_pieces(frame, ";"))), delimiter=";"), strict=True
    )
    assert list(texts) == ["'@name", *READ_BACK]
    if others:
        np.testing.assert_array_equal([float(cell or "nan") for cell in others[0][1:]], NUMBERS)
        assert others[1] == tuple("n0123456")

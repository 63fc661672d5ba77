"""Write tables as CSV in which text stays text, also in a spreadsheet."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from fsframe.arrays import Array

MANY_CELLS = 300_000
PIECE_CELLS = 2**22
# A sign before a number, or alone, starts no formula.
FORMULA = re.compile(r"\s*(?![-+]([\d.,\s$€£¥%]*(\d[eE][-+]?\d+)?|inf|-)$)[-+=@]")


def csv_pieces(frame: pd.DataFrame, separator: str = ",") -> Iterator[str]:
    """The header, and then some rows at a time."""
    options: dict[str, Any] = {"sep": separator, "header": False, "index": False, "lineterminator": "\n"}
    yield pd.DataFrame([list(map(_defuse, frame.columns))]).to_csv(**options)
    safe = {
        str(number): cells.to_numpy() if cells.dtype.kind in "iuf" else _defused(cells)
        for number, (_, cells) in enumerate(frame.items())
    }
    if frame.size < MANY_CELLS:
        yield pd.DataFrame(safe).to_csv(**options)
        return
    import polars as pl  # Ten times as fast, but slow to import.

    table = pl.DataFrame(
        [
            pl.Series(name, cells.tolist(), pl.String)
            if cells.dtype == object
            else pl.Series(name, cells, nan_to_null=True)
            for name, cells in safe.items()
        ]
    )
    empty = '""' * (len(safe) == 1)  # A blank line would be no row.
    for rows in table.iter_slices(1 + PIECE_CELLS // len(safe)):
        yield rows.write_csv(include_header=False, separator=separator, null_value=empty)


def _defused(cells: "pd.Series[Any]") -> Array:
    """None for an empty cell."""
    is_mixed = cells.dtype == object and pd.api.types.infer_dtype(cells) != "string"
    codes, distinct = pd.factorize(cells.map(str, na_action="ignore") if is_mixed else cells)
    return np.array([*(_defuse(cell) or None for cell in distinct.tolist()), None], object)[codes]


def _defuse(cell: object) -> str:
    """A carriage return becomes a line feed, since the csv module would leave it unquoted."""
    text = str(cell).replace("\r\n", "\n").replace("\r", "\n")
    return f"'{text}" if FORMULA.match(text) else text

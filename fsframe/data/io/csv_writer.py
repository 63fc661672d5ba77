"""Write tables as CSV in which text stays text, also in a spreadsheet."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

PIECE_CELLS = 2**20
# A sign before a number, or alone, starts no formula.
FORMULA = re.compile(r"\s*(?![-+]([\d.,\s$€£¥%]*(\d[eE][-+]?\d+)?|inf|-)$)[-+=@]")


def csv_pieces(frame: pd.DataFrame, separator: str = ",") -> Iterator[str]:
    """The header, and then some rows at a time. `DataFrame.to_csv` takes three times as long."""
    empty = '""' if frame.shape[1] == 1 else ""  # A blank line would be no row.
    yield separator.join(_as_cell(name, separator) or empty for name in frame.columns) + "\n"
    step = 1 + PIECE_CELLS // max(1, frame.shape[1])
    for start in range(0, len(frame), step):
        columns = [_written(cells, separator, empty) for _, cells in frame.iloc[start : start + step].items()]
        yield "\n".join(map(separator.join, zip(*columns, strict=True))) + "\n"


def _written(cells: "pd.Series[Any]", separator: str, empty: str) -> Iterable[str]:
    is_mixed = cells.dtype == object and pd.api.types.infer_dtype(cells) != "string"
    codes, distinct = pd.factorize(cells.map(str, na_action="ignore") if is_mixed else cells)
    if cells.dtype.kind in "iuf":
        texts = list(map(str, distinct.tolist()))
    else:
        texts = [_as_cell(value, separator) or empty for value in distinct.tolist()]
    return np.array([*texts, empty], object)[codes].tolist()


def _as_cell(value: object, separator: str) -> str:
    text = str(value).replace("\r\n", "\n").replace("\r", "\n")
    text = f"'{text}" if FORMULA.match(text) else text
    return (
        '"{}"'.format(text.replace('"', '""')) if separator in text or '"' in text or "\n" in text else text
    )

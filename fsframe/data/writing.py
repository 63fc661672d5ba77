"""Write tables as CSV in which text stays text, also in a spreadsheet."""

import re
from typing import IO, Any

import pandas as pd

# A sign before a number, or alone, starts no formula.
FORMULA = re.compile(r"\s*(?![-+]([\d.,\s$€£¥%]*(\d[eE][-+]?\d+)?|inf|-)$)[-+=@]")


def write_csv(frame: pd.DataFrame, file: IO[Any], separator: str = ",", **options: Any) -> None:
    safe = {
        number: cells if cells.dtype.kind in "biuf" else _defused(cells)
        for number, (_, cells) in enumerate(frame.items())
    }
    header = list(map(_defuse, frame.columns))
    pd.DataFrame(safe).to_csv(file, sep=separator, header=header, index=False, lineterminator="\n", **options)


def _defused(cells: "pd.Series[Any]") -> Any:
    codes, distinct = pd.factorize(cells.map(str, na_action="ignore") if cells.dtype == object else cells)
    return pd.Series([*map(_defuse, distinct.tolist()), ""], dtype=object).to_numpy()[codes]


def _defuse(cell: object) -> str:
    """A carriage return becomes a line feed, since the csv module would leave it unquoted."""
    text = str(cell).replace("\r\n", "\n").replace("\r", "\n")
    return f"'{text}" if FORMULA.match(text) else text

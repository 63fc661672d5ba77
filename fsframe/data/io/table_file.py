"""What a file of any format becomes: named columns of cells, before any text is read as numbers or dates."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from fsframe.arrays import Matrix
from fsframe.data.cells import spelling, tidied, to_floats
from fsframe.data.schema import require_distinct
from fsframe.data.sparse import as_dense
from fsframe.errors import InputError, flag

MOST_BINARY_CELLS = 2_000_000_000
MOST_PARSED_CELLS = 50_000_000  # Where each cell passes through a Python object.
INDEX_NAME = re.compile(r"|Unnamed: 0(\.\d+)?")  # What pandas and R put above their row numbers.
TOTAL = re.compile(r"(?i)((grand )?totals?|sum|summe|gesamt|average|合计|总计):?")
SAMPLE = "<sample>"  # The column for the names above a matrix whose columns are the samples.
WEIGHT = "<weight>"  # The column for the row weights that a file declares.


@dataclass
class TableFile:
    name: str
    frame: pd.DataFrame  # Its index holds the row numbers that messages give.
    notes: list[str] = field(default_factory=list)  # What was assumed about the file, for the summary.
    has_header: bool = True
    decimal: str | None = None  # The decimal mark of numbers in text, if the file shows it.
    target: str | None = None  # If the format declares one.

    @classmethod
    def of(cls, name: str, frame: pd.DataFrame, **details: Any) -> Self:
        """A file of this frame, with its rows numbered from 1."""
        if not len(frame):
            raise InputError(f"{name} has no rows.")
        frame = frame.set_axis(range(1, len(frame) + 1)).rename(columns=str)
        require_distinct(frame.columns, name)
        return cls(name, frame, **details)

    @property
    def names(self) -> list[str]:
        """The names of all the columns. Unlike `columns`, they include one of row names."""
        return list(self.frame.columns)

    @property
    def columns(self) -> list[str]:
        return [name for name in self.names if not INDEX_NAME.fullmatch(name) and name != SAMPLE]

    def read(
        self,
        wanted: Sequence[str],
        text: Collection[str] = (),
        levels: Mapping[str, Collection[str]] | None = None,
        keeps_empty: bool = False,
    ) -> pd.DataFrame:
        """Those columns, with their text tidied. Digits in a column of `text` stay as they are written.

        `levels` holds a model's categories, of which one may be spelled like a missing value. `keeps_empty`
        keeps a row whose cells are all missing.
        """
        frame = self.cells(wanted, text, keeps_empty)
        for name in [name for name, dtype in zip(wanted, frame.dtypes, strict=True) if _is_text(dtype)]:
            try:
                frame[name] = tidied(frame[name])
            except TypeError:
                raise InputError(
                    f'column "{name}" of {self.name} holds lists. Flatten it, or {flag("exclude")} it.'
                ) from None
        for name, known in (levels or {}).items():
            if name in frame and frame[name].isna().any() and tidied(pd.Series(known)).isna().any():
                written = self.read_verbatim([name], frame.index)[name]
                frame[name] = written.where(written.isin(known), frame[name].astype(object))
        return frame

    def cells(self, wanted: Sequence[str], text: Collection[str], keeps_empty: bool) -> pd.DataFrame:
        return self.frame[list(wanted)].copy(deep=False)

    def read_verbatim(self, columns: list[str], rows: "pd.Index[int]") -> pd.DataFrame:
        """Cells as text, as the file has them."""
        cells = self.cells(columns, columns, keeps_empty=True).loc[rows]
        return cells.astype(object).map(spelling, na_action="ignore").fillna("")

    def without_total(self, frame: pd.DataFrame) -> pd.DataFrame:
        """The frame without a last row such as "Total, 120, 45", which is no record."""
        last = [(n, cell.strip()) for n, cell in enumerate(frame.iloc[-1].tolist()) if isinstance(cell, str)]
        words = {cell: n for n, cell in last if re.search(r"[^\W\d]", cell)}
        if len(frame) < 3 or len(words) != 1:
            return frame
        word, position = words.popitem()
        if not TOTAL.fullmatch(word) or frame.iloc[:-1, position].eq(word).any() or _ends_in_record(frame):
            return frame
        self.notes.append(f'Skipped the last row, "{word}".')
        return frame.iloc[:-1].infer_objects()


@dataclass(kw_only=True)
class SparseFile(TableFile):
    """A file whose numbers are a sparse matrix. Its frame holds only the other columns."""

    all_names: list[str]
    values: Matrix  # CSC, with a column for every name. Those that the frame holds are empty.

    @property
    def names(self) -> list[str]:
        return self.all_names

    def numbers(self, names: Sequence[str]) -> Matrix:
        return self.values[:, pd.Index(self.names).get_indexer(pd.Index(names))]

    def cells(self, wanted: Sequence[str], text: Collection[str], keeps_empty: bool) -> pd.DataFrame:
        cells = pd.DataFrame(
            as_dense(self.numbers(wanted), "a table of rows"), self.frame.index, list(wanted)
        )
        for name in self.frame.columns.intersection(list(wanted)):
            cells[name] = self.frame[name]
        return cells


def positional_names(count: int) -> list[str]:
    return [f"column_{number}" for number in range(1, count + 1)]


def require_few(source: str, n_rows: int, n_columns: int, most: int) -> None:
    if n_rows * n_columns > most:
        raise InputError(
            f"{source} has {n_rows:,} rows of {n_columns:,} columns, past the limit of {most:,} cells."
        )


def _ends_in_record(frame: pd.DataFrame) -> bool:
    """Whether the last row is complete, and its numbers are neither sums nor means of those above."""
    frame = frame.dropna(axis=1, how="all")
    numbers = np.array([to_floats(cells) for _, cells in frame.items()])
    numbers = numbers[~np.isnan(numbers[:, -1]) & np.isfinite(numbers[:, :-1]).any(axis=1)]
    above, last = np.ma.masked_invalid(numbers[:, :-1]), numbers[:, -1]
    is_within = (above.min(axis=1) <= last) & (last <= above.max(axis=1))
    is_mean = np.abs(last - above.mean(axis=1)) < above.std(axis=1) / 10
    return bool(frame.iloc[-1].notna().all() and len(last) and is_within.all() and not is_mean.all())


def _is_text(dtype: Any) -> bool:
    return bool(dtype != np.float64 and dtype.kind == "O" and dtype != "category")

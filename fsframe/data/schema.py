"""The names and kinds of the features, and the step from a data frame to numbers."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from fsframe.arrays import Array, Mask, Matrix
from fsframe.data.cells import NUMERIC_KINDS, as_numbers_or_text, as_text, to_floats
from fsframe.data.sparse import side_by_side
from fsframe.data.text.vocabulary import Vocabulary
from fsframe.data.times import ISO, as_seconds, find_date_format, parse_dates
from fsframe.errors import InputError, require_columns


@dataclass(frozen=True)
class Schema:
    names: tuple[str, ...]
    categories: Mapping[str, tuple[str, ...]]  # The levels of each categorical column.
    dtypes: Mapping[str, str] = field(default_factory=dict)  # That the frame had, where not float64.
    vocabulary: Vocabulary | None = None  # Its terms are the last columns.
    dates: Mapping[str, str] = field(default_factory=dict)  # Their format as text. Values are seconds.

    @classmethod
    def numbered(cls, columns: Array) -> Self:
        return cls(tuple(map(str, columns.tolist())), {})

    @classmethod
    def infer(cls, frame: pd.DataFrame) -> Self:
        """The category type is categorical, and so is text that holds neither numbers nor dates."""
        require_distinct(frame.columns, "the data")
        dtypes = {str(name): str(dtype) for name, dtype in frame.dtypes.items() if dtype != np.float64}
        categories, dates = {}, {}
        for name in [str(name) for name, dtype in frame.dtypes.items() if dtype.kind not in "biufm"]:
            is_declared = dtypes[name] == "category"
            kind = "O" if is_declared else _interpret(frame[name], "the data").dtype.kind
            spellings = _spellings(frame[name])[1] if kind == "O" else []
            if kind == "M":
                dates[name] = ISO
            elif not is_declared and (form := find_date_format(spellings, name)):
                dates[name] = form
                del dtypes[name]  # Its type is no longer text.
            elif kind == "O":
                categories[name] = tuple(sorted(spellings))
        return cls(tuple(frame.columns), categories, dtypes, dates=dates)

    @cached_property
    def is_categorical(self) -> Mask:
        if not self.categories:
            return np.zeros(len(self.names), bool)
        return np.array([name in self.categories for name in self.names], dtype=bool)

    @property
    def n_plain(self) -> int:
        """The columns that are no terms."""
        return len(self.names) - (len(self.vocabulary.terms) if self.vocabulary else 0)

    @property
    def sources(self) -> list[str]:
        """The columns that `encode` reads."""
        text = self.vocabulary.columns if self.vocabulary and self.vocabulary.terms else ()
        return [*self.names[: self.n_plain], *text]

    def select(self, columns: Array) -> "Schema":
        names = tuple(map(self.names.__getitem__, columns.tolist()))
        levels = (
            {name: self.categories[name] for name in names if name in self.categories}
            if self.categories
            else {}
        )
        dtypes = {name: self.dtypes[name] for name in names if name in self.dtypes} if self.dtypes else {}
        dates = {name: self.dates[name] for name in names if name in self.dates} if self.dates else {}
        vocabulary = self.vocabulary and self.vocabulary.select(
            columns[columns >= self.n_plain] - self.n_plain
        )
        return Schema(names, levels, dtypes, vocabulary, dates)

    def mask(self, names: Iterable[str], source: str) -> Mask:
        wanted = list(names)
        require_columns(wanted, self.names, source)
        return pd.Index(self.names).isin(wanted)

    def encode(self, frame: pd.DataFrame, source: str = "the data") -> Matrix:
        """Column-major floats, matched by name. Missing is NaN, and a level is its number, or -1 if new.

        With a vocabulary, they are sparse.
        """
        require_distinct(frame.columns, source)
        require_columns(self.sources, frame.columns, source)
        if self.vocabulary is not None:
            plain = Schema(self.names[: self.n_plain], self.categories, self.dtypes, dates=self.dates)
            return side_by_side(plain.encode(frame, source), self.vocabulary.encode(frame))
        frame = frame[list(self.names)]
        is_plain = np.array([dtype.kind in "biuf" for dtype in frame.dtypes], bool) & ~self.is_categorical
        if is_plain.all():
            values = np.asfortranarray(frame.to_numpy(np.float64, na_value=np.nan))
        else:
            values = np.empty(frame.shape, order="F")
            values[:, is_plain] = frame.loc[:, is_plain].to_numpy(np.float64, na_value=np.nan)
            for column in map(int, np.flatnonzero(~is_plain)):
                values[:, column] = self._encode_column(self.names[column], frame.iloc[:, column], source)
        if any(np.isinf(part).any() for part in np.array_split(values, 1 + values.size // 2**20, axis=1)):
            row, column = np.argwhere(np.isinf(values))[0]
            raise InputError(
                f'column "{self.names[column]}" of {source} is infinite in row {frame.index[row]}. '
                "Put a number there, or leave the cell empty."
            )
        return values

    def decode(self, values: Array) -> pd.DataFrame:
        """The reverse of `encode`, with each column's own type wherever that can hold its values."""
        frame = pd.DataFrame(values, columns=list(self.names))
        for name, levels in self.categories.items():
            frame[name] = pd.Categorical.from_codes(frame[name].fillna(-1).astype(int), pd.Index(levels))
        for name, dtype in self.dtypes.items():
            frame[name] = _as_type(frame[name], pd.api.types.pandas_dtype(dtype))
        return frame

    def _encode_column(self, name: str, cells: "pd.Series[Any]", source: str) -> Array:
        if name in self.categories:
            codes, spellings = _spellings(cells)
            return np.append(_positions(spellings, self.categories[name]), np.nan)[codes]
        cells = _interpret(cells, source)
        if cells.dtype.kind == "O" and name in self.dates:
            cells = parse_dates(cells, self.dates[name], source)
        if cells.dtype.kind in "mM":
            return as_seconds(cells)
        numbers = to_floats(cells)
        strays = cells[np.isnan(numbers) & cells.notna()]
        if len(strays):
            raise InputError(
                f'column "{name}" of {source} should hold numbers, but row {strays.index[0]} '
                f'has "{strays.iloc[0]}". Put a number there, or leave the cell empty.'
            )
        return numbers


def _positions(spellings: list[str], levels: tuple[str, ...]) -> Array:
    """-1 for a new one. A spreadsheet or pandas may have turned the level 01 into 1."""
    positions = pd.Index(levels).get_indexer(pd.Index(spellings))
    if (positions < 0).any():
        bare = pd.Series(
            [level.lstrip("0") if level.isdecimal() else level for level in levels]
        ).drop_duplicates(keep=False)
        by_number = dict(zip(bare, bare.index, strict=True))
        for new in np.flatnonzero(positions < 0):
            positions[new] = (
                by_number.get(spellings[new].lstrip("0"), -1) if spellings[new].isdecimal() else -1
            )
    return positions


def _as_type(cells: "pd.Series[Any]", dtype: Any) -> "pd.Series[Any]":
    if dtype.kind in "mM":
        elapsed = pd.to_timedelta(cells, unit="s")
        times = elapsed if dtype.kind == "m" else pd.Timestamp(0, tz=getattr(dtype, "tz", None)) + elapsed
        return times.astype(dtype)
    if dtype.kind in "biu" and (cells.round() != cells).any():  # NaN is unequal too.
        return cells
    return cells.astype(dtype) if dtype.kind != "O" or cells.dtype == "category" else cells


def _interpret(cells: "pd.Series[Any]", source: str) -> "pd.Series[Any]":
    """Python objects as numbers or times where they all are, by the rules for a file's cells."""
    if cells.dtype.kind in NUMERIC_KINDS:
        return cells
    if pd.api.types.infer_dtype(cells) in ("date", "datetime"):
        return pd.to_datetime(cells, utc=True)
    return as_numbers_or_text(cells.astype(object).map(spelling, na_action="ignore"), None, source)


def spelling(value: object) -> str:
    """One text for one value, whether it arrived as 1 or as 1.0."""
    is_whole = isinstance(value, float | np.floating) and float(value).is_integer()
    return str(int(value)) if is_whole else str(value)  # type: ignore[call-overload]


def _spellings(cells: "pd.Series[Any]") -> tuple[Array, list[str]]:
    """Each cell's position among the spellings, or -1 if missing. They are cleaned as a file's cells are."""
    codes, levels = pd.factorize(cells)
    cleaned, spellings = pd.factorize(as_text(pd.Series([spelling(level) for level in levels], dtype=object)))
    return np.append(cleaned, -1)[codes], list(spellings)


def require_distinct(names: Iterable[str], source: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f'{source} has {count} columns named "{name}". Rename or remove all but one.')

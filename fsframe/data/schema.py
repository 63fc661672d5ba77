"""The names and kinds of the features, and the step from a data frame to numbers."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal, InvalidOperation
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from fsframe.arrays import Array, Mask, Matrix
from fsframe.data.cells import NumberReading, is_missing, spelling, tidy
from fsframe.data.sparse import side_by_side
from fsframe.data.text.vocabulary import Vocabulary
from fsframe.data.times import ISO, MICROSECONDS, DateReading, as_seconds, could_be_dates
from fsframe.errors import InputError, require_columns


@dataclass(frozen=True)
class Schema:
    names: tuple[str, ...]
    categories: Mapping[str, tuple[str, ...]]  # The levels of each categorical column.
    dtypes: Mapping[str, str] = field(default_factory=dict)  # That the frame had, where not float64.
    vocabulary: Vocabulary | None = None  # Its terms are the last columns.
    dates: Mapping[str, str] = field(default_factory=dict)  # The order of their fields. Values are seconds.
    placeholders: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # Words for a missing number.

    @classmethod
    def numbered(cls, columns: Array) -> Self:
        return cls(tuple(map(str, columns.tolist())), {})

    @classmethod
    def infer(
        cls,
        frame: pd.DataFrame,
        source: str = "the data",
        decimal: str | None = None,
        categorical: Collection[str] = (),
    ) -> Self:
        """The category type is categorical, and so is text that holds neither numbers nor dates."""
        require_distinct(frame.columns, source)
        dtypes, categories, dates, placeholders = {}, {}, {}, {}
        for name, dtype in zip(frame.columns, frame.dtypes, strict=True):
            if dtype == "category":
                categories[name], dtypes[name] = _levels(frame[name]), "category"
            elif name in categorical:
                levels = {_without_point(level) for level in _levels(frame[name])}
                categories[name], dtypes[name] = tuple(sorted(levels)), "category"
            elif dtype.kind in "biufmM":
                if dtype.kind == "M":
                    dates[name] = ISO
                if dtype != np.float64:
                    dtypes[name] = str(dtype)
            elif could_be_dates(frame[name]) and (times := DateReading(frame[name], source)).holds_dates:
                dates[name] = times.order()
            elif (numbers := NumberReading(frame[name], decimal)).holds_numbers:
                if words := numbers.placeholders:
                    placeholders[name] = words
            else:
                categories[name], dtypes[name] = _levels(frame[name]), str(dtype)
        return cls(tuple(frame.columns), categories, dtypes, dates=dates, placeholders=placeholders)

    @cached_property
    def is_categorical(self) -> Mask:
        if not self.categories:
            return np.zeros(len(self.names), bool)
        return np.array([name in self.categories for name in self.names], dtype=bool)

    @property
    def n_plain(self) -> int:
        """The number of columns that are not terms of the vocabulary."""
        return len(self.names) - (len(self.vocabulary.terms) if self.vocabulary else 0)

    @property
    def sources(self) -> list[str]:
        """The columns that `encode` reads."""
        text = self.vocabulary.columns if self.vocabulary and self.vocabulary.terms else ()
        return [*self.names[: self.n_plain], *text]

    def select(self, columns: Array) -> "Schema":
        names = tuple(map(self.names.__getitem__, columns.tolist()))

        def kept(by_name: Mapping[str, Any]) -> dict[str, Any]:
            return {name: by_name[name] for name in names if name in by_name} if by_name else {}

        terms = columns[columns >= self.n_plain] - self.n_plain
        vocabulary = self.vocabulary and self.vocabulary.select(terms)
        return Schema(
            names,
            kept(self.categories),
            kept(self.dtypes),
            vocabulary,
            kept(self.dates),
            kept(self.placeholders),
        )

    def mask(self, names: Iterable[str], source: str) -> Mask:
        wanted = list(names)
        require_columns(wanted, self.names, source)
        return pd.Index(self.names).isin(wanted)

    def encode(self, frame: pd.DataFrame, source: str = "the data", decimal: str | None = None) -> Matrix:
        """Column-major floats, matched by name. Missing is NaN, and a level is its number, or -1 if new.

        With a vocabulary, they are sparse.
        """
        require_distinct(frame.columns, source)
        require_columns(self.sources, frame.columns, source)
        if self.vocabulary is not None:
            plain = replace(self, names=self.names[: self.n_plain], vocabulary=None)
            return side_by_side(plain.encode(frame, source, decimal), self.vocabulary.encode(frame))
        frame = frame[list(self.names)]
        is_plain = np.array([dtype.kind in "biuf" for dtype in frame.dtypes], bool) & ~self.is_categorical
        if is_plain.all():
            values = np.asfortranarray(frame.to_numpy(np.float64, na_value=np.nan))
        else:
            values = np.empty(frame.shape, order="F")
            values[:, is_plain] = frame.loc[:, is_plain].to_numpy(np.float64, na_value=np.nan)
            for column in map(int, np.flatnonzero(~is_plain)):
                values[:, column] = self._encode_column(frame.iloc[:, column], source, decimal)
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

    def _encode_column(self, cells: "pd.Series[Any]", source: str, decimal: str | None) -> Array:
        name = str(cells.name)
        if name in self.categories:
            codes, distinct = pd.factorize(cells)
            return np.append(_level_numbers(distinct, self.categories[name]), np.nan)[codes]
        if cells.dtype.kind in "mM":
            return as_seconds(cells)
        if name in self.dates:
            return DateReading(cells, source).seconds(self.dates[name])
        return NumberReading(cells, decimal).numbers(source, self.placeholders.get(name, ()))


def _levels(cells: "pd.Series[Any]") -> tuple[str, ...]:
    """The levels that occur, in order. Declared ones stay as they are, even "NA"."""
    distinct = pd.factorize(cells)[1].tolist()
    if cells.dtype != "category":
        distinct = [tidy(value) if isinstance(value, str) else value for value in distinct]
        distinct = [value for value in distinct if not (isinstance(value, str) and is_missing(value))]
    return tuple(sorted(set(map(spelling, distinct))))


def _without_point(level: str) -> str:
    """20 for 20.0, as programs write whole numbers in a column with gaps."""
    return re.sub(r"^(-?\d+)\.0$", r"\1", level)


def _level_numbers(values: Iterable[object], levels: tuple[str, ...]) -> Array:
    """Each value's position among the levels: NaN if it is missing, and -1 if it is new."""
    positions = {level: position for position, level in enumerate(levels)}
    texts = np.array(list(map(spelling, values)), object)
    numbers = np.array([positions.get(text, -1) for text in texts], float)
    if (is_unmatched := numbers < 0).any():  # A spreadsheet may have turned the level 01 into 1.
        counts = Counter(map(_value_of, levels))
        by_value = {value: n for n, value in enumerate(map(_value_of, levels)) if counts[value] == 1}
        numbers[is_unmatched] = [
            np.nan
            if is_missing(text)
            else positions.get(text, positions.get(_without_point(text), by_value.get(_value_of(text), -1)))
            for text in map(tidy, texts[is_unmatched])
        ]
    return numbers


def _value_of(text: str) -> Decimal | str:
    """What the spellings of one level share, such as 01 and 1, or true and 1."""
    text = {"true": "1", "false": "0"}.get(text.lower(), text)
    try:
        return Decimal(text) if text[-1:].isdecimal() and "n" not in text.lower() else text
    except InvalidOperation:
        return text


def _as_type(cells: "pd.Series[Any]", dtype: Any) -> "pd.Series[Any]":
    if dtype.kind in "mM":
        ticks = (cells.to_numpy() * MICROSECONDS).round().astype(f"{dtype.kind}8[us]")
        times = pd.Series(ticks, cells.index)
        return (times.dt.tz_localize("UTC") if getattr(dtype, "tz", None) else times).astype(dtype)
    if dtype.kind in "biu" and (cells.round() != cells).any():  # NaN is unequal too.
        return cells
    return cells.astype(dtype) if dtype.kind != "O" or cells.dtype == "category" else cells


def require_distinct(names: Iterable[str], source: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f'{source} has {count} columns named "{name}". Rename or remove all but one.')

"""Give each column of a data frame its role, and make a Dataset of it."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self, get_args

import numpy as np
import pandas as pd

from fsframe.arrays import Array, Mask, Matrix
from fsframe.data.cells import NumberReading, complete, to_floats
from fsframe.data.dataset import Dataset, Task
from fsframe.data.labels import Labels, guess_target
from fsframe.data.schema import Schema
from fsframe.data.sparse import side_by_side
from fsframe.data.target import RegressionTarget, read_numbers, read_target
from fsframe.data.text.tokens import TextParams
from fsframe.data.times import time_ranks
from fsframe.errors import InputError, flag, require_columns, suggestion

NO_GROUPS = "none"


@dataclass(frozen=True)
class Roles:
    """The columns that are not features, and how to read the target."""

    target: str | None = None
    positive: object = None
    weights: str | None = None
    groups: str | None = None
    order_by: str | None = None
    exclude: tuple[str, ...] = ()
    task: str = "auto"
    include: tuple[str, ...] = ()  # Never set aside.
    text: tuple[str, ...] = ()
    merge_by: str | None = None
    categorical: tuple[str, ...] = ()
    labels: Path | None = None  # A file that holds the target.
    # The rest are no options, but follow from them.
    suited_task: Task | None = None  # The only one that the evaluator and the metric allow.
    text_params: TextParams = field(default_factory=TextParams)
    stopped: tuple[str, ...] = ()  # Excluded names that are no columns, and so must be words.
    infers_groups: bool = True  # From a repeated identifier.
    has_exact_labels: bool = False  # They come from Python, so no two spellings are one class.

    def __post_init__(self) -> None:
        if self.task not in (tasks := ("auto", *get_args(Task))):
            raise InputError(f'{flag("task")} cannot be "{self.task}". {suggestion(str(self.task), tasks)}')
        if self.task == "regression" and self.positive is not None:
            raise InputError(
                f"{flag('positive')} names a class, which contradicts {flag('task')} regression. Drop one."
            )
        if self.merge_by is not None and not self.text:
            raise InputError(
                f"{flag('merge_by')} joins the text of several rows, so it needs {flag('text')} too."
            )

    @property
    def special(self) -> list[str]:
        return [name for name in (self.target, self.weights, self.groups, self.order_by) if name is not None]

    @property
    def named(self) -> list[str]:
        return [*self.special, *self.exclude, *self.text, *filter(None, [self.merge_by])]

    @property
    def read_as_text(self) -> list[str]:
        """The columns that keep their spelling, or the group 007 would be 7, and 01.2020 a fraction."""
        return [name for name in (self.groups, self.order_by, self.merge_by, *self.text) if name is not None]

    def among(self, columns: Collection[str]) -> Self:
        """The roles for a table with these columns.

        With text, an excluded name that is no feature column is a stop word. The groups "none" turn grouping
        off, unless a column has that name.
        """
        if self.groups == NO_GROUPS and NO_GROUPS not in columns:
            return replace(self, groups=None, infers_groups=False).among(columns)
        features = set(columns) - {self.target, *self.text}
        words = tuple(name for name in self.exclude if self.text and name not in features)
        return replace(self, exclude=tuple(name for name in self.exclude if name not in words), stopped=words)

    def weighed_rows(self, frame: pd.DataFrame) -> Array:
        """The positions of the rows that a table keeps."""
        return (
            np.arange(len(frame))
            if self.weights is None
            else np.flatnonzero(checked_weights(frame[self.weights]))
        )

    def require_features(self, names: Iterable[str]) -> None:
        for name in names:
            if name in self.named and not self.text:  # A word may be spelled like any column.
                role = "is excluded" if name in self.exclude else "has another role"
                raise InputError(f'column "{name}" {role}, so it cannot be a feature too. Change one option.')

    def find_target(self, columns: list[str], source: str) -> str:
        if len(columns) == 1:
            raise InputError(
                f'{source} has only one column, "{columns[0][:60]}". It needs features and a target, '
                "with commas, tabs, semicolons, bars or spaces between them."
            )
        require_columns([*self.named, *self.categorical], columns, source)
        if self.target is not None and self.named.count(self.target) > 1:
            raise InputError(f'column "{self.target}" is the target, so it cannot have another role too.')
        free = [name for name in columns if name not in self.named]
        if len(free) < (not self.text) + (self.target is None):
            way_out = "Exclude fewer" if self.exclude else "The others all have roles"
            raise InputError(f"{source} has no column left to choose from. {way_out}.")
        return guess_target(free) if self.target is None else self.target


@dataclass(frozen=True)
class Table:
    """A Dataset, and how it was made."""

    data: Dataset
    source: str
    target: str
    labels: Labels | RegressionTarget
    roles: Roles
    role_cells: pd.DataFrame  # The columns with special roles, as they were read.
    notes: tuple[str, ...]
    test: Dataset | None = None
    given: tuple[str, ...] = ()  # The columns of X, with any that were excluded.
    constants: tuple[str, ...] = ()  # These two were set aside.
    identifiers: tuple[str, ...] = ()
    documents: pd.DataFrame | None = None  # With text, each row's name, and its size in characters.
    test_documents: pd.DataFrame | None = None
    grouped_by: str | None = None  # A repeated identifier that groups the rows, although no option named it.
    leaks: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()  # What casts doubt on a score.
    is_ragged: bool = False  # From LIBSVM, where a file ends at the last column that it happens to use.

    @classmethod
    def from_frame(
        cls, frame: pd.DataFrame, target: str, roles: Roles, source: str, decimal: str | None = None
    ) -> Self:
        features = frame.drop(columns=[target, *roles.named], errors="ignore")
        schema = Schema.infer(features, source, decimal, roles.categorical)
        if not roles.has_exact_labels:  # A pipeline gets a file's text as pandas' categories.
            schema = replace(schema, dtypes={**schema.dtypes, **dict.fromkeys(schema.categories, "category")})
        return cls.from_values(
            schema.encode(frame, source, decimal), schema, frame, target, roles, source, decimal
        )

    @classmethod
    def from_values(
        cls,
        values: Matrix,
        schema: Schema,
        frame: pd.DataFrame,
        target: str,
        roles: Roles,
        source: str,
        decimal: str | None = None,
    ) -> Self:
        """From features that are numbers already. `frame` holds the columns with roles."""
        task = "classification" if target in roles.categorical else roles.task
        try:
            labels, cells = read_target(
                frame[target],
                roles.positive,
                task,
                roles.suited_task,
                decimal,
                source,
                roles.has_exact_labels,
            )
        except InputError as error:
            if roles.target is not None or flag("target") in str(error):
                raise
            raise InputError(
                f'{error} If "{target}" is not the target, name that with {flag("target")}.'
            ) from None
        data = _with_roles(
            Dataset(values, schema, labels.encode(cells, source), labels.classes), frame, roles
        )
        return cls(
            data,
            source,
            target,
            labels,
            roles,
            frame[list({target, *roles.special, *filter(None, [roles.merge_by])})].copy(),
            labels.notes,
        )

    def widened(self, values: Matrix, schema: Schema) -> Self:
        """The table with these sparse columns after its own."""
        own = self.data.schema
        joined = replace(own, names=own.names + schema.names, vocabulary=schema.vocabulary)
        data = replace(self.data, values=side_by_side(self.data.values, values), schema=joined)
        return replace(self, data=data, given=())

    def warned(self, warnings: Iterable[str]) -> Self:
        return replace(self, warnings=(*self.warnings, *warnings))

    @property
    def n_features(self) -> int:
        """The number of features to report. It includes constant ones, which change no model."""
        return self.data.n_features + len(self.constants)

    @property
    def file_widths(self) -> tuple[int, ...]:
        """The numbers of columns that a new file without a header may have: with the target, or without."""
        whole = self.data.schema.n_plain + len({self.target, *self.roles.named})
        return (whole, whole - 1) if self.target == f"column_{whole}" else (whole,)

    def mask(self, names: Collection[str]) -> Mask:
        if self.target in names and self.target not in self.data.schema.names:
            raise InputError(f'column "{self.target}" is the target, so it cannot be a feature too.')
        return self.data.schema.mask(names, self.source)

    def align(self, values: Matrix, frame: pd.DataFrame, source: str, decimal: str | None = None) -> Dataset:
        """Other rows with this table's columns, given its classes. `frame` holds the columns with roles."""
        require_columns([self.target, *self.roles.special], frame.columns, source)
        cells = frame[self.target] if self.data.classes else read_numbers(frame[self.target], decimal, source)
        data = Dataset(values, self.data.schema, self.labels.encode(cells, source), self.data.classes)
        return _with_roles(data, frame, self.roles)


def _with_roles(data: Dataset, frame: pd.DataFrame, roles: Roles) -> Dataset:
    data = replace(
        data,
        weights=None if roles.weights is None else checked_weights(frame[roles.weights]),
        groups=None if roles.groups is None else pd.factorize(complete(frame[roles.groups]))[0],
        order=None if roles.order_by is None else time_ranks(complete(frame[roles.order_by])),
    )
    return without_weightless_rows(data)


def checked_weights(cells: "pd.Series[Any]") -> Array:
    weights = to_floats(complete(cells))
    if np.isnan(weights).any() and (reading := NumberReading(cells, None)).share_of_numbers == 1:
        weights = reading.numbers("the data")
    bad = cells[~(np.isfinite(weights) & (weights >= 0))]
    if len(bad):
        raise InputError(
            f'weights must be finite numbers of 0 or more, but column "{cells.name}" has '
            f'"{bad.iloc[0]}" in row {bad.index[0]}.'
        )
    return weights


def without_weightless_rows(data: Dataset) -> Dataset:
    # Dropped here, they cannot fill a fold or pass for members of a class.
    weighted = np.flatnonzero(data.row_weights)
    if len(weighted) == data.n_rows:
        return data
    if len(np.unique(data.labels[weighted])) < 2:
        kinds = "classes" if data.classes else "values of the target"
        raise InputError(f"fewer than two {kinds} have rows with a weight above zero. Check the weights.")
    return data.take(weighted)

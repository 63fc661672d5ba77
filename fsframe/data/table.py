"""Give each column of a data frame its role, and make a Dataset of it."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from fsframe.arrays import Array, Mask
from fsframe.data.dataset import Dataset
from fsframe.data.labels import Labels, guess_target
from fsframe.data.schema import Schema, require_columns
from fsframe.data.times import time_ranks
from fsframe.errors import InputError


@dataclass(frozen=True)
class Roles:
    """The columns that are not features, and the positive class."""

    target: str | None = None
    positive: object = None
    weights: str | None = None
    groups: str | None = None
    order_by: str | None = None
    exclude: tuple[str, ...] = ()

    @property
    def special(self) -> list[str]:
        return [name for name in (self.target, self.weights, self.groups, self.order_by) if name is not None]

    @property
    def named(self) -> list[str]:
        return [*self.special, *self.exclude]

    @property
    def read_as_text(self) -> list[str]:
        """As numbers, the group 007 would be 7 and the month 01.2020 would be a fraction."""
        return [name for name in (self.groups, self.order_by) if name is not None]

    def require_features(self, names: Iterable[str]) -> None:
        for name in names:
            if name in self.named:
                role = "is excluded" if name in self.exclude else "has another role"
                raise InputError(f'column "{name}" {role}, so it cannot be a feature too. Change one option.')

    def find_target(self, columns: list[str], source: str) -> str:
        require_columns(self.named, columns, source)
        if self.target is not None and self.named.count(self.target) > 1:
            raise InputError(f'column "{self.target}" is the target, so it cannot have another role too.')
        free = [name for name in columns if name not in self.named]
        if len(free) < 1 + (self.target is None):
            raise InputError(f"{source} has no column left to choose from. Exclude fewer.")
        return guess_target(free) if self.target is None else self.target


@dataclass(frozen=True)
class Table:
    """A Dataset, and how it was made."""

    data: Dataset
    source: str
    target: str
    labels: Labels
    roles: Roles
    role_cells: pd.DataFrame  # The columns with special roles, as they were read.
    notes: tuple[str, ...]
    test: Dataset | None = None

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, target: str, roles: Roles, source: str) -> Self:
        schema = Schema.infer(frame.drop(columns=[target, *roles.named], errors="ignore"))
        labels = Labels.infer(frame[target], roles.positive, source)
        data = _encode(frame, schema, target, labels, roles, source)
        return cls(data, source, target, labels, roles, frame[list(set(roles.special))].copy(), labels.notes)

    def mask(self, names: Collection[str]) -> Mask:
        if self.target in names:
            raise InputError(f'column "{self.target}" is the target, so it cannot be a feature too.')
        return self.data.schema.mask(names, self.source)

    def align(self, frame: pd.DataFrame, source: str) -> Dataset:
        """Other rows, with this table's columns, categories and classes."""
        require_columns([self.target, *self.roles.special], frame.columns, source)
        return _encode(frame, self.data.schema, self.target, self.labels, self.roles, source)


def _encode(
    frame: pd.DataFrame, schema: Schema, target: str, labels: Labels, roles: Roles, source: str
) -> Dataset:
    data = Dataset(
        schema.encode(frame, source),
        schema,
        labels.encode(frame[target], source),
        labels.classes,
        weights=None if roles.weights is None else _weights(frame[roles.weights]),
        groups=None if roles.groups is None else pd.factorize(_complete(frame[roles.groups]))[0],
        order=None if roles.order_by is None else time_ranks(_complete(frame[roles.order_by])),
    )
    return _without_weightless_rows(data)


def _complete(cells: "pd.Series[Any]") -> "pd.Series[Any]":
    if cells.isna().any():
        raise InputError(f'column "{cells.name}" is empty in row {cells.isna().idxmax()}. Fill it in.')
    return cells


def _weights(cells: "pd.Series[Any]") -> Array:
    weights = pd.to_numeric(_complete(cells), errors="coerce").to_numpy(np.float64)
    bad = cells[~(np.isfinite(weights) & (weights >= 0))]
    if len(bad):
        raise InputError(
            f'weights must be finite numbers of 0 or more, but column "{cells.name}" has '
            f'"{bad.iloc[0]}" in row {bad.index[0]}.'
        )
    return weights


def _without_weightless_rows(data: Dataset) -> Dataset:
    # Dropped here, they cannot fill a fold or pass for members of a class.
    weighted = np.flatnonzero(data.row_weights)
    if len(weighted) == data.n_rows:
        return data
    if len(np.unique(data.labels[weighted])) < 2:
        raise InputError("fewer than two classes have rows with a weight above 0. Check the weights.")
    return data.take(weighted)

"""Labelled rows, as numbers."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fsframe.arrays import Array
from fsframe.data.schema import Schema


@dataclass(frozen=True, eq=False)
class Dataset:
    values: Array  # Column-major floats, as `Schema.encode` gives them.
    schema: Schema
    labels: Array  # Positions in `classes`.
    classes: tuple[str, ...]  # Of two, the second is the positive one.
    weights: Array | None = None
    groups: Array | None = None  # Rows with the same number stay on one side of any split.
    order: Array | None = None  # Each row's rank in time; splits then run forward.

    @property
    def n_rows(self) -> int:
        return self.values.shape[0]

    @property
    def n_features(self) -> int:
        return self.values.shape[1]

    @cached_property
    def row_weights(self) -> Array:
        return np.ones(self.n_rows) if self.weights is None else self.weights

    @property
    def class_counts(self) -> Array:
        return np.bincount(self.labels, minlength=len(self.classes))

    def take(self, rows: Array) -> "Dataset":
        weights, groups, order = (
            None if column is None else column[rows] for column in (self.weights, self.groups, self.order)
        )
        values = self.values.T.take(rows, axis=1).T
        return Dataset(values, self.schema, self.labels[rows], self.classes, weights, groups, order)

    def select(self, columns: Array) -> "Dataset":
        """The same rows with some of the columns, given as rising numbers."""
        if len(columns) == self.n_features:
            return self
        return replace(self, values=self.values.T[columns].T, schema=self.schema.select(columns))

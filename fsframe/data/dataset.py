"""Labelled rows, as numbers."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fsframe.arrays import Array
from fsframe.data.schema import Schema

QUANTILES = np.linspace(0, 1, 9)[1:-1]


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

    def levels(self, column: int, rows: Array) -> Array:
        """Small whole numbers for these rows' values: one for each category, or for each eighth."""
        values = self.values[:, column][rows]
        known = np.sort(values[~np.isnan(values)])
        if self.schema.is_categorical[column] or not len(known):
            return np.unique(values, return_inverse=True)[1]
        below = ((len(known) - 1) * QUANTILES).astype(int)  # Ten times as fast as np.quantile.
        cuts = np.append(known[below] / 2 + known[np.minimum(below + 1, len(known) - 1)] / 2, np.inf)
        # Counted from both sides, a common value gets a level to itself. NaN sorts last.
        return np.searchsorted(cuts, values, "left") + np.searchsorted(cuts, values, "right")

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

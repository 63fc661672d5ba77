"""Labelled rows, as numbers."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from fsframe.arrays import Array, Matrix
from fsframe.data.schema import Schema
from fsframe.data.slicing import column_blocks

Task = Literal["classification", "regression"]

MAJORITY_ROWS, MAJORITY_RATIO = 3000, 6  # At 6 : 1, a mean's standard error is 8% above that with no limit.
QUANTILES = np.linspace(0, 1, 9)[1:-1]


@dataclass(frozen=True, eq=False)
class Dataset:
    values: Matrix  # Column-major floats, as `Schema.encode` gives them, or a sparse CSC array.
    schema: Schema
    labels: Array  # Positions in `classes`, or the values of a regression target.
    classes: tuple[str, ...]  # Of two, the second is the positive one. Empty for regression.
    weights: Array | None = None
    groups: Array | None = None  # Rows with the same number stay on one side of any split.
    order: Array | None = None  # Each row's rank in time; splits then run forward.
    unsampled: "Dataset | None" = None  # The training rows as they were before a sampler.
    is_condensed: bool = False  # Whether the sample stands for them all, and so keeps their class weights.
    copies: Array | None = None  # Rows with the same number are copies of one record.

    @property
    def n_rows(self) -> int:
        return self.values.shape[0]

    @property
    def n_features(self) -> int:
        return self.values.shape[1]

    @property
    def task(self) -> Task:
        return "classification" if self.classes else "regression"

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.values, np.ndarray)

    @cached_property
    def row_weights(self) -> Array:
        return np.ones(self.n_rows) if self.weights is None else self.weights

    @property
    def units(self) -> Array | None:
        """Rows with the same number are not independent. Where there are groups, each holds its copies."""
        return self.copies if self.groups is None else self.groups

    @cached_property
    def strata(self) -> Array:
        """Each row's class, or which eighth of the regression target it lies in."""
        return (
            self.labels
            if self.classes
            else np.unique(_eighths(self.labels[np.newaxis])[0], return_inverse=True)[1]
        )

    @property
    def class_counts(self) -> Array:
        return np.bincount(self.labels, minlength=len(self.classes)) if self.classes else np.zeros(0, int)

    @property
    def minority_rows(self) -> int:
        """The rows of the second largest class, which bound what can be learned. For regression, half."""
        return int(np.sort(self.class_counts)[-2]) if self.classes else self.n_rows // 2

    @property
    def class_values(self) -> Array:
        return as_class_values(self.classes)

    def levels(self, columns: Array, rows: Array) -> Iterator[tuple[Array, Array]]:
        """As `column_blocks`, but small whole numbers: one for each category, or for each eighth."""
        for some, values in column_blocks(self.values, rows, columns):
            levels = _eighths(values)
            if self.is_sparse:
                is_rare = np.count_nonzero(values, axis=1) < len(rows) * QUANTILES[0]
                levels[is_rare] = values[is_rare] != 0
            for place in np.flatnonzero(self.schema.is_categorical[some]):
                levels[place] = np.unique(values[place], return_inverse=True)[1]
            yield some, levels

    def sample(self, rows: Array, most: int, class_rows: int, rng: np.random.Generator) -> Array:
        """About `most` of these rows, and besides up to `class_rows` of each rare class."""
        if len(rows) <= most:
            return rows
        strata = self.strata[rows]
        shares = np.maximum(most / len(rows), min(class_rows, most / 20) / np.bincount(strata).clip(1))
        return rows[rng.random(len(rows)) < shares[strata]]

    def thin_majority(self, rows: Array, rng: np.random.Generator) -> Array:
        """These rows, without those of the largest class that add little beside a far rarer one."""
        if not self.classes:
            return rows
        counts = np.bincount(self.labels[rows], minlength=2)
        enough = max(MAJORITY_ROWS, MAJORITY_RATIO * (counts.sum() - counts.max()))
        if counts.max() <= enough:
            return rows
        return rows[(self.labels[rows] != counts.argmax()) | (rng.random(len(rows)) < enough / counts.max())]

    def take(self, rows: Array) -> "Dataset":
        weights, groups, order, copies = (
            None if column is None else column[rows]
            for column in (self.weights, self.groups, self.order, self.copies)
        )
        values = self.values[rows] if self.is_sparse else self.values.T.take(rows, axis=1).T
        return Dataset(
            values, self.schema, self.labels[rows], self.classes, weights, groups, order, copies=copies
        )

    def select(self, columns: Array) -> "Dataset":
        """The same rows with some of the columns, given as rising numbers."""
        if len(columns) == self.n_features:
            return self
        values, unsampled = self.values.T[columns].T, self.unsampled and self.unsampled.select(columns)
        return replace(self, values=values, schema=self.schema.select(columns), unsampled=unsampled)

    def column(self, column: int) -> Array:
        if not self.is_sparse:
            return self.values[:, column]
        stored, values = slice(*self.values.indptr[column : column + 2]), np.zeros(self.n_rows)
        values[self.values.indices[stored]] = self.values.data[stored]
        return values


def as_class_values(names: tuple[str, ...]) -> Array:
    """The classes as a program spells them: flags, whole numbers or text. One against the rest is 1 and 0."""
    if is_one_against_rest(names):
        return np.arange(2)
    if set(names) == {"False", "True"}:
        return np.array(names) == "True"
    is_whole = all(name.removeprefix("-").isdecimal() and str(int(name)) == name for name in names)
    return np.array(list(map(int, names)) if is_whole else names)


def is_one_against_rest(names: tuple[str, ...]) -> bool:
    return len(names) == 2 and names[0] == f"not {names[1]}"


def _eighths(values: Array) -> Array:
    """Within each row of `values`."""
    ordered, is_missing = np.sort(values, axis=1), np.isnan(values)  # NaN sorts last.
    last = np.maximum((~is_missing).sum(axis=1, keepdims=True) - 1, 0)
    below = (last * QUANTILES).astype(int)
    cuts = sum(np.take_along_axis(ordered, each, 1) / 2 for each in (below, np.minimum(below + 1, last)))
    levels = is_missing * np.uint8(2 * len(QUANTILES) + 2)
    for cut in np.transpose(cuts)[..., np.newaxis]:  # Counted from both sides, a common value gets its own.
        levels += values > cut
        levels += values >= cut
    return levels.astype(np.intp)

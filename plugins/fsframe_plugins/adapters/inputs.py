"""A subset's values in the form that another library's object expects."""

from typing import NamedTuple, Self

import numpy as np

from fsframe import Array, Dataset, Matrix, Schema, as_columns
from fsframe_plugins._shared.preprocessing import MOST_LEVELS, dimensions, filled, one_hot

LEVEL_CELLS = 20_000_000  # For one categorical column. Beyond that, its rarest levels count as none.
DECADE_SECONDS = 3652.5 * 86_400


def in_decades(seconds: Array) -> Array:
    """Dates in decades since 2020. As seconds, they would swamp every other column of a linear model."""
    return seconds / DECADE_SECONDS - 5


class NumericInputs(NamedTuple):
    """A bare model's inputs: a 0/1 column for each level, and the training mean for a missing number."""

    columns: Array
    levels: Array
    fills: Array | None
    dates: Array | None = None  # Flags those dimensions.

    @classmethod
    def learn(cls, data: Dataset, allows_nan: bool, keeps_codes: bool = False) -> Self:
        if keeps_codes:
            unfilled = cls(np.arange(data.n_features), np.full(data.n_features, np.nan), None)
        else:
            unfilled = cls(*dimensions(data, max(MOST_LEVELS, LEVEL_CELLS // data.n_rows)), None)
        if data.schema.dates:
            is_date = np.isin(np.array(data.schema.names)[unfilled.columns], list(data.schema.dates))
            unfilled = unfilled._replace(dates=is_date)
        if allows_nan:
            return unfilled
        spread = unfilled(data.values)
        means = spread.mean(axis=0)
        for dimension in np.flatnonzero(np.isnan(means)):
            cells = spread[:, [dimension]].toarray() if data.is_sparse else spread[:, dimension]
            known = cells[~np.isnan(cells)]
            means[dimension] = known.mean() if len(known) else 0
        means[data.schema.is_categorical[unfilled.columns]] = -1  # Only a code can be missing.
        return unfilled._replace(fills=means)

    def __call__(self, values: Matrix) -> Matrix:
        spread = one_hot(values, self.columns, self.levels)
        if self.dates is not None and isinstance(spread, np.ndarray):
            spread[:, self.dates] = in_decades(spread[:, self.dates])
        elif self.dates is not None:
            cells = self.dates.repeat(np.diff(spread.indptr))
            spread.data[cells] = in_decades(spread.data[cells])
        if not isinstance(spread, np.ndarray):
            return (spread if self.fills is None else filled(spread, self.fills)).tocsr()
        if self.fills is not None and (is_missing := np.isnan(spread)).any():
            spread[is_missing] = self.fills[is_missing.nonzero()[1]]
        return spread

    def decode(self, spread: Matrix) -> Matrix:
        """Made-up rows as values again. A categorical cell gets the level with the largest share."""
        if not isinstance(spread, np.ndarray):
            if np.isnan(self.levels).all():
                return as_columns(spread, "the sample", allows_missing=True)
            spread = spread.toarray()
        values = np.asfortranarray(spread[:, np.unique(self.columns, return_index=True)[1]], float)
        for column in np.unique(self.columns[~np.isnan(self.levels)]):
            shares, levels = spread[:, self.columns == column], self.levels[self.columns == column]
            values[:, column] = np.where(shares.any(axis=1), levels[shares.argmax(axis=1)], np.nan)
        return values


class PipelineInputs(NamedTuple):
    """A pipeline's inputs, which it prepares itself: a data frame, unless the columns have no names."""

    schema: Schema

    def __call__(self, values: Matrix) -> Matrix:
        if not isinstance(values, np.ndarray):
            return values.tocsr()
        if not self.schema.categories and all(map(str.isdecimal, self.schema.names)):
            return values.copy(order="K")
        frame = self.schema.decode(values)
        # Dates that came as text become numbers. Typed ones stay times.
        spelled = [name for name in self.schema.dates if name not in self.schema.dtypes]
        if not spelled:
            return frame
        return frame.assign(**{name: in_decades(frame[name].to_numpy()) for name in spelled})

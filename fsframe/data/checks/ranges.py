"""Tell when new rows are unlike the training rows, as when a column comes in cents and was in dollars."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from fsframe.arrays import Array, Matrix
from fsframe.data.schema import Schema
from fsframe.errors import plural

# For each numeric column: its least value, its 1st and 99th percentiles, and its greatest.
Ranges: TypeAlias = Mapping[str, Sequence[float]]

SAMPLE_ROWS = 100_000
FAR_SHARE = 0.05  # Of the new rows. Under 1% of the training rows are that far out on either side.
FAR_ROWS = 5
WILD_SPANS = 20  # A single value counts when it is this many times the whole range away.
NEW_SHARE = 0.05


def learn_ranges(schema: Schema, values: Matrix) -> Ranges:
    """Dates have none, since new rows are later."""
    ranges = {}
    for name, column in _plain_columns(schema, values).items():
        known = column[~np.isnan(column)]
        if len(known) and name not in schema.categories and name not in schema.dates:
            usual = np.quantile(known[:: 1 + len(known) // SAMPLE_ROWS], [0.01, 0.99])
            ranges[name] = [float(known.min()), *usual.tolist(), float(known.max())]
    return ranges


def range_warnings(schema: Schema, ranges: Ranges, values: Matrix) -> list[str]:
    warnings = []
    for name, column in _plain_columns(schema, values).items():
        if name in ranges and len(far := _far_values(column, *ranges[name])):
            warnings.append(
                f'Column "{name}" is far outside its training range in {plural(len(far), "row")}: about '
                f"{np.median(far):,.6g}, where it was {ranges[name][1]:,.4g} to {ranges[name][2]:,.4g}. "
                "Check its unit."
            )
    return warnings


def category_warnings(schema: Schema, values: Matrix) -> list[str]:
    """Of a column that was recoded or lost on the way."""
    warnings = []
    for name, column in _plain_columns(schema, values).items():
        if np.isnan(column).all():
            warnings.append(f'Column "{name}" is empty.')
        elif name in schema.categories and (n_new := int((column < 0).sum())) > NEW_SHARE * len(column):
            warnings.append(f'Column "{name}" has a new category in {plural(n_new, "row")}.')
    return warnings


def _plain_columns(schema: Schema, values: Matrix) -> dict[str, Array]:
    """Without terms, or the columns of a sparse matrix, which are mostly zeros."""
    if not isinstance(values, np.ndarray):
        values = values[:, : schema.n_plain if schema.vocabulary else 0].toarray()
    return dict(zip(schema.names, values.T, strict=False))


def _far_values(column: Array, least: float, low: float, high: float, greatest: float) -> Array:
    span = high - low or greatest - least
    floor = max(low - span, low / 2) if low > 0 else low - span  # A smaller unit only shrinks it towards 0.
    far = column[(column < floor) | (column > high + span)]
    n_new = np.count_nonzero((far < least) | (far > greatest))
    if len(far) >= max(FAR_ROWS, FAR_SHARE * len(column)) or n_new > len(column) / 2:
        return far
    reach = WILD_SPANS * (greatest - least or np.inf)
    return column[(column < least - reach) | (column > greatest + reach)]

"""A booster's inputs: nameless numbers, in which each level of a category is a code from 0."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from fsframe import Array
from fsframe_plugins.adapters.inputs import in_decades


class CategoryCodes(NamedTuple):
    levels: dict[int, list[Any]]  # By the position of each categorical column. Any other level is missing.
    as_integers: bool

    @classmethod
    def learn(cls, rows: Any, declared: list[int], most_levels: int | None, as_integers: bool) -> Self:
        """Categorical are the `declared` columns, and those of text or of the category type."""
        if hasattr(rows, "toarray"):
            return cls({}, False)
        rows, levels = _typed(rows), {}
        types = rows.dtypes if isinstance(rows, pd.DataFrame) else ()
        for column in sorted({*declared, *(n for n, dtype in enumerate(types) if dtype.kind in "OSU")}):
            counts = pd.Series(_cells(rows, column)).value_counts()
            common = counts.index[counts > 0][:most_levels].tolist()
            levels[column] = sorted(common, key=lambda level: (isinstance(level, str), level))
        return cls(levels, as_integers)

    def __call__(self, rows: Any) -> Any:
        if hasattr(rows, "toarray"):
            from scipy.sparse import csr_matrix

            return csr_matrix(rows)  # CatBoost takes no sparse arrays.
        rows = _typed(rows)
        if isinstance(rows, np.ndarray):
            numbers = rows.astype(float) if self.levels else rows
        else:
            numbers = np.empty(rows.shape, order="F")
            plain = [n for n, dtype in enumerate(rows.dtypes) if dtype.kind in "biuf"]
            numbers[:, plain] = rows.iloc[:, plain].to_numpy(float, na_value=np.nan)
            for column in set(range(rows.shape[1])).difference(plain, self.levels):
                numbers[:, column] = _as_numbers(rows.iloc[:, column])
        codes = {n: pd.Index(each).get_indexer(_cells(rows, n)) for n, each in self.levels.items()}
        if self.as_integers and codes:
            return pd.DataFrame({n: codes.get(n, cells) for n, cells in enumerate(numbers.T)}, copy=False)
        for column, cells in codes.items():
            numbers[:, column] = np.where(cells < 0, np.nan, cells)
        return numbers


def _typed(rows: Any) -> "Array | pd.DataFrame":
    """A transformer's output as an array of numbers, or as a frame with a type for each column."""
    if not isinstance(rows, pd.DataFrame):
        rows = np.asarray(rows)
        if rows.dtype.kind in "biuf":
            return rows
    return pd.DataFrame(rows).infer_objects()


def _cells(rows: Any, column: int) -> Any:
    return rows[:, column] if isinstance(rows, np.ndarray) else rows.iloc[:, column]


def _as_numbers(cells: "pd.Series[Any]") -> Array:
    if cells.dtype.kind == "M":
        cells = pd.to_datetime(cells, utc=True) - pd.Timestamp(0, tz="UTC")
    if cells.dtype.kind == "m":
        return in_decades(cells.dt.total_seconds().to_numpy())
    return pd.to_numeric(cells).to_numpy(float, na_value=np.nan)

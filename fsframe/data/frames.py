"""Arrays and other libraries' data frames as pandas frames."""

from typing import Any

import numpy as np
import pandas as pd

from fsframe.errors import InputError


def has_names(rows: Any) -> bool:
    return hasattr(rows, "columns")


def with_text_names(rows: Any) -> Any:
    """scikit-learn takes only text for names. A frame with pandas' default numbers stays as it is."""
    is_named = isinstance(rows, pd.DataFrame) and not rows.columns.equals(pd.RangeIndex(rows.shape[1]))
    return rows.rename(columns=str) if is_named and rows.columns.inferred_type != "string" else rows


def as_frame(rows: Any) -> pd.DataFrame:
    """An array or any library's frame as a pandas frame, with text for names and rows numbered from 0."""
    if has_names(rows) and not isinstance(rows, pd.DataFrame):
        rows = pd.DataFrame({name: as_series(rows[name]) for name in rows.columns})
    elif not has_names(rows) and np.ndim(rows) != 2:
        raise InputError(f"X must have rows and columns, but its shape is {np.shape(rows)}.")
    return pd.DataFrame(rows, copy=False).rename(columns=str).reset_index(drop=True)


def as_series(cells: Any) -> "pd.Series[Any]":
    """A polars series as a pandas one. Its own `to_pandas` would need pyarrow."""
    return pd.Series(cells.to_numpy(), dtype=kept_dtype(cells))


def kept_dtype(cells: Any) -> str | None:
    """The one type of a pandas or polars series that its values alone do not tell."""
    is_category = str(getattr(cells, "dtype", "")).startswith(("category", "Categorical", "Enum"))
    return "category" if is_category else None

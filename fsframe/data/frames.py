"""Arrays and other libraries' data frames as pandas frames."""

from typing import Any

import numpy as np
import pandas as pd

from fsframe.errors import InputError


def has_names(rows: Any) -> bool:
    return hasattr(rows, "columns")


def as_frame(rows: Any) -> pd.DataFrame:
    """With text for names, and rows numbered from 0."""
    if has_names(rows) and not isinstance(rows, pd.DataFrame):
        rows = pd.DataFrame({name: as_series(rows[name]) for name in rows.columns})
    elif not has_names(rows) and np.ndim(rows) != 2:
        raise InputError(f"X must have rows and columns, but its shape is {np.shape(rows)}.")
    return pd.DataFrame(rows, copy=False).rename(columns=str).reset_index(drop=True)


def as_series(cells: Any) -> "pd.Series[Any]":
    """From a polars series. Its own `to_pandas` would need pyarrow."""
    is_category = str(cells.dtype).startswith(("Categorical", "Enum"))
    return pd.Series(cells.to_numpy(), dtype="category" if is_category else None)

"""Tables that declare their columns' names and types, such as Parquet files."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from fsframe.data.io.compression import unreadable
from fsframe.data.io.csv_file import INDEX_NAME
from fsframe.data.schema import require_distinct, spelling
from fsframe.errors import InputError, flag

MOST_PARQUET_CELLS = 2_000_000_000


@dataclass(frozen=True)
class TypedFile:
    """It stands in for a DelimitedFile."""

    name: str
    frame: pd.DataFrame  # Its rows count from 1.
    notes: list[str] = field(default_factory=list)

    has_header: ClassVar = True
    decimal: ClassVar = "."

    @classmethod
    def of(cls, path: Path, frame: pd.DataFrame) -> Self:
        if frame.empty:
            raise InputError(f"{path.name} has no rows.")
        return cls(path.name, frame.set_axis(range(1, len(frame) + 1)))

    @property
    def columns(self) -> list[str]:
        return [name for name in self.frame.columns if not INDEX_NAME.fullmatch(name)]

    def read(self, text: Collection[str], skip: Collection[str], keeps_empty: bool = False) -> pd.DataFrame:
        frame = self.frame[[name for name in self.columns if name not in skip]]
        for name in frame.columns[frame.dtypes == np.dtype(object)]:
            if frame[name].map(pd.api.types.is_list_like).any():
                raise InputError(
                    f'column "{name}" of {self.name} holds lists. Flatten it, or {flag("exclude")} it.'
                )
        return frame

    def read_verbatim(self, columns: list[str], rows: "pd.Index[int]") -> pd.DataFrame:
        return self.frame.loc[rows, columns].astype(object).map(spelling, na_action="ignore").fillna("")


def read_parquet(path: Path) -> TypedFile:
    try:
        from pyarrow import ArrowException, parquet
    except ModuleNotFoundError as error:
        raise InputError("Parquet needs pyarrow. Install it with: pip install 'fsframe[parquet]'") from error
    try:
        with parquet.ParquetFile(path) as file:
            require_few(path, file.metadata.num_rows, file.metadata.num_columns, MOST_PARQUET_CELLS)
            require_distinct(file.schema_arrow.names, path.name)
            frame = file.read().to_pandas()
    except (ArrowException, OSError) as error:
        raise unreadable(path, error) from error
    is_named = any(name is not None and name not in frame for name in frame.index.names)
    return TypedFile.of(path, frame.reset_index(drop=not is_named).rename(columns=str))


def require_few(path: Path, n_rows: int, n_columns: int, most: int) -> None:
    if n_rows * n_columns > most:
        raise InputError(
            f"{path.name} has {n_rows:,} rows of {n_columns:,} columns, past the limit of {most:,} cells."
        )

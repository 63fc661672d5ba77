"""Read the files of Stata and SAS. Neither packs enough to need a limit on its cells."""

import warnings
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from fsframe.data.cells import FEW_NUMBERS
from fsframe.data.io.compression import unreadable
from fsframe.data.io.table_file import TableFile

XPORT_ZERO = 16.0**-65  # What pandas makes of a transport file's zero.


def read_stata(path: Path) -> TableFile:
    frame = _read(path, lambda: pd.read_stata(path, compression=None))
    for name in frame.select_dtypes("category"):
        # A measurement may have labels for just a few codes, such as 99 for "refused".
        if sum(not isinstance(level, str) for level in frame[name].cat.categories) > FEW_NUMBERS:
            frame[name] = pd.to_numeric(frame[name].astype(object), errors="coerce")
    return TableFile.of(path.name, frame)


def read_sas(path: Path, encoding: str | None, is_transport: bool) -> TableFile:
    if is_transport:
        frame = _read(
            path, lambda: pd.read_sas(path, format="xport", encoding=encoding or "utf-8", compression=None)
        )
        return TableFile.of(path.name, frame.replace(XPORT_ZERO, 0.0))
    frame = _read(
        path, lambda: pd.read_sas(path, format="sas7bdat", encoding=encoding or "infer", compression=None)
    )
    return TableFile.of(path.name, frame)


def _read(path: Path, reader: Callable[[], pd.DataFrame]) -> pd.DataFrame:
    try:
        with warnings.catch_warnings(action="ignore"):
            return reader()
    except Exception as error:  # pandas does not check these files, so damage can raise anything.
        raise unreadable(path, error) from error

"""Read the files of Stata and SAS. Neither packs enough to need a limit on its cells."""

import re
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fsframe.data.cells import FEW_NUMBERS
from fsframe.data.io.compression import unreadable
from fsframe.data.io.table_file import TableFile
from fsframe.errors import InputError

XPORT_ZERO = 16.0**-65  # What pandas makes of a transport file's zero.
SECONDS_FORMATS = re.compile(rb"DATETIME|DATEAMPM|(E|B|IS)8601D[TZ]")
DAYS_FORMATS = re.compile(rb"DATE|(YYMMDD|MMDDYY|DDMMYY)[BCDNPS]?|(E|B|IS)8601DA|MONYY|(WORD|WEEK)DAT[EX]")
SAS_EPOCH = np.datetime64("1960-01-01", "us")


def read_stata(path: Path) -> TableFile:
    frame = _read(path, lambda: pd.read_stata(path, compression=None))
    for name in frame.select_dtypes("category"):
        # A measurement may have labels for just a few codes, such as 99 for "refused".
        if sum(not isinstance(level, str) for level in frame[name].cat.categories) > FEW_NUMBERS:
            frame[name] = pd.to_numeric(frame[name].astype(object), errors="coerce")
    return TableFile.of(path.name, frame)


def read_sas(path: Path, encoding: str | None, is_transport: bool) -> TableFile:
    if is_transport:
        return TableFile.of(path.name, _read(path, lambda: _read_transport(path, encoding or "utf-8")))
    frame = _read(
        path, lambda: pd.read_sas(path, format="sas7bdat", encoding=encoding or "infer", compression=None)
    )
    return TableFile.of(path.name, frame)


def _read_transport(path: Path, encoding: str) -> pd.DataFrame:
    """An .xpt file, whose dates pandas leaves as days or seconds since 1960."""
    with path.open("rb") as file:
        if b"LIBV8" in file.read(80):
            raise InputError(
                f"{path.name} is a transport file of version 8. Save it as version 5, or as CSV."
            )
    reader: Any = pd.read_sas(path, format="xport", encoding=encoding, compression=None, iterator=True)
    with reader:
        frame: pd.DataFrame = reader.read().replace(XPORT_ZERO, 0.0)
    for name, field in zip(frame.columns, reader.fields, strict=True):
        form = field["nform"].upper().rstrip(b"0123456789.")
        unit = 1 if SECONDS_FORMATS.fullmatch(form) else 86_400 if DAYS_FORMATS.fullmatch(form) else None
        if unit and field["ntype"] == "numeric":
            frame[name] = SAS_EPOCH + (frame[name].to_numpy() * unit * 1e6).round().astype("m8[us]")
    return frame


def _read(path: Path, reader: Callable[[], pd.DataFrame]) -> pd.DataFrame:
    try:
        with warnings.catch_warnings(action="ignore"):
            return reader()
    except InputError:
        raise
    except Exception as error:  # pandas does not check these files, so damage can raise anything.
        raise unreadable(path, error) from error

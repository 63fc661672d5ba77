"""Read a file that a finished run is applied to. It needs only some of the columns, and keeps every row."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from fsframe.data import sparse
from fsframe.data.delimited import open_delimited
from fsframe.data.schema import require_columns
from fsframe.errors import InputError


class FreshRows(NamedTuple):
    frame: pd.DataFrame  # The columns that were asked for, and the target if it is there.
    verbatim: Callable[[list[str]], pd.DataFrame]  # Some of those, as the file has them.
    decimal: str | None
    notes: list[str]


def read_fresh(
    path: Path,
    encoding: str | None,
    columns: Sequence[str],
    text: Collection[str],
    target: str,
    file_widths: Collection[int],
) -> FreshRows:
    """`text` holds the columns that are never taken for numbers."""
    if sparse.is_libsvm(path):
        return _read_libsvm(path, columns, target)
    file = open_delimited(path, encoding, [*columns, target], columns)
    if not file.layout.has_header and len(file.columns) not in file_widths:
        raise InputError(
            f"{path.name} has no header, and {len(file.columns):,} columns where the run's file had "
            f"{max(file_widths):,}. Add a header."
        )
    require_columns(columns, file.columns, path.name)
    frame = file.read([*text, target], set(file.columns) - {*columns, target}, keeps_empty=True)
    return FreshRows(
        frame, lambda names: file.read_verbatim(names, frame.index), file.layout.decimal, file.notes
    )


def _read_libsvm(path: Path, columns: Sequence[str], target: str) -> FreshRows:
    rows, labels = sparse.read_libsvm(path)
    names = [name for name in columns if name != target]
    require_columns(names, filter(str.isdecimal, names), path.name)
    indices = np.array(names, np.intp)
    rows.resize(len(labels), indices.max() + 1)  # A file ends at the last column that it happens to use.
    values = sparse.as_dense(sparse.as_columns(rows, path.name)[:, indices], "a table of rows")
    frame = pd.DataFrame(values, labels.index, names).assign(**{target: labels[sparse.TARGET]})
    return FreshRows(frame, frame.__getitem__, None, [])

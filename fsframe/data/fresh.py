"""Read a file that a finished run is applied to. It needs only some of the columns, and keeps every row."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from fsframe.data import sparse
from fsframe.data.formats import open_table
from fsframe.data.schema import require_columns
from fsframe.errors import InputError


class FreshRows(NamedTuple):
    frame: pd.DataFrame  # The columns that were asked for, and the target if it is there.
    verbatim: pd.DataFrame  # Some of those, as the file has them.
    decimal: str | None
    notes: list[str]


def read_fresh(
    path: Path,
    encoding: str | None,
    columns: Sequence[str],
    text: Collection[str],
    copied: list[str],
    target: str,
    file_widths: Collection[int],
) -> FreshRows:
    """`text` holds the columns that are never taken for numbers, and `copied` those wanted verbatim."""
    if sparse.is_libsvm(path):
        return _read_libsvm(path, columns, copied, target)
    with open_table(path, encoding, [*columns, target], columns) as file:
        if not file.has_header and len(file.columns) not in file_widths:
            raise InputError(
                f"{file.name} has no header, and {len(file.columns):,} columns where the run's file had "
                f"{max(file_widths):,}. Add a header."
            )
        require_columns(columns, file.columns, file.name)
        frame = file.read([*text, target], set(file.columns) - {*columns, target}, keeps_empty=True)
        verbatim = file.read_verbatim(copied, frame.index) if copied else frame[copied]
    return FreshRows(frame, verbatim.reset_index(drop=True), file.decimal, file.notes)


def _read_libsvm(path: Path, columns: Sequence[str], copied: list[str], target: str) -> FreshRows:
    names = [name for name in columns if name != target]
    stored, labels = sparse.read_libsvm_columns(path, names)
    values = sparse.as_dense(stored, "a table of rows")
    frame = pd.DataFrame(values, labels.index, names).assign(**{target: labels[sparse.TARGET]})
    return FreshRows(frame, frame[copied].reset_index(drop=True), None, [])

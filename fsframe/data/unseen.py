"""Read a test file, and make sure that its rows are new to the training rows."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fsframe.data import sparse
from fsframe.data.copies import find_training_rows
from fsframe.data.dataset import Dataset
from fsframe.data.formats import open_table
from fsframe.data.frames import as_frame
from fsframe.data.table import Table
from fsframe.data.times import time_ranks
from fsframe.data.unpacking import name_of
from fsframe.errors import InputError, plural


def with_test(table: Table, rows: Any, encoding: str | None = None) -> Table:
    """`rows` is a file's path, or a data frame."""
    source = name_of(rows) if isinstance(rows, Path) else "the test frame"
    if (isinstance(rows, Path) and sparse.is_libsvm(rows)) != table.data.is_sparse:
        raise InputError(f"{source} and {table.source} must both be LIBSVM files, or neither.")
    if not isinstance(rows, Path):
        test = _aligned(table, as_frame(rows), source, None)
    elif table.data.is_sparse:
        test = table.align(*sparse.read_libsvm_columns(rows, table.data.schema.names), source)
    else:
        test = _read_columns(table, rows, encoding)
    notes, is_seen = table.notes, find_training_rows(test, table.data)
    if is_seen.all():
        raise InputError(f"every row of {source} is also a training row. Test on others, or drop --test.")
    if is_seen.any():
        notes += (
            f"Left out {plural(int(is_seen.sum()), 'row')} of {source} that the training rows also hold.",
        )
        test = test.take(np.flatnonzero(~is_seen))
    if len(np.unique(test.labels)) < 2:
        kind = "class" if test.classes else "value"
        raise InputError(f"{source} has new rows of only one {kind}, so it cannot be scored. Add rows.")
    return replace(table, test=test, notes=notes)


def _read_columns(table: Table, path: Path, encoding: str | None) -> Dataset:
    roles, schema = table.roles, table.data.schema
    with open_table(path, encoding, [table.target]) as file:
        unused = set(file.columns) - {table.target, *roles.special, *schema.names}
        frame = file.read([table.target, *roles.read_as_text, *schema.categories], unused)
    return _aligned(table, frame, file.name, file.decimal)


def _aligned(table: Table, frame: pd.DataFrame, source: str, decimal: str | None) -> Dataset:
    roles, test = table.roles, table.align(table.data.schema.encode(frame, source), frame, source, decimal)
    if roles.groups is not None:
        _require_new_groups(frame[roles.groups], table.role_cells[roles.groups], source)
    if roles.order_by is not None:
        _require_later_times(frame[roles.order_by], table.role_cells[roles.order_by], source)
    return test


def _require_new_groups(test: "pd.Series[Any]", train: "pd.Series[Any]", source: str) -> None:
    shared = test[test.isin(train)]
    if len(shared):
        raise InputError(
            f'row {shared.index[0]} of {source} is in the group "{shared.iloc[0]}", which has training rows '
            "too. Keep each group in one file, or drop --groups."
        )


def _require_later_times(test: "pd.Series[Any]", train: "pd.Series[Any]", source: str) -> None:
    ranks = time_ranks(pd.concat([train, test]))
    early = test[ranks[len(train) :] < ranks[: len(train)].max()]
    if len(early):
        raise InputError(
            f'row {early.index[0]} of {source} has the time "{early.iloc[0]}", before the last training row. '
            "Test on later rows, or drop --order-by."
        )

"""Read a test file, and make sure that its rows are new to the training rows."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fsframe.arrays import Matrix
from fsframe.data import sparse
from fsframe.data.copies import find_training_rows
from fsframe.data.dataset import Dataset
from fsframe.data.formats import open_table
from fsframe.data.frames import as_frame
from fsframe.data.merging import as_merged
from fsframe.data.table import Table
from fsframe.data.times import time_ranks
from fsframe.data.unpacking import name_of
from fsframe.data.weka import SparseFile
from fsframe.errors import InputError, plural, require_columns


def with_test(table: Table, rows: Any, encoding: str | None = None) -> Table:
    """`rows` is a file's path, or a data frame."""
    source = name_of(rows) if isinstance(rows, Path) else "the test frame"
    is_libsvm = isinstance(rows, Path) and sparse.is_libsvm(rows)
    if is_libsvm != sparse.is_libsvm(Path(table.source)):
        raise InputError(f"{source} and {table.source} must both be LIBSVM files, or neither.")
    if is_libsvm:
        test = table.align(*sparse.read_libsvm_columns(rows, table.data.schema.names), source)
    elif isinstance(rows, Path):
        test = _read_columns(table, rows, encoding)
    else:
        test = _aligned(table, as_frame(rows), source, None)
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
    with open_table(path, encoding, [table.target], documents=roles.text) as file:
        used = {table.target, *roles.special, *roles.read_as_text, *schema.sources}
        block = None
        if isinstance(file, SparseFile) and table.data.is_sparse and not roles.text:
            require_columns(schema.names, file.columns, file.name)
            numeric = schema.names[len(schema.categories) :]
            used, block = used.difference(numeric), file.numbers(numeric)
        frame = file.read([table.target, *roles.read_as_text, *schema.categories], set(file.columns) - used)
    return _aligned(table, frame, file.name, file.decimal, block)


def _aligned(
    table: Table, frame: pd.DataFrame, source: str, decimal: str | None, block: Matrix = None
) -> Dataset:
    """`block` holds the last columns, if they are not in the frame."""
    roles, schema = table.roles, table.data.schema
    frame = as_merged(frame, schema, source, [table.target, *roles.special])
    if block is not None:
        values = sparse.side_by_side(
            schema.select(np.arange(len(schema.categories))).encode(frame, source), block
        )
    else:
        values = schema.encode(frame, source)
    test = table.align(
        sparse.side_by_side(values) if table.data.is_sparse else values, frame, source, decimal
    )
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

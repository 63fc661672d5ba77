"""Read a test file, and make sure that its rows are new to the training rows."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fsframe.arrays import Matrix
from fsframe.data import folders, sparse
from fsframe.data.copies import find_training_rows
from fsframe.data.dataset import Dataset
from fsframe.data.documents import list_documents
from fsframe.data.formats import open_table
from fsframe.data.frames import as_frame
from fsframe.data.merging import as_merged
from fsframe.data.schema import spelling
from fsframe.data.table import Table
from fsframe.data.times import time_ranks
from fsframe.data.unpacking import name_of
from fsframe.data.vocabulary import documents_of
from fsframe.data.weka import SparseFile
from fsframe.errors import InputError, plural, require_columns

Rows = tuple[Dataset, pd.DataFrame | None]  # With the list of any documents.


def with_test(table: Table, rows: Any, encoding: str | None = None) -> Table:
    """`rows` is a file's path, or a data frame."""
    source = name_of(rows) if isinstance(rows, Path) else "the test frame"
    is_libsvm = isinstance(rows, Path) and sparse.is_libsvm(rows)
    if is_libsvm != sparse.is_libsvm(Path(table.source)):
        raise InputError(f"{source} and {table.source} must both be LIBSVM files, or neither.")
    if is_libsvm:
        test, documents = (
            table.align(*sparse.read_libsvm_columns(rows, table.data.schema.names), source),
            None,
        )
    elif isinstance(rows, Path):
        test, documents = _read_columns(table, rows, encoding)
    else:
        test, documents = _aligned(table, as_frame(rows), source, None)
    notes, is_seen = table.notes, find_training_rows(test, table.data)
    if documents is not None and table.documents is not None:  # New words leave no trace in the values.
        is_seen &= documents["digest"].isin(table.documents["digest"]).to_numpy()
    if is_seen.all():
        raise InputError(f"every row of {source} is also a training row. Test on others, or drop --test.")
    if is_seen.any():
        notes += (
            f"Left out {plural(int(is_seen.sum()), 'row')} of {source} that the training rows also hold.",
        )
        test, documents = (
            test.take(np.flatnonzero(~is_seen)),
            None if documents is None else documents[~is_seen],
        )
    if len(np.unique(test.labels)) < 2:
        kind = "class" if test.classes else "value"
        raise InputError(f"{source} has new rows of only one {kind}, so it cannot be scored. Add rows.")
    return replace(table, test=test, test_documents=documents, notes=notes)


def _read_columns(table: Table, path: Path, encoding: str | None) -> Rows:
    roles, schema = table.roles, table.data.schema
    with open_table(path, encoding, [table.target], documents=roles.text) as file:
        used = {
            table.target,
            *roles.special,
            *roles.read_as_text,
            *schema.sources,
            *[folders.NAME] * path.is_dir(),
        }
        block = None
        if isinstance(file, SparseFile) and table.data.is_sparse and not roles.text:
            require_columns(schema.names, file.columns, file.name)
            numeric = schema.names[np.flatnonzero(schema.is_categorical).max(initial=-1) + 1 :]
            used, block = used.difference(numeric), file.numbers(numeric)
        frame = file.read([table.target, *roles.read_as_text, *schema.categories], set(file.columns) - used)
    return _aligned(table, frame, file.name, file.decimal, block)


def _aligned(
    table: Table, frame: pd.DataFrame, source: str, decimal: str | None, block: Matrix = None
) -> Rows:
    """`block` holds the last columns, if they are not in the frame."""
    roles, schema = table.roles, table.data.schema
    frame = as_merged(frame, schema, source, [table.target, *roles.special])
    if block is not None:
        values = sparse.side_by_side(
            schema.select(np.arange(len(schema.names) - block.shape[1])).encode(frame, source), block
        )
    else:
        values = schema.encode(frame, source)
    if table.data.is_sparse and isinstance(values, np.ndarray):
        values = sparse.side_by_side(values)
    test = table.align(values, frame, source, decimal)
    for option, column in (("--groups", roles.groups), ("--merge-by", roles.merge_by)):
        if column is not None:
            _require_new_groups(frame[column], table.role_cells[column], source, option)
    if roles.order_by is not None:
        _require_later_times(frame[roles.order_by], table.role_cells[roles.order_by], source)
    if not roles.text:
        return test, None
    titles = folders.NAME if folders.NAME in frame and folders.NAME in roles.exclude else None
    kept = frame.iloc[roles.weighed_rows(frame)]
    return test, list_documents(documents_of(kept, roles.text), kept, roles.merge_by or titles)


def _require_new_groups(test: "pd.Series[Any]", train: "pd.Series[Any]", source: str, option: str) -> None:
    shared = test[test.astype(object).map(spelling).isin(set(map(spelling, train.unique())))]
    if len(shared):
        raise InputError(
            f'row {shared.index[0]} of {source} is in the group "{shared.iloc[0]}", which has training rows '
            f"too. Keep each group in one file, or drop {option}."
        )


def _require_later_times(test: "pd.Series[Any]", train: "pd.Series[Any]", source: str) -> None:
    ranks = time_ranks(pd.concat([train, test]))
    early = test[ranks[len(train) :] < ranks[: len(train)].max()]
    if len(early):
        raise InputError(
            f'row {early.index[0]} of {source} has the time "{early.iloc[0]}", before the last training row. '
            "Test on later rows, or drop --order-by."
        )

"""Read a test file, and make sure that its rows are new to the training rows."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fsframe.arrays import Array, Matrix
from fsframe.data import sparse
from fsframe.data.cells import spelling
from fsframe.data.checks.copies import find_copies, with_copies
from fsframe.data.checks.identifiers import as_groups, identities
from fsframe.data.checks.review import wild_target_warnings
from fsframe.data.dataset import Dataset
from fsframe.data.frames import as_frame
from fsframe.data.io import folder
from fsframe.data.io.compression import name_of
from fsframe.data.io.formats import holds_documents
from fsframe.data.io.libsvm import LibsvmFile
from fsframe.data.io.sample_labels import open_samples
from fsframe.data.io.table_file import WEIGHT, SparseFile
from fsframe.data.table import Table
from fsframe.data.text.documents import list_documents
from fsframe.data.text.merging import as_merged
from fsframe.data.text.vocabulary import documents_of
from fsframe.data.times import time_ranks
from fsframe.errors import InputError, flag, plural, require_columns

LEAST_NEW_ROWS = 30  # To score new groups alone.


class Rows(NamedTuple):
    data: Dataset
    documents: pd.DataFrame | None = None
    identifiers: "pd.Series[Any] | None" = None  # The cells of the column that groups the training rows.


def with_test(table: Table, rows: Any, encoding: str | None = None) -> Table:
    """The table with test rows, which are given as a file's path or a data frame."""
    source = name_of(rows) if isinstance(rows, Path) else "the test frame"
    read = (
        _read_file(table, rows, encoding)
        if isinstance(rows, Path)
        else _aligned(table, as_frame(rows), source, None)
    )
    return _with_new_rows(table, read, source)


def _with_new_rows(table: Table, read: Rows, source: str) -> Table:
    test, documents, identifiers = read
    notes, warnings = list(table.notes), [*table.warnings, *wild_target_warnings(table, test.labels, source)]
    if identifiers is not None:
        test = replace(test, groups=as_groups(identifiers))
    elif table.grouped_by:
        warnings.append(f'{source} has no "{table.grouped_by}", so it may share some with the training rows.')
    test, is_seen = _with_copies_found(test, table.data)
    if documents is not None and table.documents is not None:  # New words leave no trace in the values.
        is_seen &= documents["digest"].isin(table.documents["digest"]).to_numpy()
    if is_seen.all():
        raise InputError(
            f"every row of {source} is also a training row. Test on others, or drop {flag('test')}."
        )
    if is_seen.any():
        notes.append(
            f"Left out {plural(int(is_seen.sum()), 'row')} of {source} that the training rows also hold."
        )
    if identifiers is not None:
        known = identities(table.role_cells[identifiers.name].dropna().drop_duplicates())
        is_known = identities(identifiers).isin(known).to_numpy() & ~is_seen
        shared = (
            f'{plural(int(is_known.sum()), "row")} of {source} whose "{identifiers.name}" has training rows'
        )
        others = test.labels[~is_known & ~is_seen]
        if is_known.any() and len(others) >= LEAST_NEW_ROWS and len(np.unique(others)) > 1:
            notes.append(f"Left out {shared} too.")
            is_seen |= is_known
        elif is_known.any():
            warnings.append(f"The score includes {shared} too, so it may not hold for new ones.")
    if is_seen.any():
        test, documents = (
            test.take(np.flatnonzero(~is_seen)),
            None if documents is None else documents[~is_seen],
        )
    if len(np.unique(test.labels)) < 2:
        kind = "class" if test.classes else "value"
        raise InputError(f"{source} has new rows of only one {kind}, so it cannot be scored. Add rows.")
    return replace(table, test=test, test_documents=documents, notes=tuple(notes), warnings=tuple(warnings))


def _with_copies_found(test: Dataset, train: Dataset) -> tuple[Dataset, Array]:
    """The test rows with their own copies tied, and which of them copy a training row."""
    values, labels = sparse.stacked(train.values, test.values), np.append(train.labels, test.labels)
    if (copies := find_copies(Dataset(values, train.schema, labels, train.classes))) is None:
        return test, np.zeros(test.n_rows, bool)
    of_train, of_test = np.split(copies.records, [train.n_rows])
    return with_copies(test, of_test), np.isin(of_test, of_train)


def _read_file(table: Table, path: Path, encoding: str | None) -> Rows:
    roles, schema = table.roles, table.data.schema
    with open_samples(
        path, encoding, [table.target, *roles.special], (), roles.text, table.target, roles.labels
    ) as file:
        if isinstance(file, LibsvmFile) != table.is_ragged:
            raise InputError(f"{file.name} and {table.source} must both be LIBSVM files, or neither.")
        if isinstance(file, LibsvmFile):
            test = table.align(file.numbers(schema.names), file.frame, file.name)
            return Rows(test, None, file.frame.get(table.grouped_by or ""))
        used = {table.target, *roles.special, *roles.read_as_text, *schema.sources, table.grouped_by}
        used |= {folder.NAME} if holds_documents(path) else set()
        block = None
        if isinstance(file, SparseFile) and table.data.is_sparse and not roles.text:
            require_columns(schema.names, file.columns, file.name)
            typed = [
                n for n, name in enumerate(schema.names) if name in schema.categories or name in file.frame
            ]
            numeric = schema.names[max(typed, default=-1) + 1 :]
            used, block = used.difference(numeric), file.numbers(numeric)
        text = [table.target, *roles.read_as_text, *schema.categories, *filter(None, [table.grouped_by])]
        frame = file.read([name for name in file.columns if name in used], text, schema.categories)
    if roles.weights == WEIGHT and WEIGHT not in frame:
        frame = frame.assign(**{WEIGHT: 1.0})
    return _aligned(table, frame, file.name, file.decimal, block)


def _aligned(
    table: Table, frame: pd.DataFrame, source: str, decimal: str | None, block: Matrix = None
) -> Rows:
    """Test rows in the table's columns and classes. `block` holds any last columns that the frame lacks."""
    roles, schema = table.roles, table.data.schema
    frame = as_merged(frame, schema, source, [table.target, *roles.special])
    if block is not None:
        values = sparse.side_by_side(
            schema.select(np.arange(len(schema.names) - block.shape[1])).encode(frame, source), block
        )
    else:
        values = schema.encode(frame, source, decimal)
    if table.data.is_sparse and isinstance(values, np.ndarray):
        values = sparse.side_by_side(values)
    test = table.align(values, frame, source, decimal)
    for option, column in ((flag("groups"), roles.groups), (flag("merge_by"), roles.merge_by)):
        if column is not None:
            _require_new_groups(frame[column], table.role_cells[column], source, option)
    if roles.order_by is not None:
        _require_later_times(frame[roles.order_by], table.role_cells[roles.order_by], source)
    kept = frame.iloc[roles.weighed_rows(frame)]
    identifiers = kept.get(table.grouped_by) if table.grouped_by else None
    if not roles.text:
        return Rows(test, None, identifiers)
    titles = folder.NAME if folder.NAME in frame and folder.NAME in roles.exclude else None
    documents = list_documents(documents_of(kept, roles.text), kept, roles.merge_by or titles)
    return Rows(test, documents, identifiers)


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
            f"Test on later rows, or drop {flag('order_by')}."
        )

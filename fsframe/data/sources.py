"""Where tables come from: a file, arrays in Python, or the demo set."""

from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fsframe.arrays import Array, Matrix
from fsframe.data import sparse
from fsframe.data.cells import complete
from fsframe.data.checks.identifiers import is_named_like_identifier
from fsframe.data.checks.review import checked
from fsframe.data.checks.screening import grouped, grouped_by, screened, without_repeated_identifiers
from fsframe.data.dataset import Dataset, Task
from fsframe.data.frames import as_frame, has_names, kept_dtype
from fsframe.data.io import folder, libsvm
from fsframe.data.io.formats import holds_documents
from fsframe.data.io.libsvm import LibsvmFile
from fsframe.data.io.sample_labels import open_samples
from fsframe.data.io.table_file import WEIGHT, SparseFile, TableFile
from fsframe.data.labels import Labels
from fsframe.data.model_inputs import Inputs
from fsframe.data.schema import Schema
from fsframe.data.table import NO_GROUPS, Roles, Table, checked_weights, without_weightless_rows
from fsframe.data.target import RegressionTarget
from fsframe.data.text.documents import table_of_documents
from fsframe.errors import InputError, flag, listing, require_columns

FULL_SHARE = 0.9  # A sparse column with so many values may be an identifier, and is screened.
DEMO_NOTE = (
    "No file was given, so this is a demo: is a handwritten digit an 8? "
    "The data is scikit-learn's copy of Alpaydin and Kaynak's digits."
)


def read_table(path: Path, roles: Roles, encoding: str | None = None) -> Table:
    titles = folder.NAME if holds_documents(path) else None
    if titles:
        roles = replace(roles, text=roles.text or (folder.TEXT,), target=roles.target or folder.CLASS)
    named = [*roles.named, *roles.categorical]
    with open_samples(path, encoding, named, (), roles.text, roles.target, roles.labels) as file:
        table = _from_libsvm(file, roles) if isinstance(file, LibsvmFile) else _from_file(file, roles, titles)
    return checked(table)


def reads_text(data: object, roles: Roles) -> bool:
    return bool(roles.text) or (isinstance(data, Path) and holds_documents(data))


def _from_file(file: TableFile, roles: Roles, titles: str | None) -> Table:
    """The table in an open file. `titles` is the column that names each document of a folder."""
    roles = roles.among(set(file.columns) - {titles})
    roles = replace(
        roles, target=roles.target or file.target, exclude=(*roles.exclude, *filter(None, [titles]))
    )
    if WEIGHT in file.columns and roles.weights is None:
        roles = replace(roles, weights=WEIGHT)
        file.notes.append("The rows have the weights that the file gives them.")
    columns = [name for name in file.columns if name != WEIGHT or roles.weights == WEIGHT]
    target = roles.find_target(columns, file.name)
    if isinstance(file, SparseFile) and not roles.text:
        table = _from_sparse_file(file, columns, target, roles)
    else:
        # An identifier groups the rows even when it is excluded.
        identifiers = filter(is_named_like_identifier, roles.exclude)
        text = [target, *roles.read_as_text, *roles.categorical, *identifiers]
        skipped = set(roles.exclude) - {*roles.special, *text, titles}
        frame = file.read([name for name in columns if name not in skipped], text)
        table = _from_frame(frame, target, roles, file.name, file.decimal, titles)
    return replace(table, notes=(*file.notes, *table.notes))


def _from_frame(
    frame: pd.DataFrame,
    target: str,
    roles: Roles,
    source: str,
    decimal: str | None = None,
    titles: str | None = None,
) -> Table:
    if roles.text:
        return table_of_documents(frame, target, roles, source, decimal, titles)
    return screened(Table.from_frame(frame, target, roles, source, decimal), frame)


def _from_sparse_file(file: SparseFile, columns: list[str], target: str, roles: Roles) -> Table:
    is_full = np.diff(file.values.indptr) > len(file.frame) * FULL_SHARE
    plain = {target, *roles.named, *roles.categorical, *file.frame.columns, *compress(file.names, is_full)}
    numeric = tuple(name for name in columns if name not in plain)
    frame = file.read([name for name in columns if name in plain])
    table = screened(Table.from_frame(frame, target, roles, file.name), frame, has_others=bool(numeric))
    table = table.widened(file.numbers(numeric)[roles.weighed_rows(frame)], Schema(numeric, {}))
    return replace(table, given=tuple(name for name in columns if name not in (target, WEIGHT)))


def _from_libsvm(file: LibsvmFile, roles: Roles) -> Table:
    roles = roles.among(file.frame.columns)
    if {*roles.special, *roles.text, *roles.categorical} - set(file.frame.columns):
        options = map(flag, ("target", "text", "categorical", "weights", "groups", "order_by"))
        raise InputError(f"{file.name} has no named columns, so it takes none of {listing(options)}.")
    values, roles = sparse.as_columns(file.rows, file.name), replace(roles, target=libsvm.TARGET)
    indices = np.arange(int(not values.indptr[1]), values.shape[1])  # Most files count from 1.
    roles.find_target([*Schema.numbered(indices).names, *file.frame.columns], file.name)
    values, schema = _without(roles.exclude, values, indices, file.name)
    table = Table.from_values(values, schema, file.frame, libsvm.TARGET, roles, file.name)
    if libsvm.QUERY in file.frame and roles.infers_groups and roles.groups is None:
        queries = complete(file.frame[libsvm.QUERY], file.name)
        table = grouped_by(table, queries, pd.factorize(queries)[0])
    return replace(table, is_ragged=True)


def _without(excluded: tuple[str, ...], values: Matrix, indices: Array, source: str) -> tuple[Matrix, Schema]:
    kept = indices[~Schema.numbered(indices).mask(excluded, source)]
    return values if len(kept) == values.shape[1] else values[:, kept], Schema.numbered(kept)


def table_from_frame(rows: Any, roles: Roles) -> Table:
    """A data frame that holds the target too, as a file does."""
    frame, source = as_frame(rows), "the data frame"
    if roles.labels is not None:
        raise InputError(f"{flag('labels')} is for a file. Join the labels to the data frame.")
    roles = replace(roles.among(frame.columns), has_exact_labels=True)
    target = roles.find_target(list(frame.columns), source)
    return checked(_from_frame(frame, target, roles, source))


def demo_table(roles: Roles) -> Table:
    from sklearn.datasets import load_digits  # Slow to import, and only the demo needs it.

    frame, digits = load_digits(return_X_y=True, as_frame=True)
    frame["class"] = np.where(digits == 8, "eight", "other")
    source = "the demo set"
    table = Table.from_frame(frame, roles.find_target(list(frame.columns), source), roles, source)
    return replace(table, notes=(DEMO_NOTE,))


def table_from_arrays(
    X: Any,
    y: Any,
    positive: object = None,
    sample_weight: Any = None,
    groups: Any = None,
    task: str = "auto",
    suited_task: Task | None = None,
    order: Any = None,
    exclude: tuple[str, ...] = (),
    include: tuple[str, ...] = (),
    sets_aside: bool = False,
) -> Table:
    """A repeated identifier groups the rows. Only under `sets_aside` is it no feature."""
    infers_groups = not (isinstance(groups, str) and groups == NO_GROUPS)
    groups = groups if infers_groups else None
    if len(np.shape(X)) != 2 or 0 in np.shape(X):
        raise InputError(f"X must have rows and columns, but its shape is {np.shape(X)}.")
    target, n_rows = _target_name(X, y), np.shape(X)[0]
    extras = {"sample_weight": sample_weight, "groups": groups, "order": order}
    columns = {target: _column(y, "y", n_rows)}
    columns |= {f"<{name}>": _column(each, name, n_rows) for name, each in extras.items() if each is not None}
    roles = Roles(
        target=target,
        positive=positive,
        weights=None if sample_weight is None else "<sample_weight>",
        groups=None if groups is None else "<groups>",
        order_by=None if order is None else "<order>",
        exclude=exclude,
        task=task,
        include=include,
        suited_task=suited_task,
        infers_groups=infers_groups,
        has_exact_labels=True,
    )
    if hasattr(X, "toarray"):
        values, schema = _without(exclude, sparse.as_columns(X, "X"), np.arange(X.shape[1]), "X")
    else:
        frame = as_frame(X)
        require_columns(exclude, frame.columns, "X")
        schema = Schema.infer(frame.drop(columns=list(exclude)))
        values = schema.encode(frame)
    if not schema.names:
        raise InputError("X has no column left to choose from. Exclude fewer.")
    cells = pd.DataFrame(columns)
    table = Table.from_values(values, schema, cells, target, roles, "the data")
    if table.data.is_sparse:
        return checked(table)
    table = grouped(replace(table, given=tuple(frame.columns)), pd.concat([frame, cells], axis=1))
    return checked(without_repeated_identifiers(table) if sets_aside else table)


def _target_name(X: Any, y: Any) -> str:
    """The name of a series or of a frame's one column, or else "y". It must differ from X's columns."""
    own = y.columns[0] if has_names(y) else getattr(y, "name", None)
    name = own if isinstance(own, str) and own else "y"
    taken = X.columns if has_names(X) else range(np.shape(X)[1])
    return f"<{name}>" if name in map(str, taken) else name


def rows_like(
    inputs: Inputs, labels: Labels | RegressionTarget, X: Any, y: Any, sample_weight: Any
) -> Dataset:
    """Other training rows for a model, in its columns and classes. A category that it lacks is missing."""
    values = inputs.encode(X)
    if isinstance(values, np.ndarray):
        values = np.asfortranarray(np.where(inputs.schema.is_categorical & (values < 0), np.nan, values))
    elif inputs.schema.categories:
        values.data[inputs.schema.is_categorical.repeat(np.diff(values.indptr)) & (values.data < 0)] = np.nan
    n_rows = values.shape[0]
    weights = (
        None if sample_weight is None else checked_weights(_column(sample_weight, "sample_weight", n_rows))
    )
    targets = labels.encode(_column(y, "y", n_rows).rename("y"), "the data")
    return without_weightless_rows(Dataset(values, inputs.schema, targets, labels.classes, weights))


def _column(cells: Any, name: str, n_rows: int) -> "pd.Series[Any]":
    # As objects, since NumPy would turn a NaN among strings into the text "nan".
    is_numeric = isinstance(getattr(cells, "dtype", None), np.dtype) and cells.dtype.kind in "biuf"
    column = np.asarray(cells, None if is_numeric else object)
    if column.shape not in ((n_rows,), (n_rows, 1)):
        raise InputError(f"X has {n_rows:,} rows, but {name} has the shape {column.shape}.")
    return pd.Series(column.ravel(), dtype=kept_dtype(cells))

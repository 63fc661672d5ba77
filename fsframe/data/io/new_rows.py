"""Read a file that a finished run is applied to. It needs only some of the columns, and keeps every row."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from fsframe.arrays import Matrix
from fsframe.data import sparse
from fsframe.data.io import folder
from fsframe.data.io.compression import name_of
from fsframe.data.io.formats import open_table
from fsframe.data.model_inputs import Inputs
from fsframe.data.schema import Schema
from fsframe.data.text.merging import as_merged
from fsframe.errors import InputError, require_columns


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
    documents: Collection[str] = (),
) -> FreshRows:
    """`columns` are parsed, but never as numbers if they are in `text`. `copied` are wanted verbatim."""
    needed = list(dict.fromkeys([*columns, *copied]))
    if sparse.is_libsvm(path):
        return _read_libsvm(path, needed, copied, target)[0]
    with open_table(path, encoding, [*needed, target], needed, documents) as file:
        if not file.has_header and len(file.columns) not in file_widths:
            raise InputError(
                f"{file.name} has no header, and {len(file.columns):,} columns where the run's file had "
                f"{max(file_widths):,}. Add a header."
            )
        require_columns(needed, file.columns, file.name)
        frame = file.read([*text, target], set(file.columns) - {*columns, target}, keeps_empty=True)
        verbatim = file.read_verbatim(copied, frame.index) if copied else frame[copied]
    return FreshRows(frame, verbatim.reset_index(drop=True), file.decimal, file.notes)


def read_for_model(
    path: Path, encoding: str | None, inputs: Inputs, keep: Sequence[str], target: str
) -> tuple[FreshRows, Matrix]:
    """And their values, which stay sparse where the model's training rows were LIBSVM too."""
    if inputs.is_ragged and sparse.is_libsvm(path):
        copied = list(dict.fromkeys(keep))
        return _read_libsvm(path, copied, copied, target, inputs.schema.names)
    rows = read_for_schema(path, encoding, inputs.schema, keep, target, inputs.file_widths)
    return rows, inputs.schema.encode(rows.frame, name_of(path))


def read_for_schema(
    path: Path,
    encoding: str | None,
    schema: Schema,
    keep: Sequence[str],
    target: str,
    file_widths: Collection[int],
) -> FreshRows:
    """The rows as `schema.encode` takes them. Documents keep their file's name, or their user's."""
    vocabulary = schema.vocabulary
    documents = vocabulary.columns if vocabulary else ()
    titles = [folder.NAME if path.is_dir() else None, vocabulary and vocabulary.merge_by]
    copied = list(dict.fromkeys([*(name for name in titles if isinstance(name, str)), *keep]))
    text = [*schema.categories, *documents, *(name for name in copied if name not in schema.sources)]
    columns = list(dict.fromkeys([*schema.sources, *copied]))
    rows = read_fresh(path, encoding, columns, text, copied, target, file_widths, documents)
    merged = as_merged(rows.frame, schema, name_of(path), keep)
    firsts = rows.verbatim[rows.frame.index.isin(merged.index)].reset_index(drop=True)
    return rows._replace(frame=merged, verbatim=firsts)


def _read_libsvm(
    path: Path, columns: Sequence[str], copied: list[str], target: str, kept_sparse: Sequence[str] = ()
) -> tuple[FreshRows, Matrix]:
    names = [name for name in columns if name != target]
    stored, labels = sparse.read_libsvm_columns(path, [*names, *kept_sparse])
    values = sparse.as_dense(stored[:, : len(names)], "a table of rows")
    frame = pd.DataFrame(values, labels.index, names).assign(**{target: labels[sparse.TARGET]})
    verbatim = frame[copied].reset_index(drop=True)
    frame = frame if frame[target].notna().any() else frame[names]
    return FreshRows(frame, verbatim, None, []), stored[:, len(names) :]

"""Read a file that a finished run is applied to. It needs only some of the columns, and keeps every row."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from fsframe.arrays import Matrix
from fsframe.data.io import folder, libsvm
from fsframe.data.io.compression import name_of
from fsframe.data.io.formats import holds_documents
from fsframe.data.io.libsvm import LibsvmFile
from fsframe.data.io.sample_labels import open_samples
from fsframe.data.io.table_file import SAMPLE
from fsframe.data.model_inputs import Inputs
from fsframe.data.schema import Schema
from fsframe.data.sparse import as_dense
from fsframe.data.text.merging import as_merged
from fsframe.errors import InputError, require_columns


class NewRows(NamedTuple):
    frame: pd.DataFrame  # The columns that were asked for, and the target if it is there.
    verbatim: pd.DataFrame  # Some of those, as the file has them.
    decimal: str | None
    notes: list[str]
    values: Matrix | None = None  # A LIBSVM file's, which are then not in the frame.


def read_new_rows(
    path: Path,
    encoding: str | None,
    schema: Schema,
    keep: Sequence[str],
    target: str,
    file_widths: Collection[int],
    keeps_sparse: bool = False,
) -> NewRows:
    """The rows as `schema.encode` takes them, and the columns in `keep` verbatim.

    Documents keep their file's name or their user's too, and a matrix's samples keep theirs.
    """
    vocabulary = schema.vocabulary
    documents = vocabulary.columns if vocabulary else ()
    titles = [
        folder.NAME if holds_documents(path) and vocabulary else None,
        vocabulary and vocabulary.merge_by,
    ]
    copied = list(dict.fromkeys([*(name for name in titles if isinstance(name, str)), *keep]))
    needed = list(dict.fromkeys([*schema.sources, *copied]))
    with open_samples(path, encoding, [*needed, target], needed, documents, target) as file:
        if isinstance(file, LibsvmFile):
            return _from_libsvm(file, schema, copied, target, keeps_sparse)
        if not file.has_header and len(file.columns) not in file_widths:
            raise InputError(
                f"{file.name} has no header, and {len(file.columns):,} columns where the run's file had "
                f"{max(file_widths):,}. Add a header."
            )
        require_columns(needed, file.columns, file.name)
        copied = [SAMPLE, *copied] if SAMPLE in file.names else copied
        parsed = list(dict.fromkeys([*schema.sources, *copied, *{target}.intersection(file.columns)]))
        text = [target, *schema.categories, *documents, *set(copied).difference(schema.sources)]
        frame = file.read(parsed, text, schema.categories, keeps_empty=True)
        verbatim = file.read_verbatim(copied, frame.index) if copied else frame[copied]
    merged = as_merged(frame, schema, name_of(path), keep)
    verbatim = verbatim[frame.index.isin(merged.index)].reset_index(drop=True)
    return NewRows(merged, verbatim.rename(columns={SAMPLE: "sample"}), file.decimal, file.notes)


def read_for_model(
    path: Path, encoding: str | None, inputs: Inputs, keep: Sequence[str], target: str
) -> tuple[NewRows, Matrix]:
    """New rows, and their values for a model. These stay sparse if it was trained on LIBSVM too."""
    rows = read_new_rows(path, encoding, inputs.schema, keep, target, inputs.file_widths, inputs.is_ragged)
    if rows.values is not None:
        return rows, rows.values
    return rows, inputs.schema.encode(rows.frame, name_of(path), rows.decimal)


def _from_libsvm(
    file: LibsvmFile, schema: Schema, copied: list[str], target: str, keeps_sparse: bool
) -> NewRows:
    frame = file.frame.rename(columns={libsvm.TARGET: target})
    dense = [
        name
        for name in dict.fromkeys([*(() if keeps_sparse else schema.names), *copied])
        if name not in frame
    ]
    if dense:
        cells = pd.DataFrame(as_dense(file.numbers(dense), "a table of rows"), frame.index, dense)
        frame = pd.concat([cells, frame], axis=1)
    verbatim = frame[copied].reset_index(drop=True)
    frame = frame if frame[target].notna().any() else frame.drop(columns=target)
    return NewRows(frame, verbatim, None, [], file.numbers(schema.names) if keeps_sparse else None)

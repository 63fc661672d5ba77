"""The columns that a model reads, and how to find them in new rows."""

import hashlib
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from fsframe.arrays import Array, Matrix
from fsframe.data import sparse
from fsframe.data.checks.ranges import Ranges, learn_ranges
from fsframe.data.dataset import Dataset
from fsframe.data.frames import as_frame, has_names
from fsframe.data.schema import Schema
from fsframe.data.table import Table
from fsframe.data.text.merging import as_merged
from fsframe.errors import InputError, listing


@dataclass(frozen=True, eq=False)
class Inputs:
    schema: Schema
    positions: tuple[int, ...]  # Of its columns, in an array of all the features.
    width: int  # Of such an array.
    is_ragged: bool  # From LIBSVM, where a file ends at the last column that it happens to use.
    file_widths: tuple[int, ...]  # That a file without a header may have.
    digest: str  # Of the training rows, to know them again.
    ranges: Ranges = field(default_factory=dict)

    @classmethod
    def of(cls, table: Table, columns: Array, used: Dataset) -> Self:
        """`used` is the table's data with just those columns."""
        data = table.data
        positions, width = columns, data.n_features
        if table.given:
            positions = pd.Index(table.given).get_indexer(pd.Index(used.schema.names))
            width = len(table.given)
        elif data.is_sparse and data.schema.vocabulary is None:
            # Named by their indices, of which the first may be 0 or 1.
            indices = np.array([*data.schema.names, *table.roles.exclude], np.intp)
            positions, width = indices[columns] - indices.min(), int(np.ptp(indices)) + 1
        return cls(
            used.schema,
            tuple(positions.tolist()),
            width,
            table.is_ragged,
            table.file_widths,
            digest="",
        ).trained_on(used)

    def trained_on(self, data: Dataset) -> Self:
        return replace(self, digest=digest_of(data.values), ranges=learn_ranges(self.schema, data.values))

    def encode(self, rows: Any, source: str = "X") -> Matrix:
        """A data frame's columns go by name. An array has all the features, or just the model's, in order."""
        if (vocabulary := self.schema.vocabulary) is not None and not has_names(rows):
            if (
                isinstance(rows, str)
                or np.ndim(np.asarray(rows, object)) != 1
                or self.schema.sources != [vocabulary.columns[0]]
            ):
                raise InputError(
                    f"this model reads text. Give a data frame with {listing(self.schema.sources)}."
                )
            return self.schema.encode(pd.DataFrame({vocabulary.columns[0]: list(rows)}, dtype=object), source)
        if has_names(rows):
            return self.schema.encode(as_merged(as_frame(rows), self.schema, source), source)
        is_sparse, n_own = hasattr(rows, "toarray"), len(self.positions)
        values: Any = sparse.as_columns(rows, source) if is_sparse else as_frame(rows)
        if is_sparse and self.is_ragged:
            if values.shape[1] == n_own and self.positions != tuple(range(n_own)):
                raise InputError(
                    f"{source} has {n_own:,} columns, which could be the model's or a file's first. Give all "
                    f"{self.width:,}, as with load_svmlight_file's n_features, or the model's made dense."
                )
            values.resize(values.shape[0], self.width)
        if values.shape[1] not in (self.width, n_own):
            raise InputError(
                f"{source} has {values.shape[1]:,} columns and no names. Give all {self.width:,} features in "
                f"order, the model's {n_own:,}, or a data frame."
            )
        own = list(self.positions if values.shape[1] == self.width else range(n_own))
        if is_sparse:
            return values[:, own]
        return self.schema.encode(values.iloc[:, own].set_axis(list(self.schema.names), axis=1), source)


def digest_of(*parts: Any) -> str:
    """A fingerprint of arrays, sparse matrices and plain values."""
    digest = hashlib.sha256()
    for part in parts:
        if hasattr(part, "indptr"):
            digest.update(digest_of(part.shape, part.indptr, part.indices, part.data).encode())
        elif isinstance(part, np.ndarray):
            digest.update(repr(part.shape).encode())
            for column in np.atleast_2d(part.T):  # One spelling for each of 0 and NaN.
                digest.update(np.where(np.isnan(column), np.nan, column + 0.0).astype("<f8", copy=False).data)
        else:
            digest.update(repr(part).encode())
    return digest.hexdigest()

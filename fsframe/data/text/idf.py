"""Document frequencies and IDF weights, learned from the training rows alone."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from fsframe.arrays import Array
from fsframe.data.dataset import Dataset
from fsframe.data.text.vocabulary import scaled
from fsframe.errors import InputError, flag


def known_columns(data: Dataset, rows: Array | None, wanted: Collection[str] = ()) -> Array:
    """The plain columns, the terms that enough of these rows have, and any that are wanted by name."""
    if (vocabulary := data.schema.vocabulary) is None:
        return np.arange(data.n_features)
    least = vocabulary.text_params.min_documents
    is_known = np.diff((data.values if rows is None else data.values[rows]).indptr) >= least
    is_known[: data.schema.n_plain] = True
    if wanted:
        is_known |= pd.Index(data.schema.names).isin(wanted)
    if not is_known.any():
        raise InputError(
            f"no term is in {least} of the search's documents. Check {flag('text')} and text.min_documents."
        )
    return np.flatnonzero(is_known)


def weighted(data: Dataset) -> Dataset:
    """With these rows' own IDF, smoothed as in scikit-learn, if `text.weighting` asks for it."""
    vocabulary = data.schema.vocabulary
    if vocabulary is None or vocabulary.text_params.weighting != "tfidf":
        return data
    n_documents = np.diff(data.values.indptr)[data.schema.n_plain :]
    idf = tuple((1 + np.log((1 + data.n_rows) / (1 + n_documents))).tolist())
    schema = replace(data.schema, vocabulary=replace(vocabulary, idf=idf))
    return replace(data, values=scaled(data.values, idf), schema=schema)


def as_taught(other: Dataset, teacher: Dataset) -> Dataset:
    """Unweighted rows of the same table, with the teacher's terms and IDF."""
    if (vocabulary := teacher.schema.vocabulary) is None:
        return other
    columns = pd.Index(other.schema.names).get_indexer(pd.Index(teacher.schema.names))
    return replace(other, values=scaled(other.values[:, columns], vocabulary.idf), schema=teacher.schema)

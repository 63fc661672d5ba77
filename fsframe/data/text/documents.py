"""Make a table of a data frame whose text becomes a column for each term, after any other columns."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fsframe.data.checks.screening import screened
from fsframe.data.schema import Schema
from fsframe.data.table import Roles, Table
from fsframe.data.text.merging import merge_rows
from fsframe.data.text.tokens import count_terms
from fsframe.data.text.vocabulary import Vocabulary, documents_of
from fsframe.errors import InputError, flag, listing, plural

PREFIX = "text:"  # Before a word that is also a column's name.
OPENING = 60


def table_of_documents(
    frame: pd.DataFrame, target: str, roles: Roles, source: str, decimal: str | None, titles: str | None
) -> Table:
    """`titles` is the column that names each document, if there is one."""
    notes = []
    if roles.merge_by is not None:
        merged = merge_rows(frame, roles.merge_by, roles.text, [target, *roles.special], source)
        notes.append(f'Merged {plural(len(frame), "row")} into one document for each "{roles.merge_by}".')
        if varying := [name for name in frame.columns if name not in merged and name not in roles.exclude]:
            notes.append(f"Set aside, as they differ between merged rows: {listing(varying)}.")
        frame = merged
    plain = screened(Table.from_frame(frame, target, roles, source, decimal), frame, has_others=True)
    frame = frame.iloc[roles.weighed_rows(frame)]
    documents = documents_of(frame, roles.text)
    text_params = roles.text_params.settled(documents)
    values, terms, spellings = count_terms(documents, text_params)
    if not terms:
        raise InputError(f"{source} has no words in {listing(roles.text)}. Check {flag('text')}.")
    taken = {*plain.data.schema.names, *plain.constants, *plain.identifiers}

    def named(word: str) -> str:
        return PREFIX + word if word in taken else word

    vocabulary = Vocabulary(roles.text, roles.merge_by, text_params, tuple(terms))
    words = Schema(tuple(map(named, spellings)), {}, vocabulary=vocabulary)
    stopped = [named(name.removeprefix(PREFIX)) for name in roles.stopped]
    kept = np.flatnonzero(~words.mask(stopped, f"the columns or words of {source}"))
    table = plain.widened(values[:, kept], words.select(kept))
    return replace(
        table,
        notes=(*notes, *table.notes),
        documents=list_documents(documents, frame, roles.merge_by or titles),
    )


def list_documents(documents: list[str], frame: pd.DataFrame, titles: str | None) -> pd.DataFrame:
    """Each one's name, or else its row and first words, its size, and a hash to know it again."""
    openings = (
        f"{number}: {' '.join(text[:OPENING].split())}"
        for number, text in zip(frame.index, documents, strict=True)
    )
    return pd.DataFrame(
        {
            "name": list(map(str, frame[titles]) if titles else openings),
            "size": list(map(len, documents)),
            "digest": list(map(hash, documents)),
        }
    )

"""Merge the posts of a log into one document for each user."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from fsframe.data.cells import complete, spelling
from fsframe.data.labels import label_key
from fsframe.data.schema import Schema
from fsframe.errors import InputError, require_columns


def as_merged(frame: pd.DataFrame, schema: Schema, source: str, needed: Collection[str] = ()) -> pd.DataFrame:
    """New rows, merged if those of the schema were."""
    if schema.vocabulary is None or (key := schema.vocabulary.merge_by) is None:
        return frame
    require_columns([key], frame.columns, source)
    return merge_rows(frame, key, schema.vocabulary.columns, {*needed, *schema.sources}, source)


def merge_rows(
    frame: pd.DataFrame, key: str, text: Sequence[str], needed: Collection[str], source: str
) -> pd.DataFrame:
    """A row for each key, numbered as its first. Other columns stay if they never differ within a key.

    One that differs is an error if it is `needed`.
    """
    owners = pd.factorize(complete(frame[key], source))[0]
    firsts = np.unique(owners, return_index=True)[1]
    merged = {}
    for name in frame.columns:
        if name in text:
            posts: list[list[str]] = [[] for _ in firsts]
            for owner, post in zip(
                owners.tolist(), frame[name].astype(object).fillna("").tolist(), strict=True
            ):
                posts[owner].append(spelling(post))
            merged[name] = pd.Series(list(map("\n".join, posts)), frame.index[firsts], object)
            continue
        codes, values = pd.factorize(frame[name])
        if name in needed:  # "Spam" and "spam" agree.
            codes = np.append(pd.factorize(np.array(list(map(label_key, values)), object))[0], -1)[codes]
        differs = codes != codes[firsts][owners]
        if not differs.any():
            merged[name] = frame[name].iloc[firsts]
        elif name in needed:
            row, first = differs.argmax(), firsts[owners[differs.argmax()]]
            raise InputError(
                f'"{frame[key].iloc[row]}" has "{frame[name].iloc[first]}" as its "{name}" in row '
                f'{frame.index[first]} of {source}, but "{frame[name].iloc[row]}" in row {frame.index[row]}. '
                "Merged rows must agree on it."
            )
    return pd.DataFrame(merged)

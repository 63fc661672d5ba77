"""Where tables come from: a file, arrays in Python, or the demo set."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fsframe.data.copies import note_copies
from fsframe.data.delimited import open_delimited
from fsframe.data.table import Roles, Table
from fsframe.errors import InputError, listing

DEMO_NOTE = (
    "No file was given, so this is a demo: is a handwritten digit an 8? "
    "The data is scikit-learn's copy of Alpaydin and Kaynak's digits."
)


def read_table(path: Path, roles: Roles, encoding: str | None = None) -> Table:
    file = open_delimited(path, encoding, roles.named)
    target = roles.find_target(file.columns, path.name)
    frame = file.read([target, *roles.read_as_text], skip=set(roles.exclude) - set(roles.special))
    table = Table.from_frame(frame, target, roles, path.name)
    notes = [*file.notes, *table.notes, *note_copies(table.data)]
    if table.data.schema.categories:
        notes.append(f"Read as categories: {listing(table.data.schema.categories)}.")
    return replace(table, notes=tuple(notes))


def demo_table(roles: Roles) -> Table:
    from sklearn.datasets import load_digits  # Slow to import, and only the demo needs it.

    frame, digits = load_digits(return_X_y=True, as_frame=True)
    frame["class"] = np.where(digits == 8, "eight", "other")
    source = "the demo set"
    table = Table.from_frame(frame, roles.find_target(list(frame.columns), source), roles, source)
    return replace(table, notes=(DEMO_NOTE,))


def table_from_arrays(X: Any, y: Any, positive: object, sample_weight: Any, groups: Any) -> Table:
    if hasattr(X, "toarray"):
        raise InputError("X is sparse. Pass a dense array or a data frame.")
    if np.ndim(X) != 2 or 0 in np.shape(X):
        raise InputError(f"X must have rows and columns, but its shape is {np.shape(X)}.")
    frame = pd.DataFrame(X, copy=False).rename(columns=str).reset_index(drop=True)
    extras = {"<y>": y, "<sample_weight>": sample_weight, "<groups>": groups}
    # As objects, since NumPy would turn a NaN among strings into the text "nan".
    extras = {name: np.asarray(column, object) for name, column in extras.items() if column is not None}
    for name, column in extras.items():
        if column.shape not in ((len(frame),), (len(frame), 1)):
            raise InputError(f"X has {len(frame):,} rows, but {name[1:-1]} has the shape {column.shape}.")
    frame = pd.concat(
        [frame, pd.DataFrame({name: column.ravel() for name, column in extras.items()})], axis=1
    )
    roles = Roles(
        positive=positive,
        weights=None if sample_weight is None else "<sample_weight>",
        groups=None if groups is None else "<groups>",
    )
    return Table.from_frame(frame, "<y>", roles, "the data")

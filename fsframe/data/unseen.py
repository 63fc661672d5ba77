"""Read a test file, and make sure that its rows are new to the training rows."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fsframe.data.copies import find_training_rows
from fsframe.data.delimited import open_delimited
from fsframe.data.table import Table
from fsframe.data.times import time_ranks
from fsframe.errors import InputError, plural


def with_test_file(table: Table, path: Path, encoding: str | None = None) -> Table:
    roles, schema, source = table.roles, table.data.schema, path.name
    file = open_delimited(path, encoding, [table.target])
    unused = set(file.columns) - {table.target, *roles.special, *schema.names}
    frame = file.read([table.target, *roles.read_as_text, *schema.categories], unused)
    test = table.align(frame, source)
    if roles.groups is not None:
        _require_new_groups(frame[roles.groups], table.role_cells[roles.groups], source)
    if roles.order_by is not None:
        _require_later_times(frame[roles.order_by], table.role_cells[roles.order_by], source)

    notes, is_seen = table.notes, find_training_rows(test, table.data)
    if is_seen.all():
        raise InputError(f"every row of {source} is also a training row. Test on others, or drop --test.")
    if is_seen.any():
        notes += (
            f"Left out {plural(int(is_seen.sum()), 'row')} of {source} that the training rows also hold.",
        )
        test = test.take(np.flatnonzero(~is_seen))
    if np.count_nonzero(test.class_counts) < 2:
        raise InputError(f"{source} has new rows of only one class, so it cannot be scored. Add rows.")
    return replace(table, test=test, notes=notes)


def _require_new_groups(test: "pd.Series[Any]", train: "pd.Series[Any]", source: str) -> None:
    shared = test[test.isin(train)]
    if len(shared):
        raise InputError(
            f'row {shared.index[0]} of {source} is in the group "{shared.iloc[0]}", which has training rows '
            "too. Keep each group in one file, or drop --groups."
        )


def _require_later_times(test: "pd.Series[Any]", train: "pd.Series[Any]", source: str) -> None:
    ranks = time_ranks(pd.concat([train, test]))
    early = test[ranks[len(train) :] < ranks[: len(train)].max()]
    if len(early):
        raise InputError(
            f'row {early.index[0]} of {source} has the time "{early.iloc[0]}", before the last training row. '
            "Test on later rows, or drop --order-by."
        )

"""Set aside the columns that cannot help, and group the rows by any repeated identifier."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fsframe.arrays import Array
from fsframe.data.checks.identifiers import (
    could_number_rows,
    find_repeated_identifiers,
    has_one_target_each,
    numbers_rows,
)
from fsframe.data.dataset import Dataset
from fsframe.data.table import Table
from fsframe.data.text.tokens import HAN
from fsframe.errors import InputError, flag, listing

LEAST_ROWS = 20  # Of fewer, any column may be all different.
DISTINCT_SHARE = 0.95
SAMPLE_ROWS = 200
MOST_NOTES = 5


def screened(table: Table, frame: pd.DataFrame, has_others: bool = False) -> Table:
    """`frame` holds the cells as they were read. `has_others` says that further columns will join these."""
    table = without_repeated_identifiers(grouped(table, frame), has_others)
    if table.data.is_sparse or not table.data.n_features:
        return table
    table = _without_useless_columns(table, has_others)
    kinds = {"categories": table.data.schema.categories, "dates": table.data.schema.dates}
    notes = [f"Read as {kind}: {listing(names)}." for kind, names in kinds.items() if names]
    for name, words in list(table.data.schema.placeholders.items())[:MOST_NOTES]:
        notes.append(f'Read {listing(map(repr, words))} as missing among the numbers of "{name}".')
    return replace(table, notes=(*table.notes, *notes))


def grouped(table: Table, frame: pd.DataFrame) -> Table:
    """With its repeated identifiers listed. One of them groups the rows, unless the user says otherwise."""
    data, roles = table.data, table.roles
    if not roles.infers_groups:
        return table
    taken = {
        table.target,
        roles.merge_by,
        *roles.special,
        *roles.text,
        *roles.include,
        *roles.categorical,
        *data.schema.dates,
    }
    frame = frame if roles.weights is None else frame.iloc[roles.weighed_rows(frame)]
    found = find_repeated_identifiers(frame, [name for name in frame.columns if name not in taken], data)
    table = replace(table, identifiers=tuple(name for name in found if name not in roles.exclude))
    if not found or data.groups is not None:
        return table
    name, groups = next(iter(found.items()))
    if data.order is not None and _span_the_time(groups, data.order):
        note = f'The same "{name}" occur early and late, so the score is for the future of known ones.'
        if has_one_target_each(groups, data.labels):  # A model need only recognise them.
            return table.warned([f"{note} Each has one target, so it may be far too high."])
        return replace(table, notes=(*table.notes, note))
    return grouped_by(table, frame[name], groups)


def grouped_by(table: Table, cells: "pd.Series[Any]", groups: Array) -> Table:
    """With the groups of a column that no option named."""
    note = (
        f'"{cells.name}" identifies {groups.max() + 1:,} groups of rows, which stay whole in every split. '
        "If it is no identifier, give --groups none."
    )
    return replace(
        table,
        data=replace(table.data, groups=groups),
        notes=(*table.notes, note),
        grouped_by=str(cells.name),
        role_cells=table.role_cells.join(cells),
    )


def without_repeated_identifiers(table: Table, has_others: bool = False) -> Table:
    """Unless they are all there is."""
    if not table.identifiers or (len(table.identifiers) == table.data.n_features and not has_others):
        return replace(table, identifiers=())
    return _set_aside(table, table.identifiers, [f"Set aside as identifiers: {listing(table.identifiers)}."])


def _span_the_time(groups: Array, order: Array) -> bool:
    """Whether keeping the latest groups whole would leave under half of the earlier rows to train on."""
    is_late = order >= np.quantile(order, 0.75)
    return bool(np.isin(groups[~is_late], groups[is_late]).sum() > (~is_late).sum() / 2)


def _set_aside(table: Table, names: tuple[str, ...], notes: list[str]) -> Table:
    schema = table.data.schema
    return replace(
        table,
        data=table.data.select(np.flatnonzero(~schema.mask(names, table.source))),
        roles=replace(table.roles, exclude=(*table.roles.exclude, *names)),
        notes=(*table.notes, *notes),
        given=table.given or schema.names,
    )


def _without_useless_columns(table: Table, has_others: bool) -> Table:
    """Constants and identifiers, unless they were asked for or are all there is. It reads no labels."""
    data, names = table.data, np.array(table.data.schema.names, object)
    is_free = ~pd.Index(names).isin([*table.roles.include, *table.roles.categorical])
    is_constant, is_prose = is_free & _find_constants(data.values), is_free & _find_prose(data)
    is_identifier = is_prose | (is_free & _find_identifiers(data))
    is_kept = ~is_constant & ~is_identifier
    if is_prose.any() and not is_kept.any() and not has_others:
        name = names[is_prose][0]
        raise InputError(
            f'column "{name}" of {table.source} holds free text. Read it as words with {flag("text")} {name}'
        )
    if is_kept.all() or not (is_kept.any() or has_others):
        return table
    constants, identifiers = tuple(names[is_constant]), tuple(names[is_identifier])
    notes = [f"Set aside as constant: {listing(constants)}."] if constants else []
    if identifiers:
        way_out = "--text reads one as words" if is_prose.any() else "--include keeps one"
        notes.append(f"Set aside as identifiers or free text: {listing(identifiers)}. {way_out}.")
    table = _set_aside(table, (*constants, *identifiers), notes)
    return replace(table, constants=constants, identifiers=(*table.identifiers, *identifiers))


def _find_constants(values: Array) -> Array:
    def is_constant(rows: Array) -> Array:
        return (rows.min(axis=0) == rows.max(axis=0)) | np.isnan(np.fmax.reduce(rows))

    found = is_constant(values[:SAMPLE_ROWS])  # Most columns are cleared at a glance.
    found[found] = is_constant(values[:, found])
    return found


def _find_prose(data: Dataset) -> Array:
    """Text of several words or phrases that differs in most rows."""
    found = data.schema.is_categorical & (data.n_rows >= LEAST_ROWS)
    for column in np.flatnonzero(found):
        levels = data.schema.categories[data.schema.names[column]]
        is_wordy = sum(level.count(" ") + len(HAN.findall(level)) for level in levels) > 2 * len(levels)
        found[column] = is_wordy and len(levels) > data.n_rows / 2
    return found


def _find_identifiers(data: Dataset) -> Array:
    """Text that differs in nearly every row, a row counter, or distinct whole numbers named like a key."""
    found, first = np.zeros(data.n_features, bool), data.values[:LEAST_ROWS]
    if data.n_rows < LEAST_ROWS:
        return found
    counts_rows = (np.diff(first, axis=0) == 1).all(axis=0)
    is_named = np.array(list(map(could_number_rows, data.schema.names)))
    for column in np.flatnonzero(data.schema.is_categorical | is_named | counts_rows):
        values = data.values[:, column]
        known = values[~np.isnan(values)]
        is_distinct = len(pd.unique(known)) >= DISTINCT_SHARE * max(len(known), data.n_rows / 2)
        if data.schema.is_categorical[column]:
            found[column] = is_distinct
        elif is_distinct and (known == known.round()).all():
            is_counter = values[0] in (0, 1) and (np.diff(values) == 1).all()
            found[column] = is_counter or (
                is_named[column] and numbers_rows(data.schema.names[column], known)
            )
    return found

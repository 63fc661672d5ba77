"""Set aside the columns that cannot help, and point out those that help too much."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from fsframe.arrays import Array
from fsframe.data.cutting import column_blocks
from fsframe.data.dataset import Dataset
from fsframe.data.table import Table
from fsframe.data.words import HAN
from fsframe.errors import InputError, listing

LEAST_ROWS = 20  # Of fewer, any column may be all different.
DISTINCT_SHARE = 0.95
ID_NAME = re.compile(r"(?i:(^|[\s_.-])(id|key|no|nr|index|row|rownames))\.?$|^(?i:id[\s_])|[a-z](Id|ID)$")
SAMPLE_ROWS = 200
GIVEAWAY_SHARE = 0.01  # Of the disorder that chance would leave in the target.


def screened(table: Table, has_others: bool = False) -> Table:
    """`has_others` says that further columns will join these."""
    if table.data.is_sparse or not table.data.n_features:
        return table
    table = _without_useless_columns(table, has_others)
    notes = [*table.notes, *_note_giveaways(table.data)]
    if table.data.schema.categories:
        notes.append(f"Read as categories: {listing(table.data.schema.categories)}.")
    return replace(table, notes=tuple(notes))


def _without_useless_columns(table: Table, has_others: bool) -> Table:
    """Constants and identifiers, unless they were asked for or are all there is. It reads no labels."""
    data, names = table.data, np.array(table.data.schema.names, object)
    is_free = ~pd.Index(names).isin(table.roles.include)
    is_constant, is_prose = is_free & _find_constants(data.values), is_free & _find_prose(data)
    is_identifier = is_prose | (is_free & _find_identifiers(data))
    is_kept = ~is_constant & ~is_identifier
    if is_prose.any() and not is_kept.any() and not has_others:
        name = names[is_prose][0]
        raise InputError(
            f'column "{name}" of {table.source} holds free text. Read it as words with --text {name}'
        )
    if is_kept.all() or not (is_kept.any() or has_others):
        return table
    constants, identifiers = tuple(names[is_constant]), tuple(names[is_identifier])
    notes = [f"Set aside as constant: {listing(constants)}."] * bool(constants)
    way_out = "--text reads one as words" if is_prose.any() else "--include keeps one"
    notes += [f"Set aside as identifiers or free text: {listing(identifiers)}. {way_out}."] * bool(
        identifiers
    )
    return replace(
        table,
        data=data.select(np.flatnonzero(is_kept)),
        roles=replace(table.roles, exclude=(*table.roles.exclude, *constants, *identifiers)),
        notes=(*table.notes, *notes),
        given=data.schema.names,
        constants=constants,
        identifiers=identifiers,
    )


def _note_giveaways(data: Dataset) -> list[str]:
    """It only tells, since setting a column aside by the labels would leak them."""
    rng, most = np.random.default_rng(0), 20 * SAMPLE_ROWS
    strata = [np.flatnonzero(data.strata == each) for each in np.flatnonzero(np.bincount(data.strata))]
    drawn = [rng.choice(rows, min(len(rows), most), replace=False) for rows in strata]
    turns = np.concatenate([np.arange(len(rows)) for rows in drawn])
    # By turns, so that a rare class is in any sample.
    by_turns = np.concatenate(drawn)[np.argsort(turns, kind="stable")]
    suspects = np.arange(data.n_features)
    for n_rows in (SAMPLE_ROWS, most):
        rows = np.random.default_rng(1).permutation(by_turns[:n_rows])
        blocks = (block for _, block in column_blocks(data.values, rows, suspects))
        found = [
            _sorts_target(block, data.labels[rows], bool(data.classes), len(suspects)) for block in blocks
        ]
        suspects = suspects[np.concatenate(found)] if found else suspects
    names = listing(f'"{data.schema.names[column]}"' for column in suspects)
    advice = "If that is not known before the outcome, --exclude it."
    return [f"The target follows almost exactly from one column alone: {names}. {advice}"] * bool(
        len(suspects)
    )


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
    is_named = np.array([bool(ID_NAME.search(name)) for name in data.schema.names])
    for column in np.flatnonzero(data.schema.is_categorical | is_named | counts_rows):
        values = data.values[:, column]
        known = values[~np.isnan(values)]
        if data.schema.is_categorical[column] or is_named[column]:
            is_distinct = len(pd.unique(known)) >= DISTINCT_SHARE * max(len(known), data.n_rows / 2)
            found[column] = is_distinct and (known == known.round()).all()
        else:
            found[column] = values[0] in (0, 1) and (np.diff(values) == 1).all()
    return found


def _sorts_target(values: Array, labels: Array, are_classes: bool, n_suspects: int) -> Array:
    """Whether each column puts like targets side by side. Values go by column, and then row at random."""
    kinds, ranks = np.unique(labels, return_inverse=True)

    def disorder(ordered: Array) -> Array:
        steps = np.abs(np.diff(ordered))
        return (steps > 0 if are_classes else steps).sum(axis=-1) - (len(kinds) - 1)

    by_chance = disorder(ranks)
    is_telling = by_chance >= LEAST_ROWS + np.log2(1 + n_suspects)
    return is_telling & (disorder(ranks[np.argsort(values)]) <= GIVEAWAY_SHARE * by_chance)

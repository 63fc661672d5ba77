"""Find the columns that nearly give the target away. They are named and never dropped: only the user knows
whether a column is available before the outcome.
"""

import numpy as np
import pandas as pd

from fsframe.arrays import Array
from fsframe.data.checks.identifiers import has_one_target_each
from fsframe.data.dataset import Dataset
from fsframe.data.slicing import cells_at, column_blocks

SAMPLE_ROWS = 1000
LEAST_CLASS_ROWS = 100  # That a sample takes of a larger class, however rare the others are.
LEAST_EVIDENCE = 20  # The exceptions that chance would give, so that having almost none means something.
LEAST_STEPS = 12  # The same for changes of target between neighbours.
# Sorted by the column, neighbours' targets may differ by this share of what they would by chance.
MOST_DISORDER = {"classification": 0.05, "regression": 0.1}
SUSPECT_DISORDER = 0.35
COPY_RECALL = 0.97  # Of a column with about as many values as there are classes.
LOOKUP_RECALL = 0.985  # Of one with more.
EMPTY_SHARE = 0.2  # Of the one class that a field is filled or empty for.
FILLED_SHARE = 0.4  # The same where a placeholder stands for empty.
MOST_EXCEPTIONS = 0.03  # Of the rows of other classes that chance would fill.

FOLLOWS = "the target follows almost exactly from it"


def find_leaks(data: Dataset) -> dict[str, str]:
    """Each column's name, and why it is suspect. A sample clears most, and all rows judge the rest."""
    rows = _independent_rows(data)
    sample, columns = _balanced_sample(data, rows), np.arange(data.n_features)
    if data.is_sparse:
        columns = np.flatnonzero(np.diff(data.values.indptr) >= FILLED_SHARE * data.minority_rows)
    leaks, labels = {}, data.labels[sample]
    for some, block in column_blocks(cells_at(data.values, sample, columns), slice(None), slice(None)):
        disorder = _disorder(block, labels, bool(data.classes), len(columns))
        is_suspect = disorder <= SUSPECT_DISORDER
        if data.classes:
            is_suspect |= _filled_classes(block, labels, slack=2) >= 0
        for column, own in zip(columns[some][is_suspect], disorder[is_suspect], strict=True):
            if reason := _reason(data, data.column(column)[rows], data.labels[rows], own):
                leaks[data.schema.names[column]] = reason
    return leaks


def _reason(data: Dataset, values: Array, labels: Array, disorder: float) -> str | None:
    if disorder <= MOST_DISORDER[data.task]:
        return FOLLOWS
    if not data.classes:
        return None
    is_known = ~np.isnan(values)
    if disorder <= SUSPECT_DISORDER and _is_lookup(values[is_known], labels[is_known]):
        return FOLLOWS
    (label,) = _filled_classes(values[np.newaxis], labels)
    return (
        f'it is filled in, or left empty, only for the class "{data.classes[label]}"' if label >= 0 else None
    )


def _independent_rows(data: Dataset) -> Array:
    """One row of each record, and of each group if the target belongs to the groups.

    Otherwise any column would sort like targets side by side.
    """
    is_by_group = data.groups is not None and has_one_target_each(data.groups, data.labels)
    units = data.groups if is_by_group else data.copies
    return np.arange(data.n_rows) if units is None else np.unique(units, return_index=True)[1]


def _balanced_sample(data: Dataset, rows: Array) -> Array:
    """In random order, so that a column's ties fall at random."""
    rng = np.random.default_rng(0)
    strata = [rows[data.strata[rows] == each] for each in np.unique(data.strata[rows])]
    second = sorted(map(len, strata))[-2:][0]
    most = max(LEAST_CLASS_ROWS, min(second, SAMPLE_ROWS // len(strata)))
    return rng.permutation(np.concatenate([rng.choice(own, min(len(own), most), False) for own in strata]))


def _disorder(values: Array, labels: Array, are_classes: bool, n_columns: int) -> Array:
    """For each column, from 0 if it puts like targets side by side to about 1 for chance."""
    kinds, ranks = np.unique(labels, return_inverse=True)
    is_empty = np.isnan(values)
    n_known = len(labels) - is_empty.sum(axis=1, keepdims=True)

    def steps(ordered: Array) -> Array:
        """Between the rows that have a value, which come first."""
        sizes = np.abs(np.diff(ordered)) * (np.arange(1, len(labels)) < n_known)
        return (sizes > 0 if are_classes else sizes).sum(axis=-1) - (len(kinds) - 1)

    by_chance = steps(ranks[np.argsort(is_empty, kind="stable")] if is_empty.any() else ranks)
    least = max(LEAST_STEPS + np.log2(1 + n_columns), FILLED_SHARE * (np.diff(ranks) != 0).sum())
    is_telling = np.minimum(by_chance, n_known[:, 0]) >= least
    return np.where(is_telling, steps(ranks[np.argsort(values)]) / np.maximum(by_chance, 1), 1.0)


def _is_lookup(values: Array, labels: Array) -> bool:
    """Whether the other rows with a row's value tell its class. Classes count equally."""
    levels, sizes = pd.factorize(values)[0], np.bincount(labels)
    if levels.max() > len(values) / 2:
        return False
    table = np.bincount(levels * len(sizes) + labels, minlength=(levels.max() + 1) * len(sizes))
    table, sizes = table.reshape(-1, len(sizes))[:, sizes > 0], sizes[sizes > 0]
    is_told = (table > 1) & (np.arange(len(sizes)) == (table / sizes).argmax(axis=1, keepdims=True))
    recall = np.mean((table * is_told).sum(axis=0) / sizes)
    return bool(recall >= (COPY_RECALL if len(table) <= len(sizes) + 1 else LOOKUP_RECALL))


def _filled_classes(values: Array, labels: Array, slack: float = 1) -> Array:
    """For each column, the one class that it is filled for, or empty for, or else -1.

    A placeholder such as 0 or "none" counts as empty, but only against the smaller of two classes. Ordinary
    flags often rule out a rare class.
    """
    found, is_empty, sizes = np.full(len(values), -1), np.isnan(values), np.bincount(labels)
    for label in np.flatnonzero((sizes > 0) & (sizes < len(labels))):
        is_own = labels == label
        marks = [(is_empty, EMPTY_SHARE), (~is_empty, EMPTY_SHARE)] if is_empty.any() else []
        if len(sizes) == 2 and sizes[label] <= 0.6 * len(labels):
            others = values[:, ~is_own][:, :: 1 + len(labels) // 100]
            marks.append((values != np.sort(others)[:, [others.shape[1] // 2]], FILLED_SHARE))
        for is_marked, least_share in marks:
            n_own, n_all = is_marked[:, is_own].sum(axis=1), is_marked.sum(axis=1)
            by_chance = n_all * (1 - is_own.mean())
            is_clear = (by_chance >= LEAST_EVIDENCE / slack) & (
                n_all - n_own <= slack * MOST_EXCEPTIONS * by_chance
            )
            found[is_clear & (n_own >= least_share / slack * sizes[label])] = label
    return found

"""Find the rows that are copies of one record. A model tested on a copy of a training row looks too good.

Columns with few values make rows equal by chance, and new rows will repeat those too. So equal rows count as
copies only where there are clearly more of them than their values explain.
"""

from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from fsframe.arrays import Array
from fsframe.data.checks.chance_repeats import MOST_PARTS, hash_rows, twins_by_chance
from fsframe.data.checks.identifiers import ID_NAME
from fsframe.data.dataset import Dataset
from fsframe.data.labels import FEW_ROWS

USUAL_TWINS = 2  # A row that chance repeats this often is never a copy.
CHANCE_MARGIN = 3  # The estimate of chance may be too low by this factor.
STANDARD_ERRORS = 4
LARGEST_SHARE = 0.25  # Of all rows. More equal rows than this are a default, such as all zeros,
LARGEST_MIXED_SHARE = 0.02  # and so are more than this that differ in their targets.
MOST_DISAGREEMENT = 0.1  # The share of near-copies that may differ in their targets.
BRIEF_WORDS = 4
MOST_STAMPS = 5
LEAST_PATTERNS = 12  # Distinct rows of a class, to judge it by their counts.
OVERSAMPLING = 2  # So many times as often as other classes' rows, beyond what their values explain.
STAMP_SHARE = 0.8  # Of the pairs of nearly equal rows, which a stamp must tell apart.
LEAST_STAMPED = 5  # Fewer rows that nearly equal others are a coincidence.
SAMPLED_PAIRS = 200
PROBED_COLUMNS = 4


class Copies(NamedTuple):
    """A *stamp* is a column that differs between copies, such as an id or the time of loading."""

    records: Array  # For each row, the number of its record.
    stamps: list[str]

    @property
    def n_copies(self) -> int:
        """The rows beyond the first of each record."""
        return len(self.records) - int(np.count_nonzero(np.bincount(self.records)))


def find_copies(data: Dataset) -> Copies | None:
    values, n_named = _comparable(data)
    if not values.size:
        return None
    names, columns = data.schema.names[:n_named], np.arange(values.shape[1])
    declared = {n for n, name in enumerate(names) if name in data.schema.dates or ID_NAME.search(name)}
    # Copies agree in three fifths of the columns, so a few columns from each of three can rule them out.
    probes = [np.setdiff1d(some, list(declared))[:PROBED_COLUMNS] for some in np.array_split(columns, 5)[:3]]
    if not any(_has_repeats(hash_rows(values, some)) for some in probes):
        return None
    fifths = [hash_rows(values, some) for some in np.array_split(columns, 5)]
    hashes = np.sum(fifths, axis=0)
    shares = _near_misses(values, fifths, hashes)[:n_named]
    usual, occasional = (set(np.flatnonzero(shares > least).tolist()) for least in (STAMP_SHARE, 0))
    candidates = [set(), declared, declared | usual]
    if usual and len(occasional) <= MOST_STAMPS:  # A batch may only tell the original from its copies.
        candidates.append(declared | occasional)
    found = Copies(np.arange(data.n_rows), [])
    for stamps in dict.fromkeys(tuple(sorted(each)) for each in candidates):
        others = np.delete(columns, stamps)
        records = _beyond_chance(data, values, others, hashes - hash_rows(values, np.array(stamps, np.intp)))
        if records is not None:
            wider = Copies(joined(found.records, records), [names[column] for column in stamps])
            found = wider if wider.n_copies >= found.n_copies + (LEAST_STAMPED if stamps else 1) else found
    return found if found.n_copies else None


def with_copies(data: Dataset, records: Array) -> Dataset:
    """Groups that share a record become one, unless that chains most of them together."""
    if data.groups is None:
        return replace(data, copies=records)
    groups = joined(data.groups, records)
    if np.bincount(groups).max() > max(data.n_rows / 2, np.bincount(data.groups).max()):
        groups = data.groups[first_copies(records)]
    return replace(data, copies=records, groups=groups)


def first_copies(records: Array) -> Array:
    """For each row, the first row of its record."""
    _, firsts, owners = np.unique(records, return_index=True, return_inverse=True)
    return firsts[owners]


def joined(one: Array, other: Array) -> Array:
    """Number the rows so that those that share a number in either array, directly or not, share one."""
    one, other = pd.factorize(one)[0], pd.factorize(other)[0]
    if one.max() + 1 == len(one):
        return other
    from scipy.sparse import coo_array  # Slow to import, and few tables get here.
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(one)), (one, len(one) + other)), shape=(2 * len(one), 2 * len(one)))
    return pd.factorize(connected_components(links, directed=False)[1][one])[0]


def _comparable(data: Dataset) -> tuple[Array, int]:
    """Dense values that are equal where the rows are, and how many of the columns are the data's own."""
    if not data.is_sparse:
        return data.values, data.n_features
    from scipy.sparse import csc_array

    n_own = data.schema.n_plain if data.schema.vocabulary or data.n_features <= MOST_PARTS else 0
    rest = data.values[:, n_own:]
    known = csc_array((np.nan_to_num(rest.data, nan=np.pi), rest.indices, rest.indptr), rest.shape)
    # A random mixture of a block's values tells one sparse row from any other.
    columns, n_blocks = np.arange(rest.shape[1]), min(MOST_PARTS // 2, rest.shape[1])
    shares = np.random.default_rng(0).random(len(columns))
    mixer = csc_array((shares, (columns, columns % max(1, n_blocks))), (len(columns), n_blocks))
    return np.vstack([data.values[:, :n_own].T.toarray(), (known @ mixer).T.toarray()]).T, n_own


def _has_repeats(hashes: Array) -> bool:
    return not np.diff(np.sort(hashes)).all()


def _near_misses(values: Array, fifths: list[Array], hashes: Array) -> Array:
    """For each column, the share of nearly equal rows that differ in it. They agree in three fifths."""
    differences = []
    for partial in (hashes - one - other for one, other in combinations(fifths, 2)):
        if not _has_repeats(partial):
            continue
        order = np.argsort(partial, kind="stable")
        pairs = np.flatnonzero((np.diff(partial[order]) == 0) & (np.diff(hashes[order]) != 0))
        pairs = pairs[:: 1 + len(pairs) // SAMPLED_PAIRS]
        one, other = values[order[pairs]], values[order[pairs + 1]]
        differs = (one != other) & ~(np.isnan(one) & np.isnan(other))
        differences += list(differs[differs.sum(axis=1) <= min(MOST_STAMPS, (values.shape[1] - 1) // 2)])
    return np.mean(differences, axis=0) if differences else np.zeros(values.shape[1])


def _beyond_chance(data: Dataset, values: Array, columns: Array, hashes: Array) -> Array | None:
    """Each row's record, by these columns. A *pattern* is a distinct row."""
    if not len(columns) or not _has_repeats(hashes):
        return None
    _, firsts, patterns, counts = np.unique(hashes, True, True, True)
    is_mixed = np.bincount(patterns, data.labels != data.labels[firsts][patterns]) > 0
    is_exact = len(columns) == values.shape[1]
    if not is_exact and not _share_targets(data, patterns, counts, is_mixed):
        return None
    twins = twins_by_chance(values, columns, firsts, counts)
    largest = np.where(is_mixed, LARGEST_MIXED_SHARE, LARGEST_SHARE) * data.n_rows
    is_unusual = (twins < USUAL_TWINS) & (counts <= np.maximum(largest, FEW_ROWS))
    is_copied = _repeat_too_often(data, patterns, counts, twins, is_unusual, _find_brief(data)[firsts])
    records = np.where(is_copied[patterns], firsts[patterns], np.arange(data.n_rows))
    if is_exact and data.classes and not data.is_sparse:
        records = joined(records, _in_coarse_table(data.labels, patterns, counts / (1 + twins)))
    return records


def _repeat_too_often(
    data: Dataset, patterns: Array, counts: Array, twins: Array, is_unusual: Array, is_brief: Array
) -> Array:
    """Flags the repeated patterns, if the table or one class has far more than chance would repeat."""
    chances, is_copied = -np.expm1(-CHANCE_MARGIN * twins), np.zeros(len(counts), bool)
    for rows in [slice(None), *(data.strata == stratum for stratum in np.unique(data.strata))]:
        own = patterns[rows][is_unusual[patterns[rows]]]
        brief = np.unique(own[is_brief[own]])
        if (counts[brief] > 1).sum() < len(brief) / 2:
            own = own[~is_brief[own]]
        repeated = own[counts[own] > 1]
        noise = np.sqrt(2 * chances[own] @ (1 - chances[own]))  # Twice, since repeats come in pairs.
        is_copied[repeated] |= len(repeated) > chances[own].sum() + STANDARD_ERRORS * noise
    return is_copied


def _in_coarse_table(labels: Array, patterns: Array, excess: Array) -> Array:
    """Each row's record where most rows repeat by chance too, so that only the counts can tell.

    A class was loaded k times if k divides all its counts. It was oversampled if its patterns have a far
    greater `excess`, of their count over chance, than those of the other classes.
    """
    records = np.arange(len(labels))
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        rows = rows[np.argsort(patterns[rows], kind="stable")]
        own, counts = np.unique(patterns[rows], return_counts=True)
        if len(own) < LEAST_PATTERNS:
            continue
        mine, others = np.log(excess[own]), np.log(excess[np.unique(patterns[labels != label])])
        lead, noise = (
            mine.mean() - others.mean(),
            np.sqrt(mine.var() / len(mine) + others.var() / len(others)),
        )
        if (times := np.gcd.reduce(counts)) > 1 and counts.max() > times:
            records[rows] = rows[::times].repeat(times)
        elif lead > max(np.log(OVERSAMPLING), STANDARD_ERRORS * noise) and mine.mean() > 0:
            records[rows] = rows[first_copies(patterns[rows])]
    return records


def _share_targets(data: Dataset, patterns: Array, counts: Array, is_mixed: Array) -> bool:
    """Whether, in each class, nearly equal rows agree on the target. Otherwise they are not one record."""
    is_repeated = counts[patterns] > 1
    strata = data.strata[is_repeated]
    n_mixed, n_repeated = np.bincount(strata, is_mixed[patterns][is_repeated]), np.bincount(strata)
    return bool((n_mixed <= MOST_DISAGREEMENT * n_repeated).all())


def _find_brief(data: Dataset) -> Array:
    """Rows of a few words. People repeat "ok, thanks", so these are copies only where most of them repeat."""
    if not data.is_sparse:
        return np.zeros(data.n_rows, bool)
    ngrams = data.schema.vocabulary.text_params.ngrams if data.schema.vocabulary else 1
    return np.bincount(data.values.indices, minlength=data.n_rows) <= BRIEF_WORDS * ngrams

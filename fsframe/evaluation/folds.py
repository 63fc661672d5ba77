"""Split rows so that classes stay in proportion, groups stay whole and time runs forward."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from fsframe.arrays import Array
from fsframe.data.checks.copies import first_copies
from fsframe.data.dataset import Dataset
from fsframe.errors import InputError, flag, plural

HOLDOUT_PARTS = 4  # One of them is held out.


class Fold(NamedTuple):
    train: Array
    test: Array


class SplitterError(InputError):
    """The user's splitter cannot split the rows that validation leaves."""


def require_enough_rows(data: Dataset, n_folds: int) -> None:
    """Refuse data in which fewer than two classes, or too few groups, could reach every fold."""
    if n_folds < 2:
        raise InputError(f"{flag('folds')} must be at least 2, not {n_folds}.")
    amounts = [("the data", data.n_rows, "row")]
    if data.classes:
        second = np.argsort(-data.class_counts, kind="stable")[1]
        amounts = [(f'class "{data.classes[second]}"', data.minority_rows, "row")]
    if data.groups is not None:
        amounts.append(("the data", len(np.unique(data.groups)), "group"))
    for owner, count, unit in amounts:
        if count < n_folds:
            way_out = f"Use {flag('folds')} {count}, or add" if count > 2 else "Add"
            raise InputError(
                f"{owner} has {plural(count, unit)}, too few for {n_folds} folds. {way_out} {unit}s."
            )


def make_folds(data: Dataset, n_folds: int, seed: int, least_rows: int = 1) -> list[Fold]:
    """Stratified folds or, for rows in time order, forward ones.

    Early forward folds are left out until two classes have `least_rows` to train on.
    """
    if data.order is None:
        blocks = _deal(data, n_folds, seed)
        folds = [Fold(np.flatnonzero(blocks != b), np.flatnonzero(blocks == b)) for b in np.unique(blocks)]
    else:
        blocks = _cut_by_time(data.order, n_folds + 1)
        folds = [_forward(data, blocks, block) for block in np.unique(blocks)]
        folds = [fold for fold in folds if is_varied(data, fold.train, least_rows)]
    return _checked(data, folds)


def make_holdout(data: Dataset, seed: int, n_parts: int = HOLDOUT_PARTS) -> Fold:
    """Hold out one of `n_parts`: the latest rows if they have an order, and never part of a group."""
    if data.order is not None:
        blocks = _cut_by_time(data.order, n_parts)
        return _checked(data, [_forward(data, blocks, blocks.max())])[0]
    blocks = _deal(data, n_parts, seed)
    held_out = blocks == blocks.max()  # Dealt last, so the rarest rows go to training first.
    return _checked(data, [Fold(np.flatnonzero(~held_out), np.flatnonzero(held_out))])[0]


def resolve_folds(data: Dataset, cv: Any, seed: int) -> list[Fold]:
    """Folds from a number, a scikit-learn splitter, or pairs of row numbers."""
    if isinstance(cv, int | np.integer):
        require_enough_rows(data, int(cv))
        return make_folds(data, int(cv), seed)
    rows = np.arange(data.n_rows)
    try:
        with warnings.catch_warnings():  # `splits_groups` tells whether ignoring them did any harm.
            warnings.filterwarnings("ignore", "The groups parameter is ignored")
            pairs = cv.split(data.values, data.labels, data.groups) if hasattr(cv, "split") else cv
            folds = [Fold(rows[train], rows[test]) for train, test in pairs]
    except (TypeError, IndexError) as error:
        raise InputError(
            f"cv must be a whole number, a splitter, or pairs of row numbers: {error}."
        ) from error
    except ValueError as error:
        raise InputError(f"{_named(cv)} cannot split these rows: {str(error).rstrip('.')}.") from error
    if not folds:
        raise InputError("cv gave no folds. A generator can be used only once, so pass a list.")
    if any(np.isin(fold.test, fold.train).any() for fold in folds):
        raise InputError("cv puts a row on both sides of a fold. Keep training and test rows apart.")
    if data.copies is not None and not has_fixed_rows(cv):
        firsts = first_copies(data.copies)  # Each copy goes wherever the splitter put the first.
        folds = [Fold(*(rows[np.isin(firsts, side)] for side in fold)) for fold in folds]
    try:
        return _checked(data, [fold for fold in folds if len(fold.test)])
    except InputError as error:
        raise InputError(f"under {_named(cv)}, {error}") from None


def last_fold(data: Dataset, cv: Any, folds: list[Fold]) -> list[Fold]:
    """A splitter's last fold, as the hold-out."""
    if not is_varied(data, folds[-1].test):
        raise InputError(
            f"the last fold of {_named(cv)} is the hold-out, but the target does not vary in its "
            f"{plural(len(folds[-1].test), 'row')}. Use {flag('validate')} nested, or another splitter."
        )
    return folds[-1:]


def inner_folds(data: Dataset, cv: Any, rows: Array, seed: int) -> list[Fold]:
    """A splitter's folds within one outer fold's training rows."""
    if hasattr(cv, "test_fold"):
        cv = type(cv)(cv.test_fold[rows])
    try:
        return resolve_folds(data.take(rows), cv, seed)
    except InputError as error:
        raise SplitterError(
            f"{_named(cv)} cannot split the {plural(len(rows), 'row')} that validation leaves for a search. "
            f"Use another splitter, a number as cv, or {flag('validate')} none."
        ) from error


def _named(cv: Any) -> str:
    return f"the splitter {type(cv).__name__}" if hasattr(cv, "split") else "cv"


def has_fixed_rows(cv: Any) -> bool:
    """Whether `cv` assigns rows to folds by their numbers, as PredefinedSplit and a list of pairs do."""
    if isinstance(cv, int | np.integer | None):
        return False
    return hasattr(cv, "test_fold") or not hasattr(cv, "split")


def require_every_row(data: Dataset, n_rows: int, cv: Any) -> None:
    if data.n_rows < n_rows and has_fixed_rows(cv):
        raise InputError(
            "rows of weight 0 are dropped, which would shift cv's row numbers. Remove them first."
        )


def splits_groups(data: Dataset, folds: list[Fold]) -> bool:
    """Whether a fold tests on a group or a record that it also trains on."""
    units = data.units
    return units is not None and any(np.isin(units[test], units[train]).any() for train, test in folds)


def _deal(data: Dataset, n_blocks: int, seed: int) -> Array:
    """Each row's block. Groups are dealt out like cards, sorted so that like follows like."""
    units = np.arange(data.n_rows) if data.units is None else np.unique(data.units, return_inverse=True)[1]
    sizes = np.bincount(units)
    rarity = np.argsort(np.argsort(np.bincount(data.strata), kind="stable"))[data.strata]
    rarest = np.full(len(sizes), rarity.max())
    np.minimum.at(rarest, units, rarity)
    rare_rows = np.bincount(units, rarity == rarest[units])
    shuffle = np.random.default_rng(seed).permutation(len(sizes))
    # Sizes count by order of magnitude, which leaves the seed something to shuffle.
    order = np.lexsort((shuffle, -np.log2(sizes).round(), -np.log2(rare_rows).round(), rarest))
    blocks = np.empty(len(sizes), np.intp)
    blocks[order] = np.arange(len(sizes)) % n_blocks
    return blocks[units]


def _cut_by_time(order: Array, n_blocks: int) -> Array:
    """Each row's block. Rows of the same time share one."""
    return np.searchsorted(np.sort(order), order) * n_blocks // len(order)


def _forward(data: Dataset, blocks: Array, block: int) -> Fold:
    earlier, test = blocks < block, np.flatnonzero(blocks == block)
    if data.units is not None:
        earlier &= ~np.isin(data.units, data.units[test])
    return Fold(np.flatnonzero(earlier), test)


def is_varied(data: Dataset, rows: Array, least_rows: int = 1) -> bool:
    """Whether these rows hold `least_rows` of two classes, or a regression target that varies."""
    labels = data.labels[rows]
    if not data.classes:
        return len(rows) >= 2 * least_rows and bool(labels.min() < labels.max())
    return bool(np.count_nonzero(np.bincount(labels) >= least_rows) >= 2)


def _checked(data: Dataset, folds: list[Fold]) -> list[Fold]:
    if (
        folds
        and all(is_varied(data, fold.train) for fold in folds)
        and is_varied(data, np.concatenate([fold.test for fold in folds]))
    ):
        return folds
    if not data.classes:
        raise InputError("the rows cannot be split so that the target varies on each side. Add rows.")
    if data.order is not None and data.groups is not None:
        cause = f"Later groups must differ from earlier ones: drop {flag('groups')} or {flag('order_by')}."
    elif data.order is not None:
        cause = f"Each class must occur both early and late: check {flag('order_by')}."
    elif data.groups is not None:
        cause = f"Each class must occur in several groups: check {flag('groups')}."
    elif data.copies is not None:
        cause = "Copies of a row stay together, so add different rows of the rarer class."
    else:
        cause = "Add rows of the rarer class."
    raise InputError(f"the rows cannot be split with two classes on each side. {cause}")

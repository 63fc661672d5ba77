"""Aim a subset's next move: add what explains its out-of-fold residuals, and drop what it uses least."""

from typing import NamedTuple

import numpy as np

from fsframe.arrays import Array, Mask, Matrix
from fsframe.data.features import Features
from fsframe.evaluation.scorer import Scorer
from fsframe.search.guide import Guide

CANDIDATES = 300  # The guide's best columns. Among more, the best evidence would be luck.
MOST_ROWS = 20_000
MOST_LEVELS = 16
FEW_ROWS = 400  # Under this, a column gets three levels.
PARTNERS = 3  # The most important members, within whose halves a column may act.
PRIOR_ROWS = 2
TINY = 1e-20  # No odds may be 0.
REACH = 3  # The odds of adding a feature halve at this place in the order of evidence.
AIMED_SHARE = 0.9  # Of the additions. The guide's ranking decides the others.
LEAST_USE = 0.2  # Added to a member's share of the mean importance, so that no one member takes every drop.


class Odds(NamedTuple):
    """The odds of adding each feature to a subset, and of dropping it."""

    add: Array
    drop: Array


class Aim:
    """Works out odds from a subset's predictions. That takes no evaluation."""

    def __init__(self, scorer: Scorer, features: Features, guide: Guide) -> None:
        data = scorer.data
        self._scorer, self._features, self._guide = scorer, features, guide
        rows = np.concatenate([fold.test for fold in scorer.folds])
        is_kept = np.isin(rows, data.thin_majority(rows, np.random.default_rng(0)))
        self._sample = np.flatnonzero(is_kept)[:: 1 + is_kept.sum() // MOST_ROWS]
        rows = rows[self._sample]
        self._columns = np.sort(np.argsort(guide.ranks[features.owners], kind="stable")[:CANDIDATES])
        blocks = data.levels(self._columns, rows)
        self._levels = np.array([_merged(levels, len(rows)) for _, block in blocks for levels in block])
        self._indicators = _indicators(self._levels)
        self._weights = data.row_weights[rows]
        if data.classes:  # The classes count equally.
            self._weights = self._weights / np.bincount(data.labels[rows], self._weights)[data.labels[rows]]

    def odds(self, mask: Mask) -> Array:
        """The fields of `Odds`, as two rows."""
        guide, columns = self._guide, self._features.to_columns(mask)
        measured = self._scorer.measurement(columns)
        importances = np.zeros(len(columns))
        for answer in measured.by_fold:
            importances[columns] += 0 if answer.importances is None else answer.importances
        members = np.flatnonzero(mask)
        use = self._features.total(importances)[members]
        drop = 1 / guide.promise
        if use.any():
            drop[members] = 1 / (use / use.mean() + LEAST_USE)
        if measured.outputs is None or not np.isfinite(measured.outputs).all():
            return np.array([guide.promise, drop], np.float32).clip(TINY)

        evidence = np.full(len(mask), -np.inf)
        partners = np.argsort(-importances[self._columns] - columns[self._columns], kind="stable")
        splits = [
            self._levels[each] > self._levels[each].mean()
            for each in partners[: min(PARTNERS, columns.sum())]
        ]
        residuals = self._residuals(measured.outputs)
        by_column = [
            _explained(self._indicators, residuals, sides)
            for sides in (np.zeros(len(residuals), bool), *splits)
        ]
        np.maximum.at(evidence, self._features.owners[self._columns], np.max(by_column, axis=0))
        evidence[mask] = -np.inf
        places = np.argsort(np.argsort(-evidence, kind="stable"))
        aimed = 1 / (1 + (places / REACH) ** 3)
        promised = guide.promise / (guide.promise[~mask].sum() or 1)
        return np.array(
            [AIMED_SHARE * aimed / aimed.sum() + (1 - AIMED_SHARE) * promised, drop], np.float32
        ).clip(TINY)

    def _residuals(self, outputs: Array) -> Array:
        """By row and class. Of many classes, those that are mistaken most."""
        tested = self._scorer.tested
        errors = (tested.perfect_outputs[self._sample] - outputs[self._sample]) * self._weights[:, np.newaxis]
        worst = np.argsort(-np.square(errors).sum(axis=0), kind="stable")
        return errors[:, worst[: 1 if len(worst) <= 2 else 4]]


def _merged(levels: Array, n_rows: int) -> Array:
    """Small numbers from 0, in the same order."""
    levels = np.cumsum(np.bincount(levels) > 0)[levels] - 1
    most = 3 if n_rows < FEW_ROWS else MOST_LEVELS
    if levels.max() >= most:
        counts = np.bincount(levels)
        levels = ((np.cumsum(counts) - counts / 2) * most // n_rows)[levels]
    return levels.astype(np.uint8)


def _indicators(levels: Array) -> Matrix:
    """A sparse row for each level of each column, which marks the rows that have it."""
    from scipy.sparse import csc_array  # Slow to import.

    n_columns, n_rows = levels.shape
    cells = (levels.T + MOST_LEVELS * np.arange(n_columns, dtype=np.int32)).ravel()
    starts = n_columns * np.arange(n_rows + 1, dtype=np.int32)
    return csc_array((np.ones(len(cells)), cells, starts), (MOST_LEVELS * n_columns, n_rows))


def _explained(indicators: Matrix, residuals: Array, sides: Array) -> Array:
    """How well each column's levels explain the residuals within each side, as a standardised chi-squared.

    So a column gains nothing from having many levels.
    """
    statistics, freedom = np.zeros((2, indicators.shape[0] // MOST_LEVELS))
    for errors in residuals.T:
        centred = errors - (np.bincount(sides, errors) / np.bincount(sides).clip(1))[sides.astype(np.intp)]
        squared = centred**2
        by_side = np.column_stack([each * side for each in (centred, squared) for side in (~sides, sides)])
        sums, squares = (each.reshape(len(freedom), -1) for each in np.hsplit(indicators @ by_side, 2))
        statistics += (sums**2 / (squares + PRIOR_ROWS * squared.mean() + 1e-300)).sum(axis=1)
        freedom += np.maximum(1, np.count_nonzero(squares, axis=1) - 1 - sides.any())
    return (statistics - freedom) / np.sqrt(2 * freedom)

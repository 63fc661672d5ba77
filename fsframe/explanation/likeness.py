"""How alike two features are, from 0 to 1, whatever their kinds."""

import math
from functools import cache

import numpy as np
from scipy import sparse

from fsframe.arrays import Array, Mask
from fsframe.data.chi_squared import filter_scores
from fsframe.data.dataset import Dataset
from fsframe.data.features import Features
from fsframe.data.normal_scores import normal_scores

POOL = 3000  # Of more columns, those most related to the target. A likeness to a useful one shows there too.
CHANCE = 0.001  # That any of the pool passes `beyond_chance` by luck.


class Likeness:
    """The absolute correlation of normal scores or, with a category, the correlation ratio.

    A group is as alike as its best column.
    """

    def __init__(self, data: Dataset, features: Features, subset: Mask) -> None:
        is_pooled = np.ones(len(features), bool)
        if data.n_features > POOL:
            evidence = filter_scores(data, np.arange(data.n_rows))
            is_pooled = subset | features.holding(np.argsort(np.argsort(-evidence, kind="stable")) < POOL)
        self.pool = np.flatnonzero(is_pooled)
        columns = np.flatnonzero(features.to_columns(is_pooled))
        self._places = np.searchsorted(self.pool, features.owners[columns])
        self._scores = normal_scores(data, columns)
        self._levels = {
            place: _level_terms(self._scores[place])
            for place in np.flatnonzero(data.schema.is_categorical[columns])
        }
        freedom = max(self._scores.shape[1] - 3, 1)
        self.beyond_chance = math.tanh(math.sqrt(2 * math.log(data.n_features / CHANCE) / freedom))
        self.to = cache(self._to)

    def _to(self, feature: int) -> Array:
        """The likeness of each feature of the pool to that one. Outside the pool, it is like none."""
        likeness = np.zeros(len(self.pool))
        for own in np.flatnonzero(self.pool[self._places] == feature):
            by_column = np.abs(self._scores @ self._scores[own])
            if own in self._levels:
                by_column = _correlation_ratio(self._levels[own], self._scores)
            for other, levels in self._levels.items():
                ratio = _correlation_ratio(levels, self._scores[[own]])[0]
                by_column[other] = max(by_column[other], ratio)
            np.maximum.at(likeness, self._places, by_column)
        return likeness.clip(max=1)


def _level_terms(scores: Array) -> sparse.csr_array:
    """A row of length 1 for each level."""
    _, levels, counts = np.unique(scores, return_inverse=True, return_counts=True)
    return sparse.csr_array((counts[levels] ** -0.5, (levels, np.arange(len(scores)))))


def _correlation_ratio(levels: sparse.csr_array, scores: Array) -> Array:
    """How well the levels' means give each row of scores, less what so many levels explain by chance."""
    n_levels, n_rows = levels.shape
    if 2 * n_levels > n_rows:
        return np.zeros(len(scores))
    unexplained = 1 - np.square(levels @ scores.T).sum(axis=0)
    return np.sqrt((1 - unexplained * (n_rows - 1) / (n_rows - n_levels)).clip(0))

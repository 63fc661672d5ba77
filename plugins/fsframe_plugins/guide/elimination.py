"""Rank the features by the evaluator's own importances, dropping the weakest a few at a time."""

import numpy as np

from fsframe import Array, Search, filter_scores
from fsframe_plugins.guide.sizing import Step


class Elimination:
    """Recursive elimination. Each fold first ranks on its own training rows, so scores have no bias."""

    def __init__(self, search: Search) -> None:
        self._search = search
        # Each fold's features, best first. A step reorders only those that it still holds.
        self._rankings = np.tile(np.arange(search.n_features), (len(search.folds), 1))
        self._evidence = np.zeros(self._rankings.shape)
        self._is_joined = False
        self.has_importances = False

    @property
    def ranks(self) -> Array:
        """Each feature's place over all folds, from 0 for the best."""
        # On a log scale, one fold that lost a feature early cannot outvote the rest.
        standing = -np.log1p(places(self._rankings)).mean(axis=0)
        return places(self._best_first(standing, np.arange(len(standing))))

    def join_folds(self) -> None:
        """Make all folds hold the same features. Apart, each may keep another copy of one signal."""
        self._rankings[:] = np.argsort(self.ranks)
        self._evidence[:] = 0
        self._is_joined = True

    def run(self, sizes: list[int]) -> list[Step]:
        """Take a step to each size while the budget and the time last. Returns those that got a score."""
        if self._search.limits.n_subsets <= 1:
            return []
        steps = []
        for size in sizes:
            if (step := self.step(size)) is None:
                break
            if not np.isnan(step.score):
                steps.append(step)
        return steps

    def step(self, size: int) -> Step | None:
        """Score each fold's best features, and rank them anew."""
        search, held = self._search, places(self._rankings) < size
        evaluations = search.evaluate(held[:1]) if self._is_joined else search.evaluate([held], resample=True)
        if not evaluations:
            return None
        score, importances, resampled = evaluations[0]
        for fold, (own, mask) in enumerate(zip(importances, search.features.to_columns(held), strict=True)):
            evidence = self._evidence[fold]
            if own is not None:
                self.has_importances = True
                # A few trees see few of many columns, so earlier steps keep some say.
                evidence /= 2
                evidence += by_feature(search, own / (own.sum() or 1), np.flatnonzero(mask))
            elif not evidence.any() and not self._is_joined:
                scores = filter_scores(search.data, search.folds[fold].train)
                evidence[:] = by_feature(search, scores, np.arange(len(scores)))
        pooled = [self._evidence.sum(axis=0)] * len(held) if self._is_joined else self._evidence
        for ranking, evidence in zip(self._rankings, pooled, strict=True):
            ranking[:size] = ranking[:size][self._best_first(evidence[ranking[:size]], ranking[:size])]
        return Step(size, held, score, resampled)

    def _best_first(self, evidence: Array, features: Array) -> Array:
        return np.lexsort((-evidence, ~self._search.limits.required[features]))


def by_feature(search: Search, evidence: Array, columns: Array) -> Array:
    """For each feature, its best column's evidence and what the others have above the median.

    A plain sum would put a large group of noise above a useful column.
    """
    owners, median = search.features.owners[columns], np.median(evidence)
    base = np.zeros(search.n_features)
    base[owners] = -np.inf
    np.maximum.at(base, owners, np.minimum(evidence, median))
    return base + np.bincount(owners, np.maximum(evidence - median, 0), len(base))


def places(orders: Array) -> Array:
    """Where each feature stands in each order. It is what `argsort` gives, in linear time."""
    places = np.empty_like(orders)
    np.put_along_axis(places, orders, np.arange(orders.shape[-1]), axis=-1)
    return places

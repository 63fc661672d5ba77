"""Rank the features by dropping the weakest quarter at a time."""

from typing import NamedTuple

import numpy as np

from fsframe.arrays import Array, Masks
from fsframe.data.filter import filter_scores
from fsframe.evaluation.scorer import Scorer
from fsframe.search.ledger import Ledger
from fsframe.search.limits import Limits

KEPT_SHARE = 0.75
ONE_BY_ONE = 10  # From this size down, every feature matters.


class Step(NamedTuple):
    size: int
    held: Masks  # Each fold's features.
    score: float
    resampled: Array  # Empty once the folds are joined.


class Elimination:
    """At first each fold ranks on its own training rows, so the score of a step has no selection bias."""

    def __init__(self, scorer: Scorer, limits: Limits, ledger: Ledger) -> None:
        self._ledger = ledger
        self._scorer, self._features, self._required = scorer, limits.features, limits.required
        # Each fold's features, best first. A step reorders only those that it still holds.
        self._rankings = np.tile(np.arange(len(limits.features)), (len(scorer.folds), 1))
        self._evidence = np.zeros(self._rankings.shape)
        self._is_joined = False

    @property
    def ranks(self) -> Array:
        """Each feature's place over all folds, from 0 for the best."""
        # On a log scale, one fold that lost a feature early cannot outvote the rest.
        standing = -np.log1p(_places(self._rankings)).mean(axis=0)
        return _places(self._best_first(standing, np.arange(len(standing))))

    def join_folds(self) -> None:
        """From here on all folds hold the same features. Apart, each may keep another copy of one signal."""
        self._rankings[:] = np.argsort(self.ranks)
        self._evidence[:] = 0
        self._is_joined = True

    def step(self, size: int) -> Step:
        """Score each fold's best features, and rank them anew."""
        held = _places(self._rankings) < size
        masks, kind = self._features.to_columns(held), "ranking" if self._is_joined else "sizing"
        (detail,) = self._ledger.details(kind, masks[np.newaxis], self._scorer, resamples=not self._is_joined)
        for fold, importances in enumerate(detail.importances):
            evidence = self._evidence[fold]
            if importances is not None:
                # A few trees see few of many columns, so earlier steps keep some say.
                evidence /= 2
                evidence += self._features.pool(
                    importances / (importances.sum() or 1), np.flatnonzero(masks[fold])
                )
            elif not evidence.any() and not self._is_joined:
                scores = filter_scores(self._scorer.data, self._scorer.folds[fold].train)
                evidence[:] = self._features.pool(scores, np.arange(len(scores)))
        pooled = [self._evidence.sum(axis=0)] * len(held) if self._is_joined else self._evidence
        for ranking, evidence in zip(self._rankings, pooled, strict=True):
            ranking[:size] = ranking[:size][self._best_first(evidence[ranking[:size]], ranking[:size])]
        return Step(size, held, detail.score, detail.resampled)

    def _best_first(self, evidence: Array, features: Array) -> Array:
        return np.lexsort((-evidence, ~self._required[features]))


def _places(orders: Array) -> Array:
    """Where each feature stands in each order. It is what `argsort` gives, in linear time."""
    places = np.empty_like(orders)
    np.put_along_axis(places, orders, np.arange(orders.shape[-1]), axis=-1)
    return places


def falling_sizes(limits: Limits, most_steps: int, start: int, needed: int) -> list[int]:
    """From `start` to the fewest features by way of `needed`, in larger steps when few are allowed."""
    sizes = [start]
    while sizes[-1] > limits.smallest:
        floor = needed if sizes[-1] > needed else limits.smallest
        sizes.append(max(floor, round(sizes[-1] * KEPT_SHARE) if sizes[-1] > ONE_BY_ONE else sizes[-1] - 1))
    picks = np.linspace(0, len(sizes) - 1, min(most_steps, len(sizes))).round().astype(int)
    if (stop := sizes.index(needed)) and len(picks) > 1:
        picks[1 + np.abs(picks[1:] - stop).argmin()] = stop
    return [sizes[pick] for pick in picks]

"""The guide: evidence on each feature, and a size chosen without leaks.

Each fold drops a quarter of its features at a time, ranked on its own training rows, so the
score at each size is free of selection bias.
"""

from dataclasses import dataclass

import numpy as np

from fsframe.arrays import Array, Mask
from fsframe.evaluation.scorer import Measurement, Scorer
from fsframe.search.filter import filter_scores
from fsframe.search.limits import Limits

KEPT_SHARE = 0.75
ONE_BY_ONE = 10  # From this size down, every column matters.
TOLERANCE_RANGE = (0.001, 0.01)
LEAST_REACH = 5


@dataclass(frozen=True, eq=False)
class Guide:
    subset: Mask  # The best-ranked features, as many as the elimination chose.
    promise: Array  # The odds of adding each feature. The odds of dropping it are the inverse.
    tolerance: float  # A difference in score too small to pay for more features.


class Elimination:
    def __init__(self, scorer: Scorer, limits: Limits, most_steps: int) -> None:
        self._scorer, self._limits = scorer, limits
        n_features, n_folds = len(limits.required), len(scorer.folds)
        self.sizes = _sizes(limits, most_steps)
        self.scores: dict[int, float] = {}
        self._best: Measurement | None = None
        # Each fold's features, best first. A step reorders only those that it still holds.
        self._rankings = np.tile(np.arange(n_features), (n_folds, 1))
        self._evidence = np.zeros((n_folds, n_features))

    def step(self, size: int) -> None:
        held = np.sort(self._rankings[:, :size], axis=1)
        measurement = self._scorer.measure_by_fold(list(held))
        for fold, (columns, importances) in enumerate(zip(held, measurement.importances, strict=True)):
            evidence = self._evidence[fold]
            if importances is not None:
                # A few trees see few of many columns, so earlier steps keep some say.
                evidence[columns] = evidence[columns] / 2 + importances / (importances.sum() or 1)
            elif not evidence.any():
                evidence[:] = filter_scores(self._scorer.data, self._scorer.folds[fold].train)
            self._rankings[fold, :size] = columns[self._best_first(evidence[columns], columns)]
        if size <= self._limits.largest and not np.isnan(measurement.score):
            self.scores[size] = measurement.score
            if self._best is None or measurement.score > self._best.score:
                self._best = measurement

    def conclude(self) -> Guide:
        """The guide, from the steps taken so far."""
        size, tolerance = self._limits.largest, TOLERANCE_RANGE[0]
        if self._best is not None:
            tolerance = float(np.clip(self._scorer.resample([self._best]).std() / 2, *TOLERANCE_RANGE))
            size = min(size for size, score in self.scores.items() if score >= self._best.score - tolerance)
        # On a log scale, one fold that lost a feature early cannot outvote the rest.
        standing = -np.log1p(np.argsort(self._rankings, axis=1)).mean(axis=0)
        ranks = np.argsort(self._best_first(standing, np.arange(len(standing))))
        return Guide(ranks < size, 1 / (1 + (ranks / max(size, LEAST_REACH)) ** 3), tolerance)

    def _best_first(self, evidence: Array, columns: Array) -> Array:
        return np.lexsort((-evidence, ~self._limits.required[columns]))


def _sizes(limits: Limits, most_steps: int) -> list[int]:
    """Falling sizes from all features to the fewest, by larger steps when few are allowed."""
    sizes = [len(limits.required)]
    while sizes[-1] > limits.smallest:
        floor = limits.largest if sizes[-1] > limits.largest else limits.smallest
        sizes.append(max(floor, round(sizes[-1] * KEPT_SHARE) if sizes[-1] > ONE_BY_ONE else sizes[-1] - 1))
    picks = np.linspace(0, len(sizes) - 1, min(most_steps, len(sizes))).round().astype(int)
    cap = sizes.index(limits.largest)
    if cap and len(picks) > 1:  # The largest size allowed is the one that must not be skipped.
        picks[1 + np.abs(picks[1:] - cap).argmin()] = cap
    return [sizes[pick] for pick in picks]

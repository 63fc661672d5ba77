"""The guide: a ranking of the features, and how many of them are worth keeping."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from fsframe.arrays import Array, Mask
from fsframe.evaluation.scorer import Scorer
from fsframe.search.elimination import Step
from fsframe.search.population import diversity

DOUBLING_ERROR_SHARE = 0.5  # Twice the features must go this share of the way to a perfect score,
DOUBLING_RANGE = (0.0003, 0.005)  # held between these gains.
RISK = 10.0  # Standard errors at stake in a lone feature on which the folds disagree.
LEAST_REACH = 5


@dataclass(frozen=True)
class Sizing:
    """How many features are worth keeping, and the score that twice as many would have to gain."""

    size: int
    doubling_price: float = 0.0

    @classmethod
    def choose(cls, steps: Sequence[Step], scorer: Scorer, cap: int) -> Self:
        """From steps whose scores have no selection bias, largest first."""
        steps = steps[::-1]  # So that a tie goes to the smaller.
        sizes = np.array([step.size for step in steps])
        doubts = np.array([diversity(step.held) for step in steps])
        scores = np.array([step.score for step in steps])
        resampled = np.column_stack([step.resampled for step in steps])
        best, unit = scorer.scale
        price = unit * float(np.clip(DOUBLING_ERROR_SHARE * (best - scores.max()) / unit, *DOUBLING_RANGE))
        # Where the folds disagree, a few features are more likely the wrong ones than many are.
        risk = RISK * resampled[:, scores.argmax()].std() * doubts / sizes
        # The curve of few rows is jagged, and its peak is luck. The mean of many resamples' peaks is steady.
        peaks = sizes[((resampled - price * np.log2(sizes) - risk) / unit).round(12).argmax(axis=1)]
        return cls(min(cap, int(sizes[np.abs(np.log(sizes) - np.log(peaks).mean()).argmin()])), price)


@dataclass(frozen=True, eq=False)
class Guide:
    ranks: Array  # Each feature's place, from 0 for the best.
    sizing: Sizing

    @cached_property
    def subset(self) -> Mask:
        return self.ranks < self.sizing.size

    @cached_property
    def promise(self) -> Array:
        """The odds of adding each feature. The odds of dropping it are the inverse."""
        return 1 / (1 + (self.ranks / max(self.sizing.size, LEAST_REACH)) ** 3)

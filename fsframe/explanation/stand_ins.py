"""For each kept feature, the dropped ones that can take its place."""

from typing import NamedTuple

import numpy as np

from fsframe.arrays import Mask
from fsframe.data.features import Features
from fsframe.evaluation.scorer import Scorer
from fsframe.explanation.likeness import Likeness
from fsframe.explanation.swaps import excess_losses
from fsframe.search.cache import EvaluationCache

ALIKE = 0.7  # Without it, any noise could stand in for a feature whose own loss is too small to measure.
NEAR_COPY, NEAR_COPY_LOSS = 0.98, 0.02  # With that likeness, a loss in units that is still a copy's.
MOST_EACH = 10  # Tried for one feature, apart from near-copies.
STANDARD_ERRORS = 2


class Swap(NamedTuple):
    turn: int  # 0 for the most alike. Every kept feature gets a turn before any gets its next.
    unlikeness: float
    kept: int
    dropped: int


class StandIns(NamedTuple):
    of: dict[int, list[int]]  # By kept feature, the most alike first.
    n_untried: int


def find_stand_ins(
    scorer: Scorer, cache: EvaluationCache, features: Features, subset: Mask, most: int
) -> StandIns:
    """Put each alike feature in its place, for at most so many evaluations, and see what the score loses."""
    possible = sorted(_swaps(Likeness(scorer.data, features, subset), subset))
    swaps, found = possible[:most], {int(kept): list[int]() for kept in np.flatnonzero(subset)}
    masks = np.tile(subset, (1 + len(swaps), 1))
    for mask, swap in zip(masks[1:], swaps, strict=True):
        mask[[swap.kept, swap.dropped]] = False, True
    losses = excess_losses(scorer, cache, features.to_columns(masks), STANDARD_ERRORS)
    for swap, loss in zip(swaps, losses, strict=True):
        if loss <= (NEAR_COPY_LOSS if swap.unlikeness <= 1 - NEAR_COPY else 0):
            found[swap.kept].append(swap.dropped)
    return StandIns(found, len(possible) - len(swaps))


def _swaps(likeness: Likeness, subset: Mask) -> list[Swap]:
    swaps = []
    for kept in np.flatnonzero(subset).tolist():
        own = np.where(subset[likeness.pool], 0, likeness.to(kept))
        alike = np.flatnonzero(own >= max(ALIKE, likeness.beyond_chance))
        for turn, place in enumerate(alike[np.argsort(-own[alike], kind="stable")]):
            if turn < MOST_EACH or own[place] >= NEAR_COPY:
                swaps.append(Swap(turn, 1 - own[place], kept, int(likeness.pool[place])))
    return swaps

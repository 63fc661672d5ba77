"""The default guide: it ranks the features, chooses a size, and says how long searching on is worth it."""

from dataclasses import replace

import numpy as np

from fsframe import Array, Guide, Search, hookimpl
from fsframe_plugins.guide.elimination import Elimination
from fsframe_plugins.guide.screening import can_screen, rank_folds
from fsframe_plugins.guide.sizing import (
    Step,
    best_size,
    doubling_price,
    falling_sizes,
    is_past_peak,
    score_step,
)

SECOND_START = 40  # The second elimination starts from at least this many features,
SECOND_MARGIN = 3  # and from this many times the chosen size.
OWN_LEAD = 1.5  # Standard errors by which the evaluator's own ranking must be ahead, to be used instead.
ROUND_SIZES = (1, 2, 3, *(digit * 10**power for power in range(6) for digit in (5, 10, 20)))
SLOW_SIZES = 2  # Of those, the most that a slow evaluator scores.
# Evaluations without a gain, by whether a cap holds the size down and whether the evaluator is slow.
PATIENCE = {(False, False): 30, (False, True): 2, (True, False): 200, (True, True): 20}
UNCAPPED_ERRORS = 3  # The guard would reject a smaller gain.


@hookimpl
def fsframe_guide(search: Search) -> Guide:
    """Choose a size with at most half the budget, and score the ranking with at most a quarter."""
    limits, budget = search.limits, search.allowance.horizon.evaluations
    spare = 4 * search.n_features if budget is None else budget - search.evaluations
    sizes = falling_sizes(limits.smallest, spare // 2, search.n_features, limits.largest, search.is_slow)
    elimination = Elimination(search)
    curve = elimination.run(sizes[:1])

    if can_screen(search) and limits.n_subsets > 1:
        by_fold, ranks = rank_folds(search)
        steps = _screened_curve(search, by_fold, sizes[1:], curve)
        if not steps or not _prefers_own(search, elimination, steps):
            guide = _sized(search, ranks, [*curve, *steps])
            # Smaller subsets of the ranking fill the Pareto front, which a short search would not reach.
            smaller = [size for size in ROUND_SIZES[::-1] if limits.smallest <= size < guide.size]
            scored = np.array([guide.size, *smaller[: SLOW_SIZES if search.is_slow else None]])
            search.evaluate(ranks < scored[: spare // 4, np.newaxis])
            return guide
        left = spare // 2 - len(steps) - 1
        sizes = falling_sizes(
            limits.smallest, max(left, 0), search.n_features, limits.largest, search.is_slow
        )
        if len(sizes) < 3:  # The budget allows no second curve.
            return _sized(search, elimination.ranks, [*curve, *steps])

    guide = _sized(search, elimination.ranks, [*curve, *elimination.run(sizes[1:])])
    elimination.join_folds()
    start = min(search.n_features, max(SECOND_START, SECOND_MARGIN * guide.size))
    elimination.run(falling_sizes(limits.smallest, spare // 4, start, guide.size, search.is_slow))
    return replace(guide, ranks=elimination.ranks)


def _screened_curve(search: Search, by_fold: Array, sizes: list[int], first: list[Step]) -> list[Step]:
    """Score each fold's best features at falling sizes, until the score is clearly past its peak."""
    steps: list[Step] = []
    for size in sizes:
        if (step := score_step(search, by_fold < size)) is None:
            break
        steps.append(step)
        if size <= search.limits.largest and is_past_peak([*first, *steps], search):
            break
    return steps


def _prefers_own(search: Search, elimination: Elimination, steps: list[Step]) -> bool:
    """Whether the evaluator's importances choose clearly better than trees do, as a linear model's may."""
    if not elimination.has_importances:
        return False
    screened = next((step for step in steps if step.size == search.limits.largest), steps[-1])
    own = score_step(search, elimination.fold_ranks < screened.size)
    return own is not None and own.score - screened.score > OWN_LEAD * own.error_against(screened) > 0


def _sized(search: Search, ranks: Array, curve: list[Step]) -> Guide:
    largest = search.limits.largest
    if not curve:
        return Guide(ranks, largest)
    price = doubling_price(curve, search)
    size = min(largest, best_size(curve, price, search.unit))
    is_capped = size == largest < search.n_features
    nearest = sorted(curve, key=lambda step: abs(np.log(step.size / size)))[:2]
    least_gain = nearest[0].error_against(nearest[-1]) * (1 if is_capped else UNCAPPED_ERRORS)
    return Guide(ranks, size, price, PATIENCE[is_capped, search.is_slow], least_gain)

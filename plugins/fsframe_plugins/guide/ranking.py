"""The default guide: it ranks the features, chooses a size, and says how long searching on is worth it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fsframe import Array, Guide, Search, hookimpl
from fsframe_plugins.guide.elimination import Elimination
from fsframe_plugins.guide.pruning import pruned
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
OWN_LEAD = 2  # Standard errors by which the evaluator's own ranking must be ahead, to be used instead.
ROUND_SIZES = (1, 2, 3, *(digit * 10**power for power in range(6) for digit in (5, 10, 20)))
SLOW_SIZES = 2  # Of those, the most that a slow evaluator scores.
# Evaluations without a gain, by whether a cap holds the size down and whether the evaluator is slow.
PATIENCE = {(False, False): 30, (False, True): 2, (True, False): 200, (True, True): 20}
UNCAPPED_ERRORS = 3  # The guard would reject a smaller gain.


@hookimpl
def fsframe_guide(search: Search) -> Guide:
    """Choose a size with at most half the budget, and refine the subset with at most a quarter."""
    limits, budget = search.limits, search.allowance.horizon.evaluations
    spare = 4 * search.n_features if budget is None else budget - search.evaluations
    last = search.evaluations + spare // 2 + spare // 4  # The guide's last evaluation.
    sizes = falling_sizes(limits.smallest, spare // 2, search.n_features, limits.largest, search.is_slow)
    elimination = Elimination(search)
    curve = elimination.run(sizes[:1])

    screens = can_screen(search) and limits.n_subsets > 1
    if screens:
        *by_fold, ranks = search.remember("ranking", lambda: rank_folds(search))
        screened = _descend(search, curve, sizes[1:], lambda size: score_step(search, np.less(by_fold, size)))
        guide = _sized(search, ranks, screened)
        own = _better_own_step(search, elimination, screened, guide.size)
        if own is None:
            return _with_smaller_scored(search, pruned(search, guide, screened, last), last)
        curve = [*(step for step in screened if step.size > own.size), own]
        sizes = [size for size in sizes if size < own.size][: max(0, spare // 2 - len(screened) - 2)]
        curve = _descend(search, curve, sizes, elimination.step)
    else:
        curve += elimination.run(sizes[1:])

    guide = _sized(search, elimination.ranks, curve)
    if not search.is_slow:
        elimination.join_folds()
        start = min(search.n_features, max(SECOND_START, SECOND_MARGIN * guide.size))
        elimination.run(falling_sizes(limits.smallest, spare // 4, start, guide.size, is_coarse=False))
        guide = replace(guide, ranks=elimination.ranks)
    guide = pruned(search, guide, curve, last) if screens else guide
    return _with_smaller_scored(search, guide, last) if search.is_slow else guide


def _descend(
    search: Search, first: list[Step], sizes: list[int], step_to: Callable[[int], Step | None]
) -> list[Step]:
    """The curve, extended by falling sizes until the score is clearly past its peak."""
    curve = list(first)
    for size in sizes:
        if (step := step_to(size)) is None or np.isnan(step.score):
            break
        curve.append(step)
        if size <= search.limits.largest and is_past_peak(curve, search):
            break
    return curve


def _better_own_step(search: Search, elimination: Elimination, curve: list[Step], size: int) -> Step | None:
    """A step by the evaluator's own importances, if it is clearly better, as a linear model's may be.

    They are compared at the cap, or else just below the chosen size, where a better ranking would show.
    """
    is_capped = size == search.limits.largest < search.n_features
    smaller = [step for step in curve[1:] if step.size < size or (is_capped and step.size == size)] or curve[
        1:
    ][-1:]
    if not smaller or not elimination.has_importances or (own := elimination.step(smaller[0].size)) is None:
        return None
    return own if own.score - smaller[0].score > OWN_LEAD * own.error_against(smaller[0]) > 0 else None


def _with_smaller_scored(search: Search, guide: Guide, last: int) -> Guide:
    """Smaller subsets of the ranking fill the Pareto front, which a short search would not reach."""
    smaller = [size for size in ROUND_SIZES[::-1] if search.limits.smallest <= size < guide.size]
    sizes = np.array([guide.size, *smaller[: SLOW_SIZES if search.is_slow else None]])
    unscored = [mask for mask in guide.ranks < sizes[:, np.newaxis] if mask not in search.archive]
    for mask in unscored[: max(0, last - search.evaluations)]:
        search.evaluate([mask])
    return guide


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

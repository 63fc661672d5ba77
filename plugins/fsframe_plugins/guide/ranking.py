"""The default guide: one elimination chooses a size, and a second one ranks the features."""

from collections.abc import Sequence

import numpy as np

from fsframe import Guide, Search, diversity, hookimpl
from fsframe_plugins.guide.elimination import Elimination, Step, falling_sizes

SECOND_START = 40  # The second elimination starts from at least this many features,
SECOND_MARGIN = 3  # and from this many times the chosen size.
DOUBLING_ERROR_SHARE = 0.5
DOUBLING_RANGE = (0.0003, 0.005)
RISK = 10.0  # Standard errors at stake in a lone feature on which the folds disagree.


@hookimpl
def fsframe_guide(search: Search) -> Guide:
    """Choose a size with at most half the budget, and rank the features with at most a quarter."""
    limits, n_features, budget = search.limits, search.n_features, search.allowance.horizon.evaluations
    spare = 4 * n_features if budget is None else budget - search.evaluations
    elimination = Elimination(search)

    curve = elimination.run(falling_sizes(limits.smallest, spare // 2, n_features, limits.largest))
    price = doubling_price(curve, search) if curve else 0.0
    size = min(limits.largest, best_size(curve, price, search.unit)) if curve else limits.largest

    elimination.join_folds()
    start = min(n_features, max(SECOND_START, SECOND_MARGIN * size))
    elimination.run(falling_sizes(limits.smallest, spare // 4, start, size))
    return Guide(elimination.ranks, size, price)


def doubling_price(steps: Sequence[Step], search: Search) -> float:
    """Each doubling of the size must raise the score by `clip((1 - best) / 2, 0.0003, 0.005)`.

    With a best AUC of 0.996, that is 0.002: 16 features must score 0.004 above 4.
    """
    shortfall = search.perfect_score - max(step.score for step in steps)
    return search.unit * float(np.clip(DOUBLING_ERROR_SHARE * shortfall / search.unit, *DOUBLING_RANGE))


def best_size(steps: Sequence[Step], price: float, unit: float) -> int:
    """The size to keep, from the unbiased scores of steps of falling size."""
    steps = steps[::-1]  # So that a tie goes to the smaller.
    sizes = np.array([step.size for step in steps])
    doubts = np.array([diversity(step.held) for step in steps])
    resampled = np.column_stack([step.resampled for step in steps])
    # Where the folds disagree, a few features are more likely the wrong ones than many are.
    risk = RISK * resampled[:, np.argmax([step.score for step in steps])].std() * doubts / sizes
    # The curve of few rows is jagged, and its peak is luck. The mean of many resamples' peaks is steady.
    peaks = sizes[((resampled - price * np.log2(sizes) - risk) / unit).round(12).argmax(axis=1)]
    return int(sizes[np.abs(np.log(sizes) - np.log(peaks).mean()).argmin()])

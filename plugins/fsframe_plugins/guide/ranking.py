"""The default guide: one elimination chooses a size, and a second one ranks the features."""

from fsframe import Guide, Search, hookimpl
from fsframe_plugins.guide.elimination import Elimination, falling_sizes
from fsframe_plugins.guide.sizing import best_size, doubling_price

SECOND_START = 40  # The second elimination starts from at least this many features,
SECOND_MARGIN = 3  # and from this many times the chosen size.


@hookimpl
def fsframe_guide(search: Search) -> Guide:
    """It spends at most half the budget on the size, and a quarter on the ranking."""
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

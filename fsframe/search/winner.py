"""The guard. The best of many scores is partly luck, so the fittest subset does not win by default."""

import numpy as np

from fsframe.arrays import Array
from fsframe.search.gate import Gate
from fsframe.search.population import Population
from fsframe.search.state import Search

CHALLENGERS = 5
STANDARD_ERRORS = 2
FEW_ROWS = 30  # Of the second largest class.


def choose_winner(gate: Gate) -> Population:
    """The fittest subset. With a guide, its subset is the incumbent and must be beaten beyond noise."""
    search, guide = gate.search, gate.search.guide
    incumbent = None if guide is None else gate.assess(guide.subset[np.newaxis])
    if guide is None or incumbent is None or np.isinf(incumbent.fitness[0]):
        return search.leaders.best(1)

    rivals = (incumbent + search.leaders + search.front).distinct()
    sizes, gains = rivals.sizes, rivals.scores - rivals.scores[0]
    leads = rivals.fitness - rivals.fitness[0] - guide.sizing.doubling_price * np.log2(sizes / sizes[0])
    # What an affinity adds, such as a saving in cost, is certain. Only a gain in score can then be luck.
    is_favoured = (rivals.fitness - rivals.fitness[0] - gains).round(12) > 0
    most_luck = np.where(is_favoured, np.maximum(gains, 0), np.inf)

    def best(margins: Array, count: int) -> Array:
        order = np.lexsort((sizes, -margins.round(12)))  # Rounded, so that equals tie.
        return order[: min(count, np.flatnonzero(order == 0)[0])]

    challengers = best(leads, CHALLENGERS)
    margins = leads - most_luck
    margins[0] = 0
    if len(challengers):
        masks = search.features.to_columns(rivals.masks[[0, *challengers]])
        resampled = gate.scorer.resample(list(gate.scorer.measure(masks)))
        luck = _standard_errors(search, sizes[0]) * (resampled[:, 1:] - resampled[:, :1]).std(axis=0)
        margins[challengers] = np.maximum(margins[challengers], leads[challengers] - luck)
    return rivals[best(margins, 1)] or incumbent


def _standard_errors(search: Search, size: int) -> int:
    """Under a tight cap, a search often finds real gains. Elsewhere, and on very few rows, it seldom does."""
    is_capped = size == search.limits.largest < search.n_features
    return STANDARD_ERRORS + (not is_capped) + bool(np.sort(search.data.class_counts)[-2] < FEW_ROWS)

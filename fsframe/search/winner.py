"""Choose the subset to report. The best of many scores is partly luck, so it does not win by default."""

import numpy as np

from fsframe.arrays import Array
from fsframe.evaluation.scorer import Scorer
from fsframe.search.population import Population
from fsframe.search.state import Search

CHALLENGERS = 5
STANDARD_ERRORS = 2.0


def choose_winner(search: Search, scorer: Scorer, incumbent: Population | None) -> Population:
    """The fittest subset. With a guide, its subset is the incumbent and must be beaten beyond noise."""
    if search.guide is None or incumbent is None or np.isnan(incumbent.scores[0]):
        return search.leaders.best(1)
    # A smaller subset may fall short by the tolerance, and a larger one must lead by as much.
    rivals, tolerance = search.leaders, search.guide.tolerance

    def lead(subsets: Population) -> Array:
        hurdles = tolerance * np.sign(subsets.sizes - incumbent.sizes[0])
        return subsets.fitness - incumbent.fitness[0] - hurdles

    rivals = rivals[lead(rivals) > 0]
    smaller = rivals[rivals.sizes < incumbent.sizes[0]]
    challengers = (rivals.best(CHALLENGERS) + smaller.best(CHALLENGERS)).distinct()
    if not len(challengers):
        return incumbent
    resampled = scorer.resample(list(scorer.measure((incumbent + challengers).masks)))
    noise = (resampled[:, 1:] - resampled[:, :1]).std(axis=0)
    margins = (lead(challengers) - STANDARD_ERRORS * noise).round(12)  # So that equals tie.
    return challengers[np.lexsort((challengers.sizes, -margins))[:1]] if margins.max() > 0 else incumbent

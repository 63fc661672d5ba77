"""Choose the subset to report. The best of many scores is partly luck, so it does not win by default."""

import numpy as np

from fsframe.evaluation.scorer import Scorer
from fsframe.search.population import Population
from fsframe.search.state import Search

CHALLENGERS = 5
STANDARD_ERRORS = 2.0


def choose_winner(search: Search, scorer: Scorer, incumbent: Population | None) -> Population:
    """The fittest subset. With a guide, its subset is the incumbent and must be beaten beyond noise."""
    if search.guide is None or incumbent is None or np.isnan(incumbent.scores[0]):
        return search.leaders.best(1)
    # A smaller subset need only be no worse, and a larger one must earn its extra features.
    ahead = search.leaders[search.leaders.fitness > incumbent.fitness[0]]
    smaller = ahead[ahead.sizes < incumbent.sizes[0]]
    challengers = (ahead.best(CHALLENGERS) + smaller.best(CHALLENGERS)).distinct()
    if not len(challengers):
        return incumbent
    hurdles = search.guide.tolerance * np.sign(challengers.sizes - incumbent.sizes[0])

    resampled = scorer.resample(list(scorer.measure((incumbent + challengers).masks)))
    noise = (resampled[:, 1:] - resampled[:, :1]).std(axis=0)
    margins = challengers.fitness - incumbent.fitness[0] - STANDARD_ERRORS * noise - hurdles
    return challengers[margins.argmax(keepdims=True)] if margins.max() > 0 else incumbent

"""The guard: the guide's subset wins, unless the search found one that beats it beyond noise."""

import numpy as np

from fsframe import Array, Mask, Population, Search, hookimpl
from fsframe_plugins.guide.pruning import near_copies
from fsframe_plugins.guide.screening import can_screen

CHALLENGERS = 5
STANDARD_ERRORS, CAPPED_ERRORS = 3, 1.25
FEW_ROWS = 30  # Of the second largest class.
LEAST_ADVANTAGE = 0.001  # In units, for a subset to win on its fitness alone.


@hookimpl
def fsframe_choose(search: Search) -> Mask | None:
    """Choose the winner, allowing for luck in the best of many scores. Without a guide, give None."""
    if (guide := search.guide) is None:
        return None
    masks = guide.subset[np.newaxis]
    scores = search.archive.scores(masks)
    if np.isnan(scores[0]) or np.isinf(fitness := search.fitness(masks, scores)).any():
        return None
    incumbent = Population(masks, scores, fitness)

    def rescored(subsets: Population, scores: Array) -> Population:
        # Rounded, so that equals tie.
        fitness = (search.fitness(subsets.masks, scores) / search.unit).round(12) * search.unit
        return Population(subsets.masks, subsets.scores, fitness)

    def priced(subsets: Population) -> Array:
        return subsets.scores - guide.doubling_price * np.log2(subsets.sizes / guide.size)

    rivals = (search.leaders + search.front).distinct()
    finalists = (incumbent + rescored(rivals, priced(rivals)).best(CHALLENGERS)).distinct()
    handicaps = _luck(search, finalists) + guide.head_start * (np.arange(len(finalists)) > 0)
    tested = rescored(finalists, priced(finalists) - handicaps)
    # With no credit for its score or size, a subset can still win on what the affinity sees, such as cost.
    uncredited = np.minimum(np.minimum(rivals.scores, priced(rivals)), incumbent.scores[0])
    untested = rescored(rivals, uncredited - LEAST_ADVANTAGE * search.unit)
    candidates = tested + untested
    return next(mask for mask in candidates.best(len(candidates)).masks if _may_win(search, mask, masks[0]))


def _may_win(search: Search, mask: Mask, incumbent: Mask) -> bool:
    """A forest gains a little from a second copy of a strong column, but the user gains nothing."""
    if (mask == incumbent).all() or not can_screen(search):
        return True
    own, allowed = (near_copies(search, np.flatnonzero(each)).sum() for each in (mask, incumbent))
    return bool(own <= allowed)


def _luck(search: Search, finalists: Population) -> Array:
    """How much of each finalist's lead over the first could be chance."""
    if len(finalists) == 1:
        return np.zeros(1)
    resampled = np.column_stack([each.resampled for each in search.evaluate(finalists.masks, resample=True)])
    return _standard_errors(search, finalists.sizes[0]) * (resampled - resampled[:, :1]).std(axis=0)


def _standard_errors(search: Search, size: int) -> float:
    """Under a tight cap, a search often finds real gains. Elsewhere, and on few rows, it seldom does."""
    data = search.data
    is_capped = size == search.limits.largest < search.n_features
    has_few_rows = data.minority_rows < FEW_ROWS or data.n_rows < search.n_features
    return (CAPPED_ERRORS if is_capped else STANDARD_ERRORS) + has_few_rows

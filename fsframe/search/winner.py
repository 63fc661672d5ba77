"""The guard. The best of many scores is partly luck, so the fittest subset does not win by default."""

import numpy as np

from fsframe.arrays import Array
from fsframe.search.gate import Gate
from fsframe.search.population import Population
from fsframe.search.state import Search
from fsframe.search.stopping import LEAST_GAIN

CHALLENGERS = 5
STANDARD_ERRORS = 2
FEW_ROWS = 30  # Of the second largest class.


def choose_winner(gate: Gate) -> Population:
    """The fittest subset. With a guide, its subset is the incumbent and must be beaten beyond noise."""
    search, guide = gate.search, gate.search.guide
    incumbent = None if guide is None else gate.assess(guide.subset[np.newaxis])
    if guide is None or incumbent is None or np.isinf(incumbent.fitness[0]):
        return search.leaders.best(1)

    def rescored(subsets: Population, scores: Array) -> Population:
        # Rounded, so that equals tie.
        fitness = (gate.stages.affinity(subsets.masks.copy(), scores) / search.unit).round(12) * search.unit
        return Population(subsets.masks, subsets.scores, fitness)

    def priced(subsets: Population) -> Array:
        return subsets.scores - guide.sizing.doubling_price * np.log2(subsets.sizes / guide.sizing.size)

    rivals = (search.leaders + search.front).distinct()
    finalists = (incumbent + rescored(rivals, priced(rivals)).best(CHALLENGERS)).distinct()
    tested = rescored(finalists, priced(finalists) - _luck(gate, finalists))
    # With no credit for its score or size, a subset can still win on what the affinity sees, such as cost.
    uncredited = np.minimum(np.minimum(rivals.scores, priced(rivals)), incumbent.scores[0])
    untested = rescored(rivals, uncredited - LEAST_GAIN * search.unit)
    return (tested + untested).best(1)


def _luck(gate: Gate, finalists: Population) -> Array:
    """How much of each one's lead over the first could be chance."""
    if len(finalists) == 1:
        return np.zeros(1)
    by_fold = gate.search.features.to_columns(finalists.masks)[:, np.newaxis].repeat(
        len(gate.scorer.folds), axis=1
    )
    details = gate.ledger.details("guard", by_fold, gate.scorer, resamples=True)
    resampled = np.column_stack([detail.resampled for detail in details])
    return _standard_errors(gate.search, finalists.sizes[0]) * (resampled - resampled[:, :1]).std(axis=0)


def _standard_errors(search: Search, size: int) -> int:
    """Under a tight cap, a search often finds real gains. Elsewhere, and on very few rows, it seldom does."""
    is_capped = size == search.limits.largest < search.n_features
    return STANDARD_ERRORS + (not is_capped) + (search.data.minority_rows < FEW_ROWS)

"""Cross-validate subsets beside a reference, and say which lose nothing that can be measured."""

import numpy as np

from fsframe.arrays import Array, Masks
from fsframe.evaluation.scorer import Scorer
from fsframe.search.cache import EvaluationCache

SLIGHT, SHORTFALL_SHARE = 0.005, 0.04  # A loss that does not matter: in units, and of the gap to perfect.
BATCH = 16  # Subsets that are scored, and then stored, together.


def excess_losses(scorer: Scorer, cache: EvaluationCache, columns: Masks, standard_errors: float) -> Array:
    """How far each subset scores below the first, in units, beyond a slight loss and so many errors."""
    by_fold = np.broadcast_to(columns[:, np.newaxis], (len(columns), len(scorer.folds), columns.shape[1]))
    reference, *others = (
        each
        for start in range(0, len(columns), BATCH)
        for each in cache.details("swap", by_fold[start : start + BATCH], scorer, resamples=True)
    )
    best, unit = scorer.scale
    slight = min(SLIGHT * unit, SHORTFALL_SHARE * abs(best - reference.score))
    excess = np.full(len(others), np.inf)
    for number, other in enumerate(others):
        if not np.isnan(loss := reference.score - other.score):
            excess[number] = loss - slight - standard_errors * (reference.resampled - other.resampled).std()
    return excess / unit

"""Turn an algorithm's cutoff into what each new subset must score on its first folds."""

import numpy as np

from fsframe.arrays import Array, Masks
from fsframe.evaluation.racing import Entrant, first_fold
from fsframe.evaluation.scorer import Scorer
from fsframe.search.archive import key
from fsframe.search.cache import EvaluationCache
from fsframe.search.population import count_members
from fsframe.search.state import Search

SMALL_SPACE = 100_000  # Subsets. Among so few a search can hope for the very best, and must not drop it.


class RacingThresholds:
    def __init__(self, search: Search, scorer: Scorer, cache: EvaluationCache) -> None:
        self._search, self._scorer, self._cache = search, scorer, cache
        self._fold_offsets: dict[bytes, Array] = {}

    def entrants(self, masks: Masks, cutoff: float) -> list[Entrant] | None:
        """Each subset with its thresholds, or None if these subsets must be scored in full."""
        search, front = self._search, self._search.front
        is_small = search.limits.n_subsets < SMALL_SPACE
        if cutoff == -np.inf or not len(masks) or is_small or not self._scorer.can_race:
            return None
        # A small subset is of use too if it would join the front.
        places = np.searchsorted(front.sizes, count_members(masks), "right")
        on_front = np.append(-np.inf, front.fitness)[places]
        fold_offsets = self._offsets_of_folds()
        subsets = list(map(np.flatnonzero, search.features.to_columns(masks)))
        starts = [first_fold(columns, search.data.n_features, len(fold_offsets)) for columns in subsets]
        thresholds = np.minimum(cutoff, on_front)[:, np.newaxis] + fold_offsets[starts] - 1e-12 * search.unit
        return list(map(Entrant, subsets, starts, map(tuple, thresholds.tolist())))

    def _offsets_of_folds(self) -> Array:
        """How much higher the best subset scores at each checkpoint than over all folds."""
        best = self._search.leaders[:1]
        if (name := key(best.masks)) not in self._fold_offsets:
            columns = self._search.features.to_columns(best.masks)
            scores = self._cache.outputs(
                "checks", columns, lambda: self._scorer.checkpoint_scores(columns[0])
            )
            self._fold_offsets = {name: scores - best.scores[0]}
        return self._fold_offsets[name]

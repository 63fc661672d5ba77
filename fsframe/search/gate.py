"""The one gate through which every subset is scored."""

from contextlib import closing
from dataclasses import dataclass

import numpy as np

from fsframe.arrays import Masks
from fsframe.evaluation.scorer import Scorer
from fsframe.search.archive import key
from fsframe.search.population import Population
from fsframe.search.stages import StageCalls
from fsframe.search.state import Search
from fsframe.search.stopping import Stop

LEADERS = 100


@dataclass(frozen=True, eq=False)
class Gate:
    search: Search
    scorer: Scorer
    stages: StageCalls

    def assess(self, proposed: Masks) -> Population:
        """Repair the subsets, score the new ones within the allowance, and return one member per row."""
        search = self.search
        masks = search.moves.repair(proposed)
        if not search.finished:
            self._score_new(masks)
        scores, fitness = search.archive.scores(masks), np.full(len(masks), -np.inf)
        if (is_scored := ~np.isnan(scores)).any():
            fitness[is_scored] = self.stages.affinity(masks[is_scored], scores[is_scored])
        population = Population(masks, scores, fitness)
        candidates = population[fitness > -np.inf]
        search.leaders = (search.leaders + candidates).distinct().best(LEADERS).frozen()
        search.front = (search.front + candidates).front().frozen()
        return population

    def _score_new(self, masks: Masks) -> None:
        search, budget = self.search, self.search.allowance.evaluations
        new = masks[
            list({key(mask): row for row, mask in enumerate(masks) if mask not in search.archive}.values())
        ]
        affordable = new if budget is None else new[: budget - search.evaluations]
        with closing(self.scorer.measure(search.features.to_columns(affordable))) as measurements:
            for mask, measurement in zip(affordable, measurements, strict=True):
                search.archive.add(mask, measurement.score)
                search.evaluations += 1
                if search.allowance.is_overdue:
                    break
        if len(search.archive) >= search.limits.n_subsets:
            search.stop = Stop.EXHAUSTED
        elif search.evaluations == budget:
            search.stop = Stop.BUDGET
        elif search.allowance.is_overdue:
            search.stop = Stop.TIME

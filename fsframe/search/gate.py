"""The one gate through which every subset is scored."""

import time
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from fsframe.arrays import Masks
from fsframe.evaluation.scorer import Scorer
from fsframe.search.archive import key
from fsframe.search.bars import Bars
from fsframe.search.ledger import Ledger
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
    ledger: Ledger
    bars: Bars

    @property
    def is_overdue(self) -> bool:
        return self.ledger.cut is not None and self.search.evaluations >= self.ledger.cut

    def count_evaluation(self) -> None:
        """The clock is read only here, and the ledger keeps the outcome for a replay."""
        search, ledger = self.search, self.ledger
        search.evaluations += 1
        is_late = search.allowance.deadline is not None and time.monotonic() >= search.allowance.deadline
        if is_late and ledger.cut is None and not ledger.is_replaying:
            ledger.mark_cut(search.evaluations)

    def assess(self, proposed: Masks, cutoff: float = -np.inf) -> Population:
        """Repair the subsets, score the new ones within the allowance, and return one member per row."""
        search = self.search
        masks = search.moves.repair(proposed)
        if not search.finished:
            self._score_new(masks, cutoff)
        scores, fitness = search.archive.scores(masks), np.full(len(masks), -np.inf)
        if (is_scored := ~np.isnan(scores)).any():
            fitness[is_scored] = self.stages.affinity(masks[is_scored], scores[is_scored])
        population = Population(masks, scores, fitness)
        candidates = population[fitness > -np.inf]
        bar = search.leaders.fitness[-1] if len(search.leaders) == LEADERS else -np.inf
        if len(risers := candidates[candidates.fitness >= bar]):
            search.leaders = (search.leaders + risers).distinct().best(LEADERS).frozen()
        search.front = (search.front + candidates).front().frozen()
        return population

    def _score_new(self, masks: Masks, cutoff: float) -> None:
        search, budget = self.search, self.search.allowance.evaluations
        new = masks[
            list({key(mask): row for row, mask in enumerate(masks) if mask not in search.archive}.values())
        ]
        affordable = new if budget is None else new[: max(0, budget - search.evaluations)]
        columns, runners = search.features.to_columns(affordable), self.bars.runners(affordable, cutoff)
        scores = (
            self.ledger.race(columns, runners, self.scorer)
            if runners
            else self.ledger.scores(columns, self.scorer)
        )
        with closing(scores):
            for mask, score in zip(affordable, scores, strict=True):
                search.archive.add(mask, score)
                self.count_evaluation()
                if self.is_overdue:
                    break
        if len(search.archive) >= search.limits.n_subsets:
            search.stop = Stop.EXHAUSTED
        elif budget is not None and search.evaluations >= budget:
            search.stop = Stop.BUDGET
        elif self.is_overdue:
            search.stop = Stop.TIME

"""Score subsets for a search. All pass through here, to be checked, cached and charged to the budget."""

import time
from contextlib import closing

import numpy as np

from fsframe.arrays import Array, Mask, Masks
from fsframe.config.plan import LEADERS
from fsframe.evaluation.scorer import Evaluation, Scorer
from fsframe.search.aim import Aim, Odds
from fsframe.search.archive import key
from fsframe.search.cache import EvaluationCache
from fsframe.search.guide import Guide
from fsframe.search.population import Population
from fsframe.search.racing import RacingThresholds
from fsframe.search.stages import StageCalls
from fsframe.search.state import Search
from fsframe.search.stopping import Stagnation, Stop

AIMED_LEADERS = 4


class Gate:
    def __init__(self, search: Search, scorer: Scorer, stages: StageCalls, cache: EvaluationCache) -> None:
        self.search = search
        self.scorer = scorer
        self.stages = stages
        self.cache = cache
        self.thresholds = RacingThresholds(search, scorer, cache)
        self.stagnation = Stagnation(search.allowance.patience)
        self._guide: Guide | None = None
        self._aim: Aim | None = None
        self._odds: dict[bytes, Odds] = {}
        self._is_guiding = False
        self._unassessed: list[Mask] = []  # What `evaluate` has added to the archive.
        self._evidence = np.zeros(search.n_features)  # For `shortlist`.
        self._best_evaluated = -np.inf, 0  # A score and a size.

    def consult_guide(self) -> Guide:
        """The guide. The first call asks the plugins for it, and scores its subset."""
        if self._guide is None:
            if self._is_guiding:
                raise RuntimeError("search.ranks() is not ready until search.population is set")
            self._is_guiding = True
            self._guide = self.stages.hook.fsframe_guide(search=self.search).within(self.search.limits)
            self._is_guiding = False
            self._assess_evaluated(self._guide.subset)
        return self._guide

    def aim(self, mask: Mask) -> Odds | None:
        """The odds for a move from a subset. None unless it is among the best, whose outputs are kept."""
        search, name = self.search, key(mask)
        leaders = search.leaders[np.argsort(-search.leaders.scores, kind="stable")[:AIMED_LEADERS]]
        best = [*map(key, leaders.masks), key(self.consult_guide().subset)]
        if name not in best or np.isnan(search.archive.scores(mask[np.newaxis])[0]):
            return None

        def work_out() -> Array:
            self._aim = self._aim or Aim(self.scorer, search.features, self.consult_guide())
            return self._aim.odds(mask)

        if name not in self._odds:
            self._odds = {other: odds for other, odds in self._odds.items() if other in best}
            self._odds[name] = Odds(*self.cache.outputs("aim", mask[np.newaxis], work_out))
        return self._odds[name]

    def check_gain(self) -> None:
        search = self.search
        self.stagnation.note(search.leaders.fitness.max(initial=-np.inf) / search.unit, search.evaluations)

    @property
    def shortlist(self) -> Mask | None:
        """A fallback if the guide is interrupted: the features it kept longest, at its best size so far."""
        score, size = self._best_evaluated
        return None if score == -np.inf else Guide(-self._evidence, size).within(self.search.limits).subset

    def evaluate(self, masks: Masks, resample: bool) -> list[Evaluation]:
        """The work of `Search.evaluate`."""
        search, n_folds = self.search, len(self.scorer.folds)
        shapes = (search.n_features,), (n_folds, search.n_features)
        if masks.shape[1:] not in shapes or not masks.any(-1).all():
            raise ValueError(f"search.evaluate takes rows of {search.n_features} booleans, none all False")
        by_fold = masks if masks.ndim == 3 else masks[:, np.newaxis].repeat(n_folds, axis=1)
        columns, budget = search.features.to_columns(by_fold), search.allowance.evaluations
        if search.finished and masks.ndim == 2 and all(mask in search.archive for mask in masks):
            return self.cache.details("guard", columns, self.scorer, resamples=True, reuses=True)
        evaluations = []
        for row, mask in enumerate(masks):
            if search.finished or self.is_overdue or (budget is not None and search.evaluations >= budget):
                break
            if self._is_guiding:
                self.stages.hook.fsframe_observe(search=search)
            kind = "sizing" if resample else "ranking"
            evaluations += self.cache.details(kind, columns[row : row + 1], self.scorer, resample)
            self.count_evaluation()
            self._note_evidence(by_fold[row], columns[row], evaluations[-1])
            if mask.ndim == 1 and search.limits.allow(mask) and not np.isnan(evaluations[-1].score):
                search.archive.add(mask, evaluations[-1].score)
                self._unassessed.append(mask)
        if not self._is_guiding:
            self._assess_evaluated()
        return evaluations

    def _assess_evaluated(self, *first: Mask) -> None:
        masks, self._unassessed = [*first, *self._unassessed], []
        self.assess(np.array(masks, bool).reshape(len(masks), self.search.n_features))

    def _note_evidence(self, by_fold: Masks, columns: Masks, evaluation: Evaluation) -> None:
        if evaluation.score >= self._best_evaluated[0]:
            self._best_evaluated = evaluation.score, int(by_fold[0].sum())
        shares = np.zeros(columns.shape)
        for own, mask, importances in zip(shares, columns, evaluation.importances, strict=True):
            own[mask] = 0 if importances is None else importances / (importances.sum() or 1)
        self._evidence += by_fold.sum(axis=0) + self.search.features.total(shares.sum(axis=0))

    @property
    def is_overdue(self) -> bool:
        return self.cache.cut is not None and self.search.evaluations >= self.cache.cut

    def count_evaluation(self) -> None:
        """Charge one evaluation, and check the deadline. The cache records a time-out for any replay."""
        search, cache = self.search, self.cache
        search.evaluations += 1
        is_late = search.allowance.deadline is not None and time.monotonic() >= search.allowance.deadline
        if is_late and cache.cut is None and not cache.is_replaying:
            cache.mark_cut(search.evaluations)

    def assess(self, proposed: Masks, cutoff: float = -np.inf) -> Population:
        """Repair the subsets, score the new ones within the budget, and return one member per row."""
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
        if self.stagnation.limit < np.inf and not search.finished:
            self.check_gain()
            search.stop = Stop.NO_GAIN if search.evaluations >= self.stagnation.limit else None
        return population

    def _score_new(self, masks: Masks, cutoff: float) -> None:
        search, budget = self.search, self.search.allowance.evaluations
        rows = {key(mask): row for row, mask in enumerate(masks) if mask not in search.archive}
        new = masks[list(rows.values())]
        room = min(budget or np.inf, self.stagnation.limit) - search.evaluations
        affordable = new[: int(np.clip(room, 0, len(new)))]
        columns = search.features.to_columns(affordable)
        entrants = self.thresholds.entrants(affordable, cutoff)
        if entrants:
            scores = self.cache.race(columns, entrants, self.scorer)
        else:
            scores = self.cache.scores(columns, self.scorer)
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

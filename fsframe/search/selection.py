"""Run one search on one set of rows, and collect its winner, its Pareto front and its history."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fsframe.arrays import Array, Mask, Masks
from fsframe.config.plan import Plan
from fsframe.data.dataset import Dataset
from fsframe.evaluation.scorer import Scorer
from fsframe.registry.hooks import Plugin, hooks_of
from fsframe.search.cache import EvaluationCache
from fsframe.search.constraints import Constraints
from fsframe.search.engine import Engine
from fsframe.search.population import Generation, Population
from fsframe.search.stopping import Budget, Stop

BUDGET_RANGE = (40, 1000)
BUDGET_WORK = 20_000_000  # Many rows or classes make an evaluation dear, so they get fewer.
SPARSE_WORK = 4  # Subsets of sparse data are large, and their trees deep.
GUIDED_BUDGET = 200
PATIENCE = 300
LISTED = 20


class Subset(NamedTuple):
    columns: Mask
    size: int  # In features, so a group counts once.
    search_score: float
    figures: dict[str, float]  # From `fsframe_describe`.


@dataclass(frozen=True, eq=False)
class Selection:
    winner: Subset
    leaders: list[Subset]  # What the algorithm found, best first, before the guard had its say.
    front: list[Subset]
    masks: Masks  # The columns of the winner, and then of any other members of the final model.
    history: list[Generation]
    evaluations: int
    stop: Stop
    limits: Constraints
    picks: Array  # For each column, the share of the fittest subsets that hold it.
    best_so_far: Array  # The best score so far, after each evaluation. NaN until there is one.

    def best_within(self, size: int) -> Subset | None:
        """The best subset with at most this many features."""
        fitting = [subset for subset in (*self.front, self.winner) if subset.size <= size]
        return fitting[-1] if fitting else None


class Selector:
    """One search, which can be asked for its best so far while it runs."""

    def __init__(
        self,
        scorer: Scorer,
        plan: Plan,
        limits: Constraints,
        seconds: float | None = None,
        cache: EvaluationCache | None = None,
        observers: Sequence[Plugin] = (),
    ) -> None:
        cache = cache or EvaluationCache()
        if not cache.is_replaying:
            scorer.get_ready()  # Before the clock starts.
        seconds_left = None if seconds is None else seconds - cache.seconds
        budget = _budget(plan, scorer.data, seconds_left)
        plugins = [*plan.new_plugins(), *observers]
        self._plan = plan
        self._engine = Engine(scorer, limits, budget, plan.settings.seed, plugins, cache)

    def run(self) -> Selection:
        params, search = self._plan.search, self._engine.search
        winner = self._engine.run(params.guide == "auto", params.abandon, params.take, params.tolerance)
        assert search.stop is not None
        selection = self._selection(winner, search.stop)
        self._engine.close()
        return selection

    def so_far(self) -> Selection | None:
        """The fittest subset, unguarded. Before there is one, the guide's choice, which has no score."""
        search = self._engine.search
        if len(best := search.leaders[:1]):
            return self._selection(best, Stop.INTERRUPTED)
        if (shortlist := self._engine.gate.shortlist) is None:
            return None
        unscored = Population(shortlist[np.newaxis], np.full(1, np.nan), np.full(1, -np.inf))
        return self._selection(unscored, Stop.INTERRUPTED)

    def _selection(self, winner: Population, stop: Stop) -> Selection:
        search, figures = self._engine.search, self._engine.stages.figures

        def subsets(population: Population) -> list[Subset]:
            return [
                Subset(search.features.to_columns(mask), int(mask.sum()), float(score), figures(mask))
                for mask, score in zip(population.masks, population.scores, strict=True)
            ]

        params = self._plan.search
        # Other members would bring back the columns that a size or a tolerance is meant to save.
        n_members = params.ensemble if params.take is None and params.tolerance is None else 1
        members = (winner + search.leaders).distinct().masks[:n_members]
        fittest = (search.leaders + winner).distinct()
        # The guide's evaluations come first, and most of them are not in the archive.
        scores = np.append(np.full(search.evaluations, np.nan), search.archive.in_order())
        return Selection(
            subsets(winner)[0],
            subsets(fittest[:LISTED]),
            subsets(search.front),
            search.features.to_columns(members),
            list(search.history),
            search.evaluations,
            stop,
            search.limits,
            search.features.to_columns(fittest.masks.mean(axis=0)),
            np.fmax.accumulate(scores)[len(search.archive) :],
        )


def affordable_budget(data: Dataset) -> int:
    work = data.n_rows * np.log2(len(data.classes) or 2) * (SPARSE_WORK if data.is_sparse else 1)
    return int(np.clip(BUDGET_WORK / work, *BUDGET_RANGE))


def _budget(plan: Plan, data: Dataset, seconds: float | None) -> Budget:
    budget, generations, patience = plan.settings.budget, plan.search.generations, plan.search.patience
    follows_guide = False
    if budget is None and generations is None:  # A length that the user chose is run in full.
        follows_guide = patience is None and _follows_guide(plan)
        budget = GUIDED_BUDGET if follows_guide else affordable_budget(data)
        patience = PATIENCE if patience is None else patience
    deadline = None if seconds is None else time.monotonic() + seconds
    planned = Budget(budget, generations, patience, deadline, follows_guide=follows_guide)
    if plan.search.extension is None:
        return planned
    return Budget(plan.search.extension, None, plan.search.patience, deadline, planned)


def _follows_guide(plan: Plan) -> bool:
    """Whether the guide can tell how long to search. It knows nothing of an affinity, such as costs."""
    needs_longer = any(
        "fsframe_affinity" in hooks_of(plugin) or getattr(plugin.thing, "sets_own_length", False)
        for plugin in plan.new_plugins()
    )
    return plan.search.guide == "auto" and plan.evaluator.trains_model and not needs_longer

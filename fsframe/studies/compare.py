"""Run several strategies on the same splits of one table, with the same folds and budget."""

import time
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from fsframe.arrays import Array, Masks
from fsframe.config.plan import Plan
from fsframe.data.dataset import Dataset
from fsframe.data.table import Table
from fsframe.errors import flag
from fsframe.evaluation.folds import Fold, make_folds, make_holdout
from fsframe.evaluation.scorer import Scorer
from fsframe.model.decisions import predict_as_stored
from fsframe.search.cache import SharedCache
from fsframe.search.selection import Selector, affordable_budget
from fsframe.studies.context import SearchContext, with_time_left
from fsframe.studies.strategies import ALL_FEATURES, BASELINE
from fsframe.validation.scores import unseen_score
from fsframe.validation.splits import Splits, folds_of

BUDGET = 300


class StrategyResult(NamedTuple):
    """One strategy's result on one split. The all-features baseline has only the first four fields."""

    strategy: str
    repeat: int
    score: float  # On unseen rows.
    n_selected: int
    search_score: float = np.nan
    evaluations: int = 0
    seconds: float = 0.0
    # Of the fittest subset, before the guard.
    own_score: float = np.nan
    own_n_selected: int = 0
    selected: Sequence[str] = ()
    best_so_far: Array = np.zeros(0)


class Comparison:
    def __init__(self, table: Table, plans: Mapping[str, Plan], repeats: int) -> None:
        self.plans = {name: plan.for_task(table.data.task) for name, plan in plans.items()}
        self.plan = self.plans[BASELINE]
        settings = self.plan.settings
        self.plan.scoring.require_suited(table)
        folds_of(table, settings.folds, settings.seed)  # It names a class that is too small.
        outer = _repeated(table.data, repeats, settings.seed)
        self.splits = Splits.around(
            table, outer, settings, way_out=f"lower {flag('folds')} or {flag('repeats')}"
        )
        self.splits.limits(0, settings)  # Bad limits fail before any work.
        self.budget = settings.budget or min(BUDGET, affordable_budget(table.data))
        self.metric = self.plan.scoring.metric_for(table.data)
        self.attempts: list[StrategyResult] = []

    @property
    def overlap(self) -> float:
        """The ratio of test rows to training rows, which corrects the t-tests."""
        return float(np.mean([len(test) / len(train) for train, test in self.splits.outer]))

    def run(self, context: SearchContext) -> None:
        with self.splits.scorers(self.plan, context.workers) as scorer_of:
            n_splits = len(self.splits.views)
            for repeat, remark in with_time_left(range(n_splits)):
                phase = f"{self.splits.table.source}, split {repeat + 1} of {n_splits}{remark}"
                self.attempts += self._on_split(repeat, phase, scorer_of(repeat), context)

    def _on_split(
        self, repeat: int, phase: str, scorer: Scorer, context: SearchContext
    ) -> Iterator[StrategyResult]:
        cache = SharedCache(context.caches(repeat))
        seen, settings = scorer.data, self.plan.settings
        unseen, limits = self.splits.unseen(repeat, seen), self.splits.limits(repeat, settings)
        assert unseen is not None

        def judged(masks: Masks) -> float:
            fitting, folds = self.plan.fit_settings(seen), self.splits.views[repeat].folds
            predicted = predict_as_stored(fitting, seen, folds, unseen, masks, context.workers, cache)
            return unseen_score(predicted, unseen, self.metric)

        # So that the first strategy does not pay for preparing and compiling.
        list(scorer.scores(np.eye(1, seen.n_features, dtype=bool)))
        for name, plan in self.plans.items():
            context.announce(f"{phase}, {name}")
            # By its name, so that copies are independent, and no result depends on who else runs.
            seed = zlib.crc32(f"{settings.seed} {repeat} {name}".encode())
            own = replace(plan, settings=replace(plan.settings, seed=seed, budget=self.budget))
            # An evaluation that is found in the cache is charged the time that it once took.
            started = time.perf_counter() + cache.saved
            found = Selector(scorer, own, limits, None, cache, context.observers).run()
            seconds = time.perf_counter() + cache.saved - started
            fittest = found.leaders[0].columns
            yield StrategyResult(
                name,
                repeat,
                judged(found.masks),
                int(found.winner.columns.sum()),
                found.winner.search_score,
                found.evaluations,
                seconds,
                judged(fittest[np.newaxis]),
                int(fittest.sum()),
                list(compress(seen.schema.names, found.winner.columns)),
                found.best_so_far,
            )
        everything = judged(np.ones((1, seen.n_features), bool))
        yield StrategyResult(
            ALL_FEATURES, repeat, everything, seen.n_features + len(self.splits.table.constants)
        )


def _repeated(data: Dataset, repeats: int, seed: int) -> list[Fold]:
    if data.order is not None:  # One period after another, through the later half of the time.
        return make_folds(data, 2 * repeats - 1, seed)[-repeats:]
    return [make_holdout(data, zlib.crc32(f"{seed} {repeat}".encode())) for repeat in range(repeats)]

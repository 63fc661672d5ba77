"""Select features on one set of rows."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fsframe.arrays import Mask, Masks
from fsframe.data.dataset import Dataset
from fsframe.evaluation.folds import make_folds
from fsframe.evaluation.scorer import Scorer
from fsframe.evaluation.workers import Workers
from fsframe.registry.hooks import Plugin
from fsframe.search.engine import Engine
from fsframe.search.history import Generation
from fsframe.search.limits import Limits
from fsframe.search.population import Population
from fsframe.search.stopping import Allowance, Stop
from fsframe.studies.settings import Plan

BUDGET_RANGE = (40, 1000)
BUDGET_WORK = 20_000_000  # Many rows or classes make an evaluation dear, so they get fewer.
PATIENCE = 300


class Subset(NamedTuple):
    columns: Mask
    size: int  # In features, so a group counts once.
    search_score: float
    figures: dict[str, float]  # From `fsframe_describe`.


@dataclass(frozen=True, eq=False)
class Selection:
    winner: Subset
    fittest: Subset  # What the algorithm found, before the guard had its say.
    front: list[Subset]
    masks: Masks  # The columns of the winner, and then of any other members of the final model.
    history: list[Generation]
    evaluations: int
    stop: Stop

    def best_within(self, size: int) -> Subset | None:
        """What a user would take who can have no more than this many features."""
        fitting = [subset for subset in (*self.front, self.winner) if subset.size <= size]
        return fitting[-1] if fitting else None


def select(
    data: Dataset,
    plan: Plan,
    limits: Limits,
    seconds: float | None,
    workers: Workers,
    observers: Sequence[Plugin] = (),
) -> Selection:
    settings, features = plan.settings, limits.features
    folds = make_folds(data, settings.folds, settings.seed)
    scorer = Scorer(data, folds, plan.evaluator, plan.yardstick.metric_for(data), settings.seed, workers)
    allowance = _allowance(plan, data, seconds)
    engine = Engine(scorer, limits, allowance, settings.seed, [*plan.new_plugins(), *observers])
    winner, search = engine.run(guided=plan.search.guide == "auto"), engine.search

    def subsets(population: Population) -> list[Subset]:
        return [
            Subset(features.to_columns(mask), int(mask.sum()), float(score), engine.stages.figures(mask))
            for mask, score in zip(population.masks, population.scores, strict=True)
        ]

    chosen, fittest, *front = subsets(winner + search.leaders[:1] + search.front)
    members = features.to_columns((winner + search.leaders).distinct().masks[: plan.search.ensemble])
    assert search.stop is not None
    return Selection(chosen, fittest, front, members, search.history, search.evaluations, search.stop)


def _allowance(plan: Plan, data: Dataset, seconds: float | None) -> Allowance:
    budget, generations, patience = plan.settings.budget, plan.search.generations, plan.search.patience
    if budget is None and generations is None:  # A length that the user chose is run in full.
        budget = int(np.clip(BUDGET_WORK / (data.n_rows * np.log2(len(data.classes) or 2)), *BUDGET_RANGE))
        patience = PATIENCE if patience is None else patience
    return Allowance(budget, generations, patience, None if seconds is None else time.monotonic() + seconds)

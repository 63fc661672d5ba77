"""Select features on one set of rows."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fsframe.arrays import Masks
from fsframe.data.dataset import Dataset
from fsframe.evaluation.folds import make_folds
from fsframe.evaluation.scorer import Scorer
from fsframe.evaluation.workers import Workers
from fsframe.search.engine import run_search
from fsframe.search.limits import Limits
from fsframe.search.state import Search
from fsframe.search.stopping import Allowance, Stop
from fsframe.studies.settings import Plan

BUDGET_RANGE = (40, 1000)
BUDGET_WORK = 20_000_000  # Many rows or classes make an evaluation dear, so they get fewer.
PATIENCE = 300


@dataclass(frozen=True, eq=False)
class Selection:
    masks: Masks  # The winner, and then any other members of the final model.
    score: float
    evaluations: int
    generations: int
    stop: Stop


def select(
    data: Dataset,
    plan: Plan,
    limits: Limits,
    seconds: float | None,
    workers: Workers,
    plugins: Sequence[object],
) -> Selection:
    settings = plan.settings
    folds = make_folds(data, settings.folds, settings.seed)
    scorer = Scorer(data, folds, plan.evaluator, plan.metric, settings.seed, workers)
    search = Search(limits, _allowance(plan, data, seconds), settings.seed)
    winner = run_search(search, scorer, [plan.new_algorithm(), *plugins], guided=plan.search.guide == "auto")
    members = (winner + search.leaders).distinct()[: plan.search.ensemble]
    assert search.stop is not None
    return Selection(
        members.masks, float(winner.scores[0]), search.evaluations, search.generation, search.stop
    )


def _allowance(plan: Plan, data: Dataset, seconds: float | None) -> Allowance:
    budget, generations, patience = plan.settings.budget, plan.search.generations, plan.search.patience
    if budget is None and generations is None:  # A length that the user chose is run in full.
        budget = int(np.clip(BUDGET_WORK / (data.n_rows * np.log2(len(data.classes))), *BUDGET_RANGE))
        patience = PATIENCE if patience is None else patience
    return Allowance(budget, generations, patience, None if seconds is None else time.monotonic() + seconds)

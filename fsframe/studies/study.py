"""The main job: search, validate on unseen rows, and fit the final model."""

import gc
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fsframe.data.dataset import Dataset
from fsframe.data.features import Features
from fsframe.data.table import Table
from fsframe.evaluation.workers import Workers
from fsframe.registry.hooks import Plugin
from fsframe.search.limits import Limits
from fsframe.studies.committee import Committee
from fsframe.studies.selection import Selection, select
from fsframe.studies.settings import Plan
from fsframe.studies.trials import Trials
from fsframe.studies.validation import Validation, hold_contest, judge

LARGE_CELLS = 1_000_000


@dataclass(frozen=True, eq=False)
class Study:
    table: Table
    plan: Plan
    limits: Limits
    selection: Selection
    validation: Validation | None
    model: Committee | None  # None from an evaluator that trains none.
    total_evaluations: int  # Over all searches, with those that only validate.
    seconds: float


class Job:
    """A study that has passed every check, and is ready to run."""

    def __init__(self, table: Table, plan: Plan) -> None:
        settings = plan.settings
        self._table, self._plan = table, plan
        plan.yardstick.require_suited(table)
        features = Features.of(table.data.schema.names, settings.feature_groups, table.roles.exclude)
        groups = settings.feature_groups.keys() & settings.include
        included = table.mask([name for name in settings.include if name not in groups])
        included |= features.to_columns(np.array([name in groups for name in features.names]))
        self._limits = Limits.checked(features, included, settings.min_features, settings.max_features)
        self._trials = Trials.choose(table.data, table.test, settings)

    def run(
        self, observers: Sequence[Plugin] = (), announce: Callable[[str], None] = lambda _: None
    ) -> Study:
        """`observers` join every search. `announce` hears each phase begin."""
        plan, trials, data, started = self._plan, self._trials, self._table.data, time.monotonic()
        seconds_each = plan.settings.seconds and plan.settings.seconds / trials.n_searches
        selections: list[Selection] = []

        with Workers(plan.settings.jobs) as workers:

            def search(rows: Dataset) -> Selection:
                count = f" {len(selections) + 1} of {trials.n_searches}" if trials.n_searches > 1 else ""
                announce(f"Search{count}")
                selections.append(select(rows, plan, self._limits, seconds_each, workers, observers))
                if rows.values.size > LARGE_CELLS:
                    gc.collect()  # Hooks and the search refer to each other, which keeps its tables alive.
                return selections[-1]

            contests = []
            for trial, (seen, unseen) in enumerate(trials):
                found = search(seen)
                announce("Scoring on unseen rows")
                contests.append(hold_contest(trial, seen, unseen, found, self._limits, plan, workers))
            validation = judge(contests, trials, plan) if contests else None
            selection = search(data) if trials.needs_final_search else selections[-1]
            announce("Fitting the final model")
            model = None
            if plan.evaluator.trains_model:
                model = Committee.fit(plan.evaluator, data, selection.masks, plan.settings.seed, workers)

        evaluations = sum(each.evaluations for each in selections)
        seconds = time.monotonic() - started
        return Study(self._table, plan, self._limits, selection, validation, model, evaluations, seconds)

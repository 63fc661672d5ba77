"""The main job: search, validate on unseen rows, and fit the final model."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from fsframe.data.dataset import Dataset
from fsframe.data.table import Table
from fsframe.evaluation.workers import Workers
from fsframe.search.limits import Limits
from fsframe.studies.committee import Committee
from fsframe.studies.selection import Selection, select
from fsframe.studies.settings import Plan
from fsframe.studies.trials import Trials
from fsframe.studies.validation import Validation, hold_contest, judge


@dataclass(frozen=True, eq=False)
class Study:
    table: Table
    plan: Plan
    selection: Selection
    validation: Validation | None
    model: Committee
    total_evaluations: int  # Over all searches, with those that only validate.
    seconds: float


class Job:
    """A study that has passed every check, and is ready to run."""

    def __init__(self, table: Table, plan: Plan) -> None:
        settings = plan.settings
        self._table, self._plan = table, plan
        self._limits = Limits.checked(
            table.mask(settings.include), settings.min_features, settings.max_features
        )
        self._trials = Trials.choose(table.data, table.test, settings)

    def run(self, plugins: Sequence[object] = (), announce: Callable[[str], None] = lambda _: None) -> Study:
        """`plugins` join every search, ahead of the algorithm. `announce` hears each phase begin."""
        plan, trials, data, started = self._plan, self._trials, self._table.data, time.monotonic()
        seconds_each = plan.settings.seconds and plan.settings.seconds / trials.n_searches
        selections: list[Selection] = []

        with Workers(plan.settings.jobs) as workers:

            def search(rows: Dataset) -> Selection:
                count = f" {len(selections) + 1} of {trials.n_searches}" if trials.n_searches > 1 else ""
                announce(f"Search{count}")
                selections.append(select(rows, plan, self._limits, seconds_each, workers, plugins))
                return selections[-1]

            contests = []
            for trial, (seen, unseen) in enumerate(trials):
                masks = search(seen).masks
                announce("Scoring on unseen rows")
                contests.append(hold_contest(trial, seen, unseen, masks, self._limits, plan, workers))
            validation = judge(contests, trials, plan) if contests else None
            selection = search(data) if trials.needs_final_search else selections[-1]
            announce("Fitting the final model")
            model = Committee.fit(plan.evaluator, data, selection.masks, plan.settings.seed, workers)

        evaluations = sum(each.evaluations for each in selections)
        return Study(self._table, plan, selection, validation, model, evaluations, time.monotonic() - started)

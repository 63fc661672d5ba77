"""The main job: search, validate on unseen rows, and fit the final model."""

import gc
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from fsframe.data.features import Features
from fsframe.data.inputs import digest_of
from fsframe.data.learning import as_taught
from fsframe.data.table import Table
from fsframe.errors import InputError
from fsframe.evaluation.scorer import Scorer
from fsframe.evaluation.setups import Setup
from fsframe.evaluation.workers import Workers
from fsframe.registry.hooks import Plugin
from fsframe.search.ledger import Ledger
from fsframe.search.limits import Limits
from fsframe.search.stopping import Stop
from fsframe.studies.final import FinalModel
from fsframe.studies.selection import Selection, Selector
from fsframe.studies.settings import Plan, Settings
from fsframe.studies.trials import Trials
from fsframe.studies.validation import Validation, hold_contest, judge

LARGE_CELLS = 1_000_000


@dataclass(frozen=True, eq=False)
class Study:
    table: Table
    plan: Plan
    selection: Selection
    validation: Validation | None
    model: FinalModel | None  # None from an evaluator that trains none.
    total_evaluations: int  # Over all searches, with those that only validate.
    seconds: float


class Job:
    """A study that has passed every check, and is ready to run."""

    def __init__(self, table: Table, plan: Plan) -> None:
        settings = plan.settings
        plan.yardstick.require_suited(table)
        self._whole, self._plan = table, plan
        self._limits = _limits(table, settings)
        self._trials = Trials.choose(table.data, table.test, settings)
        self.table = self._as_seen_by(-1)
        self._workers, self._started = Workers(settings.jobs), time.monotonic()
        self._selections: list[Selection] = []
        self._current: Selector | None = None

    @property
    def fingerprint(self) -> str:
        """Of the data as it was read, and of how its rows are split."""
        parts: list[object] = []
        for data in filter(None, (self._whole.data, self._whole.test)):
            parts += [data.schema.names, dict(data.schema.categories), data.classes]
            parts += [data.values, data.labels, data.weights, data.groups, data.order]
        folds = [*self._trials.outer, *(fold for view in self._trials.views for fold in view.folds)]
        return digest_of(*parts, *(rows for fold in folds for rows in fold))

    def run(
        self,
        observers: Sequence[Plugin] = (),
        announce: Callable[[str], None] = lambda _: None,
        ledgers: Callable[[int], Ledger] = lambda _: Ledger(),
    ) -> Study:
        """`observers` join every search, `announce` hears each phase begin, and each search has a ledger."""
        plan, trials, contests = self._plan, self._trials, []
        n_searches = len(trials.views)
        seconds_each = plan.settings.seconds and plan.settings.seconds / n_searches
        self._workers, self._started, self._selections = Workers(plan.settings.jobs), time.monotonic(), []
        with self._workers as workers:
            with self._scorers() as scorer_of:
                for number in range(n_searches):
                    announce(f"Search {number + 1} of {n_searches}" if n_searches > 1 else "Search")
                    scorer, ledger = scorer_of(number), ledgers(number)
                    self._started -= ledger.seconds
                    self._current = Selector(
                        scorer, plan, self.limits(number), seconds_each, ledger, observers
                    )
                    found, seen, self._current = self._current.run(), scorer.data, None
                    self._selections.append(found)
                    del scorer
                    if seen.values.size > LARGE_CELLS:
                        gc.collect()  # Hooks and the search refer to each other, and keep its tables alive.
                    if (unseen := trials.unseen(number)) is not None:
                        announce("Scoring on unseen rows")
                        contests.append(
                            hold_contest(number, seen, as_taught(unseen, seen), found, plan, workers, ledger)
                        )
            validation, model = judge(contests, trials, plan) if contests else None, None
            if plan.evaluator.trains_model:
                announce("Fitting the final model")
                model = FinalModel.fit(self.table, found.masks, trials.whole, plan, workers, ledger)
        return self._study(self._selections, validation, model)

    def interrupt(self) -> Study | None:
        """Stop the work, from any thread, and give the best so far. None if nothing has been scored."""
        self._workers.abort()
        current, selections = self._current, list(self._selections)
        if current is not None and (latest := current.so_far()) is not None:
            selections.append(latest)
        if not selections:
            return None
        # The last search sees the most rows, but an earlier one may have got further.
        best = max(selections[::-1], key=lambda each: each.evaluations)
        return replace(self._study(selections, None, None), selection=replace(best, stop=Stop.INTERRUPTED))

    def limits(self, search: int) -> Limits:
        if self._whole.data.schema.vocabulary is None:
            return self._limits
        return _limits(self._as_seen_by(search), self._plan.settings)

    def _as_seen_by(self, search: int) -> Table:
        return replace(self._whole, data=self._whole.data.select(self._trials.views[search].columns))

    def _study(
        self, selections: list[Selection], validation: Validation | None, model: FinalModel | None
    ) -> Study:
        evaluations, seconds = sum(each.evaluations for each in selections), time.monotonic() - self._started
        return Study(self.table, self._plan, selections[-1], validation, model, evaluations, seconds)

    @contextmanager
    def _scorers(self) -> Iterator[Callable[[int], Scorer]]:
        plan, data = self._plan, self._whole.data
        setup = Setup(
            data, self._trials.views, plan.evaluator, plan.yardstick.metric_for(data), plan.settings.seed
        )
        if plan.settings.scheduler is None:
            yield lambda search: Scorer(*setup.arguments(search), self._workers)
            return
        try:
            from fsframe.evaluation.cluster import Cluster, RemoteScorer
        except ModuleNotFoundError as error:
            raise InputError(
                "--scheduler needs Dask. Install it with: pip install 'fsframe[dask]'"
            ) from error
        with Cluster.open(plan.settings.scheduler, setup) as cluster:
            yield partial(RemoteScorer, cluster, setup)


def _limits(table: Table, settings: Settings) -> Limits:
    features = Features.of(table.data.schema.names, settings.feature_groups, table.roles.exclude)
    groups = settings.feature_groups.keys() & settings.include
    included = table.mask([name for name in settings.include if name not in groups])
    included |= features.to_columns(np.array([name in groups for name in features.names]))
    return Limits.checked(features, included, settings.min_features, settings.max_features)

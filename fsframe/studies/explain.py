"""Explain a finished search. Nothing here changes its choice or its reported score."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

from fsframe.arrays import Array, Mask
from fsframe.config.plan import Plan
from fsframe.data.features import Features
from fsframe.data.table import Table
from fsframe.data.text.idf import weighted
from fsframe.errors import InputError, plural
from fsframe.evaluation.folds import has_fixed_rows
from fsframe.explanation.alternatives import ScoredSubset, on_unseen_rows, search_alternatives
from fsframe.explanation.frequency import Choices, resample
from fsframe.explanation.relevance import q_values
from fsframe.explanation.stand_ins import StandIns, find_stand_ins
from fsframe.search.cache import SharedCache
from fsframe.search.selection import Selector
from fsframe.studies.context import SearchContext, with_time_left
from fsframe.validation.importances import Losses, measure_losses
from fsframe.validation.splits import Splits

# Evaluations, by whether the evaluator is slow.
SWAPS = {False: 300, True: 60}
NICHE_BUDGET = {False: 300, True: 70}
RESAMPLES, RESAMPLES_OF_FEW_ROWS = 16, 48
OWN_FOLDS = 5
# The numbers of the journal's caches. The resamples have those from 0.
KEPT_CACHE, ALTERNATIVES_CACHE = -1, -2


@dataclass(frozen=True, eq=False)
class Explanation:
    table: Table  # With the columns that the search knew.
    plan: Plan
    features: Features
    selected: Mask  # Of the columns.
    required: Mask  # Of the features.
    q_values: Array
    losses: Losses | None
    stand_ins: StandIns
    subsets: list[ScoredSubset]  # A reference, and then its alternatives.
    n_unseen: int  # The rows that score those.
    choices: Choices | None
    notes: list[str]


class Explainer:
    def __init__(self, splits: Splits, plan: Plan, selected: Sequence[str], are_runs_splits: bool) -> None:
        """`are_runs_splits` says that the columns were chosen under these very splits."""
        self._splits, self._plan, self._are_runs_splits = splits, plan, are_runs_splits
        self._table, self._limits = splits.table_for(-1), splits.limits(-1, plan.settings)
        self._features = self._limits.features
        self._selected = self._table.data.schema.mask(selected, self._table.source)
        self._subset = self._features.holding(self._selected)
        self._notes: list[str] = []
        # Folds that go by row numbers fit no other rows.
        folds = OWN_FOLDS if has_fixed_rows(plan.settings.folds) else plan.settings.folds
        self._settings = replace(plan.settings, folds=folds)

    def run(self, context: SearchContext, n_resamples: int | None) -> Explanation:
        plan, splits, cache = self._plan, self._splits, context.caches(KEPT_CACHE)
        context.announce("Testing relevance")
        relevance, losses = q_values(weighted(self._table.data), plan.settings.seed), None
        if plan.evaluator.trains_model:
            fitting = plan.fit_settings(splits.data)
            losses = measure_losses(splits, self._features, self._selected, fitting, context.workers, cache)
        context.announce("Trying stand-ins")
        with splits.scorers(plan, context.workers) as scorer_of:
            most = SWAPS[plan.evaluator.is_slow]
            stand_ins = find_stand_ins(
                scorer_of(len(splits.views) - 1), cache, self._features, self._subset, most
            )
        if stand_ins.n_untried:
            self._notes.append(f"{plural(stand_ins.n_untried, 'less likely stand-in')} went untried.")
        subsets, n_unseen = self._alternatives(context)
        choices = self._choices(context, n_resamples)
        return Explanation(
            self._table,
            plan,
            self._features,
            self._selected,
            self._limits.required,
            relevance,
            losses,
            stand_ins,
            subsets,
            n_unseen,
            choices,
            self._notes,
        )

    def _alternatives(self, context: SearchContext) -> tuple[list[ScoredSubset], int]:
        """Where the run's choice saw every row, a new search on three quarters gives the reference."""
        plan, splits = self._plan, self._splits
        context.announce("Searching for alternatives")
        has_reference = self._are_runs_splits and splits.method in ("holdout", "test")
        if not has_reference and plan.evaluator.trains_model:
            try:
                table = replace(splits.table, test=None)
                splits = Splits.choose(table, replace(self._settings, validate="holdout", test=None))
            except InputError:
                self._notes.append(
                    "There are too few rows or groups to set some aside and score alternatives."
                )
                return [], 0
        cache, limits = SharedCache(context.caches(ALTERNATIVES_CACHE)), splits.limits(0, plan.settings)
        with splits.scorers(plan, context.workers) as scorer_of:
            scorer, reference = scorer_of(0), self._subset
            if splits is not self._splits:
                found = Selector(scorer, plan, limits, plan.settings.seconds, cache, context.observers).run()
                reference = limits.features.holding(found.winner.columns)
            budget, observers = NICHE_BUDGET[plan.evaluator.is_slow], list(context.observers)
            cache = SharedCache(cache)  # Without the time limit of that search.
            subsets = search_alternatives(
                scorer, cache, limits, reference, budget, plan.settings.seed, observers
            )
            scored = on_unseen_rows(subsets, splits, scorer, plan, context.workers, cache)
        return scored, len(splits.tested.labels) if plan.evaluator.trains_model else 0

    def _choices(self, context: SearchContext, n_resamples: int | None) -> Choices | None:
        """Run the whole search again on each resample of the rows."""
        table, plan, subsets = replace(self._splits.table, test=None), self._plan, []
        n_resamples = n_resamples or (RESAMPLES_OF_FEW_ROWS if self._splits.method == "nested" else RESAMPLES)
        seconds = plan.settings.seconds and plan.settings.seconds / len(self._splits.views)
        for number, remark in with_time_left(range(n_resamples)):
            context.announce(f"Resample {number + 1} of {n_resamples}{remark}")
            try:
                fold = resample(table.data, plan.settings.seed, number)
                splits = Splits.around(table, [fold], self._settings, way_out="")
            except InputError:
                continue
            with splits.scorers(plan, context.workers) as scorer_of:
                scorer, limits = scorer_of(0), splits.limits(0, plan.settings)
                found = Selector(
                    scorer, plan, limits, seconds, context.caches(number), context.observers
                ).run()
            subsets.append(set(compress(scorer.data.schema.names, found.winner.columns)))
        if len(subsets) < n_resamples:
            self._notes.append(
                f"{plural(n_resamples - len(subsets), 'resample')} had too few rows or groups to search."
            )
        return Choices(subsets) if subsets else None

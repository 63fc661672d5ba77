"""The main job: search, validate on unseen rows, and fit the final model."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, replace

from fsframe.arrays import Masks
from fsframe.config.plan import FitSettings, Plan
from fsframe.data.table import Table
from fsframe.data.text.idf import weighted
from fsframe.evaluation.parallel.threads import Workers
from fsframe.model.decisions import DecisionRule
from fsframe.model.final import FinalModel
from fsframe.search.cache import EvaluationCache
from fsframe.search.selection import Selection, Selector
from fsframe.search.stopping import Stop
from fsframe.studies.context import SearchContext
from fsframe.validation.baselines import BaselinePredictor, quick_rule
from fsframe.validation.forward import shuffling_warnings
from fsframe.validation.importances import Losses, measure_losses
from fsframe.validation.scores import Validation, judge
from fsframe.validation.splits import Splits


@dataclass(frozen=True, eq=False)
class Study:
    """All that a finished search command found."""

    table: Table
    plan: Plan
    splits: Splits
    selection: Selection
    outer_selections: list[Selection]  # By the searches that only validate.
    validation: Validation | None
    model: FinalModel | None  # None from an evaluator that trains none.
    losses: Losses | None
    total_evaluations: int  # Over all searches, with those that only validate.
    seconds: float


class SearchStudy:
    """The searches, validation and final fit of one command. Creating it checks the data and the limits."""

    def __init__(self, table: Table, plan: Plan) -> None:
        plan = plan.for_task(table.data.task)
        settings = plan.settings
        plan.scoring.require_suited(table)
        self.plan, self.splits = plan, Splits.choose(table, settings)
        self.table = self.splits.table_for(-1)
        if self.splits.method == "none" and plan.evaluator.trains_model:
            self.table = self.table.warned(shuffling_warnings(table))
        self.splits.limits(-1, settings)  # Bad limits fail before any work.
        self._started = time.monotonic()
        self._selections: list[Selection] = []
        self._current: Selector | None = None

    def add_notes(self, notes: Iterable[str]) -> None:
        self.table = replace(self.table, notes=(*self.table.notes, *notes))

    def run(self, context: SearchContext) -> Study:
        plan, splits, predictions = self.plan, self.splits, []
        workers, observers, announce, caches = context
        n_searches, fitting = len(splits.views), plan.fit_settings(splits.data)
        seconds_each = plan.settings.seconds and plan.settings.seconds / n_searches
        self._started, self._selections = time.monotonic(), []
        with splits.scorers(plan, workers) as scorer_of:
            for number in range(n_searches):
                announce(f"Search {number + 1} of {n_searches}" if n_searches > 1 else "Search")
                scorer, cache = scorer_of(number), caches(number)
                self._started -= cache.seconds
                limits = splits.limits(number, plan.settings)
                self._current = Selector(scorer, plan, limits, seconds_each, cache, observers)
                found = self._current.run()
                self._current = None
                self._selections.append(found)
                seen = scorer.data
                unseen = splits.unseen(number, seen)
                rule = None
                # A slow evaluator's folds are fitted just as the final model is, so they can calibrate it.
                is_final = unseen is None and plan.evaluator.is_slow and len(found.masks) == 1
                if number < len(splits.outer) or is_final:
                    rule = quick_rule(scorer, found.winner.columns, fitting, cache)
                del scorer  # Frees the evaluator's prepared data before more models are fitted.
                if unseen is not None:
                    announce("Scoring on unseen rows")
                    predictor = BaselinePredictor(splits, number, seen, unseen, fitting, workers, cache)
                    predictions.append(predictor.predict_baselines(found, rule))
        validation = judge(predictions, splits, plan) if predictions else None
        model = losses = None
        if plan.evaluator.trains_model:
            announce("Measuring the importances")
            features, selected = found.limits.features, found.winner.columns
            losses = measure_losses(splits, features, selected, fitting, workers, cache)
            announce("Fitting the final model")
            if rule is None or not is_final or validation is not None:
                rule = self._final_rule(found.masks, validation, fitting, workers, cache)
            model = FinalModel.fit(self.table, found.masks, rule, fitting, workers)
        return self._study(self._selections, validation, model, losses)

    def _final_rule(
        self,
        masks: Masks,
        validation: Validation | None,
        fitting: FitSettings,
        workers: Workers,
        cache: EvaluationCache,
    ) -> DecisionRule | None:
        if not self.table.data.classes:
            return None
        if validation is not None and validation.method == "nested" and fitting.metric.reads_order:
            # On few rows, columns fit the rows that they were chosen on. These predictions are free of that.
            entry = validation.entries.get("ensemble", validation.entries["selected"])
            return DecisionRule.learn(entry.scores, self.splits.tested, fitting)
        data = weighted(self.table.data)
        return DecisionRule.cross_fit(fitting, data, self.splits.whole, masks, workers, cache)

    def so_far(self) -> Study | None:
        """The best so far, from any thread. None if nothing has been scored."""
        current, selections = self._current, list(self._selections)
        if current is not None and (latest := current.so_far()) is not None:
            selections.append(latest)
        if not selections:
            return None
        # The last search sees the most rows, but an earlier one may have got further.
        best = max(selections[::-1], key=lambda each: each.evaluations)
        return replace(self._study(selections), selection=replace(best, stop=Stop.INTERRUPTED))

    def _study(
        self,
        selections: list[Selection],
        validation: Validation | None = None,
        model: FinalModel | None = None,
        losses: Losses | None = None,
    ) -> Study:
        evaluations, seconds = sum(each.evaluations for each in selections), time.monotonic() - self._started
        return Study(
            self.table,
            self.plan,
            self.splits,
            selections[-1],
            selections[:-1],
            validation,
            model,
            losses,
            evaluations,
            seconds,
        )

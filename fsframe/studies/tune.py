"""Tune the outer parameters with Optuna. No trial sees the rows that judge the winner."""

import zlib
from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from dataclasses import replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
import optuna
from optuna.distributions import BaseDistribution
from optuna.trial import TrialState

from fsframe.config.algorithm_choice import flattened
from fsframe.config.plan import Plan
from fsframe.data.dataset import Dataset
from fsframe.data.table import Table
from fsframe.errors import InputError, PluginError, flag
from fsframe.evaluation.folds import make_folds
from fsframe.evaluation.metrics import Metric
from fsframe.evaluation.scorer import Scorer
from fsframe.model.decisions import Predicted, needs_own_rule, predict_as_stored
from fsframe.search.cache import EvaluationCache
from fsframe.search.selection import Selector, affordable_budget
from fsframe.studies.context import SearchContext, with_time_left
from fsframe.validation.intervals import Estimate, Intervals
from fsframe.validation.scores import bootstrapped, unseen_score
from fsframe.validation.splits import Splits

STEPS = 3  # Searches in a trial, each judged on the rows that it did not see.
BUDGET = 100
RANDOM_TRIALS = 8
UNPRUNED_TRIALS = 4


class TuningScores(NamedTuple):
    """The scores of the tuned and of the default parameters, on rows that no trial saw."""

    tuned: Estimate
    defaults: Estimate
    gain: Estimate
    n_rows: int
    unit: float


class Tuning:
    def __init__(self, table: Table, plan: Plan, space: Mapping[str, BaseDistribution]) -> None:
        plan.scoring.require_suited(table)
        settings, self.plan, self.space = plan.settings, plan, space
        self.splits = Splits.choose(table, settings if table.test else replace(settings, validate="holdout"))
        self.splits.limits(0, settings)  # Bad limits fail before any work.
        seen = table.data.take(self.splits.outer[0].train) if self.splits.outer else table.data
        self._inner = Splits.around(
            replace(table, data=seen, test=None),
            make_folds(seen, STEPS, settings.seed),
            settings,
            way_out=f"lower {flag('folds')}",
        )
        self.budget = settings.budget or min(BUDGET, affordable_budget(seen))
        self.metric = plan.scoring.metric_for(table.data)

    @property
    def defaults(self) -> dict[str, Any]:
        flat = flattened(self.plan.params)
        return {name: flat.get(name, "its own") for name in self.space}

    def plan_for(self, params: Mapping[str, object]) -> Plan:
        settings = self.plan.settings
        fixed = self.plan.scoring.choices.renamed(settings.params, [settings.algo])
        plan = Plan.resolve(replace(settings, params={**fixed, **params}, budget=self.budget))
        plan.scoring.show_table(self.splits.table)
        return plan

    def run(self, study: optuna.Study, n_trials: int, context: SearchContext) -> None:
        """Go on from the trials that the study has. One that was cut short is taken up again."""
        study.pruner = optuna.pruners.MedianPruner(UNPRUNED_TRIALS)
        for number, remark in with_time_left(range(n_trials)):
            context.announce(f"Trial {number}{remark}")
            # A sampler of its own makes each trial depend only on those before it, also after a kill.
            seed = zlib.crc32(f"{self.plan.settings.seed} {number}".encode())
            study.sampler = optuna.samplers.TPESampler(
                n_startup_trials=RANDOM_TRIALS, seed=seed, multivariate=True, group=True
            )
            past = study.get_trials(deepcopy=False)
            if number == len(past):
                self._try(study, study.ask(), context)
            elif not past[number].state.is_finished():
                self._try(study, optuna.Trial(study, past[number]._trial_id), context)

    def judge(self, params: Mapping[str, object], context: SearchContext) -> TuningScores:
        """Search all the trials' rows with these parameters and with the defaults, and score on the rest."""
        context.announce("Scoring the winner and the defaults on unseen rows")
        tested, outputs = self.splits.tested, []
        for each in (params, {}):
            kind = f"final {sorted(each.items())}"
            ((predicted, _),) = self._outputs(
                self.splits, self.plan_for(each), kind, context.caches(-1), context
            )
            outputs.append(predicted)
            if not each:
                break
        measures = [self.metric.measure(tested, *each) for each in (outputs[0], outputs[-1])]
        tuned, defaults = bootstrapped(measures, self.metric, tested, self.plan.settings.seed)
        intervals = Intervals.for_metric(self.metric, tested, shared_rows=False)
        estimates = intervals.of_score(tuned), intervals.of_score(defaults)
        gain = intervals.of_difference(tuned - defaults)
        return TuningScores(*estimates, gain, len(tested.labels), self.metric.scale(tested).unit)

    def _try(self, study: optuna.Study, trial: optuna.Trial, context: SearchContext) -> None:
        params = {name: _suggest(trial, name, each) for name, each in self.space.items() if trial.number}
        scores = []
        if not trial.number:
            trial.set_user_attr("defaults", {name: str(value) for name, value in self.defaults.items()})
        try:
            steps = self._outputs(
                self._inner, self.plan_for(params), "trial", context.caches(trial.number), context
            )
            with closing(steps):
                for step, (predicted, unseen) in enumerate(steps):
                    scores.append(unseen_score(predicted, unseen, self.metric))
                    trial.report(float(np.mean(scores)), step)
                    if step + 1 < len(self._inner.views) and trial.should_prune():
                        study.tell(trial, state=TrialState.PRUNED)
                        return
        except InputError as error:
            if not trial.number or not isinstance(error, PluginError):  # A plugin may fail on odd values.
                raise
            trial.set_user_attr("error", str(error))
            study.tell(trial, state=TrialState.FAIL)
            return
        study.tell(trial, float(np.mean(scores)))

    def _outputs(
        self, splits: Splits, plan: Plan, kind: str, evaluation_cache: EvaluationCache, context: SearchContext
    ) -> Generator[tuple[Predicted, Dataset], None, None]:
        """For each split in turn, what the search's choice predicts for the unseen rows, and those rows."""

        def search_and_predict(scorer: Scorer, unseen: Dataset, number: int) -> Predicted:
            seen, limits = scorer.data, splits.limits(number, plan.settings)
            masks = Selector(scorer, plan, limits, observers=context.observers).run().masks
            folds = splits.views[number].folds
            return predict_as_stored(
                plan.fit_settings(seen), seen, folds, unseen, masks, context.workers, EvaluationCache()
            )

        with splits.scorers(plan, context.workers) as scorer_of:
            for number in range(len(splits.views)):
                scorer = scorer_of(number)
                unseen = splits.unseen(number, scorer.data)
                assert unseen is not None
                predict = partial(search_and_predict, scorer, unseen, number)
                decides = needs_own_rule(self.metric, unseen)
                yield _remembered(predict, evaluation_cache, f"{kind} {number}", decides, self.metric), unseen


def _remembered(
    predict: Callable[[], Predicted],
    evaluation_cache: EvaluationCache,
    kind: str,
    decides: bool,
    metric: Metric,
) -> Predicted:
    once, no_subset = cache(predict), np.zeros((1, 0), bool)
    outputs = evaluation_cache.outputs(kind, no_subset, lambda: once().outputs)
    width = None
    if metric.may_read_width:
        width = evaluation_cache.outputs(f"{kind} width", no_subset, lambda: np.atleast_1d(once().width or 0))
    if not decides:
        return Predicted(outputs, None, width)
    decisions = evaluation_cache.outputs(f"{kind} decisions", no_subset, lambda: np.asarray(once().decisions))
    return Predicted(outputs, decisions, width)


def _suggest(trial: optuna.Trial, name: str, span: Any) -> Any:
    if hasattr(span, "choices"):
        return trial.suggest_categorical(name, span.choices)
    suggest = trial.suggest_int if isinstance(span.low, int) else trial.suggest_float
    return suggest(name, span.low, span.high, log=span.log)

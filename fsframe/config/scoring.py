"""What subsets are measured with: the evaluator, any sampler and the metric, and the tasks they suit."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self, get_args

from fsframe.config.algorithm_choice import Values
from fsframe.config.evaluator_choice import SAMPLER, Choices
from fsframe.data.dataset import Dataset, Task
from fsframe.data.table import Table
from fsframe.errors import InputError, flag, listing
from fsframe.evaluation.checked_evaluator import CheckedEvaluator, tasks_of
from fsframe.evaluation.metrics import METRICS, SHORT_NAMES, USUAL, Metric
from fsframe.evaluation.sampled_evaluator import SampledEvaluator
from fsframe.faults import Blame

UNLABELLED = "Feedback is on: the model retrains on the rows that it predicts, though never on their labels."


@dataclass(frozen=True)
class Scoring:
    choices: Choices
    evaluator: CheckedEvaluator
    metric: Metric | None  # None leaves it to the task.
    params: Values

    @classmethod
    def start(cls, choices: Choices, values: Values, metric_name: object) -> Self:
        metric, name = _find_metric(metric_name), choices.evaluator.name
        plugin = choices.evaluator.start(values[name])
        params = {name: choices.evaluator.values_in(plugin, values[name])}
        if metric is not None and metric.reads_decisions and hasattr(plugin, "for_decisions"):
            plugin = plugin.for_decisions()
        if choices.sampler is None:
            return cls(choices, CheckedEvaluator(name, plugin), metric, params)
        sampler = choices.sampler.start(values[SAMPLER])
        params[SAMPLER] = choices.sampler.values_in(sampler, values[SAMPLER])
        return cls(choices, SampledEvaluator(name, plugin, choices.sampler.name, sampler), metric, params)

    @property
    def notes(self) -> list[str]:
        return [UNLABELLED] * self.evaluator.reads_unlabelled

    @property
    def suited_task(self) -> Task | None:
        """The only task that it allows, if there is just one."""
        tasks = [task for task in get_args(Task) if not any(self._objections(task))]
        return tasks[0] if len(tasks) == 1 else None

    def metric_for(self, data: Dataset) -> Metric:
        return self.metric or USUAL[data.task][0]

    def require_suited(self, table: Table) -> None:
        """It also passes on any caution that the evaluator has, before the work starts."""
        task = table.data.task
        for objection in self._objections(task):
            held = "classes" if task == "classification" else "a quantity"
            raise InputError(
                f'the target "{table.target}" holds {held}, {objection}, '
                f"or check {flag('target')} and {flag('task')}."
            )
        with Blame(self.evaluator.name, "in caution"):
            if caution := getattr(self.evaluator.plugin, "caution", lambda _: None)(table.data):
                logging.getLogger("fsframe").warning(caution)

    def _objections(self, task: Task) -> Iterator[str]:
        if task not in tasks_of(self.evaluator.plugin) and not self.choices.follows_task:
            entries = [entry for entry in self.choices.registry.entries if entry.kind == "evaluator"]
            suited = [
                each.name for each in entries if task in tasks_of(each.thing) and hasattr(each.thing, "fit")
            ]
            foreign = "classifier" if task == "classification" else "regressor"
            yield (
                f"and {self.evaluator.name} does not suit {task}. "
                f"Use {flag('evaluator')} with {listing(suited)} "
                f"or a scikit-learn {foreign}"
            )
        if self.metric is not None and self.metric.task not in (None, task):
            suited = [name for name, metric in METRICS.items() if metric.task == task]
            yield (
                f"and {self.metric.name} does not suit {task}. "
                f"Use a {flag('metric')} such as {listing(suited[:3])}"
            )
        if self.choices.sampler is not None and task == "regression":
            yield f"and a sampler needs classes. Drop {flag('sampler')}"


def _find_metric(scoring: object) -> Metric | None:
    if scoring is None or (isinstance(scoring, str) and scoring in METRICS | SHORT_NAMES):
        return None if scoring is None else METRICS[SHORT_NAMES.get(scoring, scoring)]
    from fsframe.evaluation.sklearn_scorers import foreign_metric  # It imports scikit-learn, which is slow.

    return foreign_metric(scoring)

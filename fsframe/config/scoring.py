"""Turn the evaluator, sampler and metric that the user named into objects, and check they suit the task."""

import inspect
import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self, get_args

from fsframe.config.algorithm_choice import ParamValues
from fsframe.data.dataset import Dataset, Task
from fsframe.data.table import Table
from fsframe.errors import Blame, InputError, flag, listing
from fsframe.evaluation.checked_evaluator import CheckedEvaluator, tasks_of
from fsframe.evaluation.metrics import DEFAULT_METRICS, METRICS, SHORT_NAMES, Metric
from fsframe.evaluation.sampled_evaluator import SampledEvaluator
from fsframe.params import configure, current_values, declarations
from fsframe.registry.registry import Registry
from fsframe.registry.sources import named_object

SAMPLER = "sampler"  # The owner of its parameters, since an algorithm may share its name.
AUTO = "auto"
DEFAULT_EVALUATORS: dict[Task, str] = {"classification": "rf_us", "regression": "rf"}
UNLABELLED = "Feedback is on: the model retrains on the rows that it predicts, though never on their labels."


def implied_evaluator(params: Iterable[str]) -> str | None:
    """The default evaluator that has one of these parameters, since setting one chooses it."""
    owners = {name.rpartition(".")[0] for name in params}
    return next((name for name in DEFAULT_EVALUATORS.values() if name in owners), None)


@dataclass(frozen=True)
class Component:
    """An evaluator or sampler as the user named it: a plugin, or another library's class or object."""

    kind: str
    name: str
    spelling: str  # As the user gave it.
    thing: Any
    adapter: type | None = None  # For a thing that is no plugin.

    @classmethod
    def of(cls, kind: str, request: object, registry: Registry) -> Self:
        if isinstance(request, str) and ":" not in request:
            return cls(kind, request, request, registry.find(kind, request).thing)
        thing = named_object(request) if isinstance(request, str) else request
        own_name = (thing if inspect.isclass(thing) else type(thing)).__name__
        spelling = request if isinstance(request, str) else own_name
        return cls(kind, spelling.rpartition(":")[2], spelling, thing, registry.find("adapter", kind).thing)

    def owns(self, owner: str, key: str, rivals: list[str]) -> bool:
        """Whether the parameter `owner.key` belongs to this component. `rivals` may have the same name."""
        if owner in rivals and self.adapter is None:
            return owner == self.name and key in declarations(self.thing, self.name)
        return owner.casefold() in (self.kind, self.name.casefold(), self.spelling.casefold())

    def start(self, values: Mapping[str, object]) -> object:
        if self.adapter is None:
            return configure(self.thing, self.name, values)
        with Blame(self.name, "to start", noun=self.kind):
            return self.adapter(self.thing, values)

    def values_in(self, started: object, given: Mapping[str, object]) -> dict[str, object]:
        """The parameters to record."""
        return current_values(started) if self.adapter is None else dict(given)


@dataclass(frozen=True)
class ScoringChoice:
    """The evaluator and the sampler, before their parameters are known."""

    registry: Registry
    evaluator: Component
    sampler: Component | None
    follows_task: bool  # The evaluator only stands in until the target has been read.

    @classmethod
    def of(cls, registry: Registry, evaluator: object, sampler: object, params: Iterable[str]) -> Self:
        follows_task = False
        if isinstance(evaluator, str) and evaluator == AUTO:
            implied = implied_evaluator(params)
            evaluator, follows_task = implied or DEFAULT_EVALUATORS["classification"], implied is None
        chosen = None if sampler is None or sampler == "none" else Component.of(SAMPLER, sampler, registry)
        return cls(registry, Component.of("evaluator", evaluator, registry), chosen, follows_task)

    @property
    def owners(self) -> list[str]:
        return [self.evaluator.name] if self.sampler is None else [self.evaluator.name, SAMPLER]

    def renamed(self, params: Mapping[str, object], rivals: list[str]) -> dict[str, object]:
        """The parameters, with each spelling of the evaluator and the sampler turned into their `owners`."""

        def rename(name: str) -> str:
            owner, _, key = name.rpartition(".")
            for choice, usual in zip((self.evaluator, self.sampler), self.owners, strict=False):
                if choice is not None and choice.owns(owner, key, rivals):
                    return f"{usual}.{key}"
            return name

        return {rename(name): value for name, value in params.items()}


@dataclass(frozen=True)
class Scoring:
    """The configured evaluator, with any sampler inside it, and the metric."""

    choices: ScoringChoice
    evaluator: CheckedEvaluator
    metric: Metric | None  # None leaves it to the task.
    params: ParamValues
    splits_forward: bool  # Whether the splitter takes the rows to be in time order.

    @classmethod
    def start(cls, choices: ScoringChoice, values: ParamValues, metric_name: object, cv: object) -> Self:
        forward = any(base.__name__ == "TimeSeriesSplit" for base in type(cv).__mro__)
        metric, name = _find_metric(metric_name), choices.evaluator.name
        plugin = choices.evaluator.start(values[name])
        params = {name: choices.evaluator.values_in(plugin, values[name])}
        if metric is not None and metric.reads_decisions and hasattr(plugin, "for_decisions"):
            plugin = plugin.for_decisions()
        if choices.sampler is None:
            return cls(choices, CheckedEvaluator(name, plugin), metric, params, forward)
        sampler = choices.sampler.start(values[SAMPLER])
        params[SAMPLER] = choices.sampler.values_in(sampler, values[SAMPLER])
        sampled = SampledEvaluator(name, plugin, choices.sampler.name, sampler)
        return cls(choices, sampled, metric, params, forward)

    @property
    def notes(self) -> list[str]:
        return [UNLABELLED] if self.evaluator.reads_unlabelled else []

    @property
    def suited_task(self) -> Task | None:
        """The task that the evaluator, sampler and metric allow, or None unless there is exactly one."""
        tasks = [task for task in get_args(Task) if not any(self._objections(task))]
        return tasks[0] if len(tasks) == 1 else None

    def metric_for(self, data: Dataset) -> Metric:
        return self.metric or DEFAULT_METRICS[data.task][0]

    def require_suited(self, table: Table) -> None:
        """Refuse a target that does not suit the evaluator or metric, and log the evaluator's caution."""
        task = table.data.task
        for objection in self._objections(task):
            held = "classes" if task == "classification" else "a quantity"
            raise InputError(
                f'the target "{table.target}" holds {held}, {objection}, '
                f"or check {flag('target')} and {flag('task')}."
            )
        self.show_table(table)
        with Blame(self.evaluator.name, "in caution"):
            if caution := getattr(self.evaluator.plugin, "caution", lambda _: None)(table.data):
                logging.getLogger("fsframe").warning(caution)

    def show_table(self, table: Table) -> None:
        """Tell an evaluator that has `see_table` about all the columns, since `fit` gets only a subset."""
        if hasattr(self.evaluator.plugin, "see_table"):
            with Blame(self.evaluator.name, "in see_table"):
                names, schema = _given_names(table), table.data.schema
                self.evaluator.plugin.see_table(names, table.roles.exclude, schema, self.splits_forward)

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


def _given_names(table: Table) -> tuple[str, ...]:
    """The columns in the user's order, with those that were excluded or set aside."""
    schema = table.data.schema
    if schema.vocabulary is not None:
        return schema.names
    if table.given or not table.data.is_sparse:
        return table.given or schema.names
    indices = list(map(int, (*schema.names, *table.roles.exclude, *table.constants)))
    return tuple(map(str, range(min(indices), max(indices) + 1)))


def _find_metric(scoring: object) -> Metric | None:
    if scoring is None:
        return None
    if isinstance(scoring, str) and scoring in METRICS | SHORT_NAMES:
        return METRICS[SHORT_NAMES.get(scoring, scoring)]
    from fsframe.evaluation.sklearn_scorers import foreign_metric  # It imports scikit-learn, which is slow.

    return foreign_metric(scoring)

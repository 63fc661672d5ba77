"""What the user asked for, checked and resolved into plugins before any work starts."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self, get_args

import numpy as np

from fsframe.config.algorithm_choice import AlgorithmChoice, ParamValues, applicable, split_params
from fsframe.config.options import default_of
from fsframe.config.scoring import DEFAULT_EVALUATORS, Scoring, ScoringChoice
from fsframe.data.dataset import Dataset, Task
from fsframe.data.table import Roles
from fsframe.data.text.tokens import TextParams
from fsframe.errors import InputError, flag, listing, suggestion
from fsframe.evaluation.checked_evaluator import CheckedEvaluator
from fsframe.evaluation.metrics import Metric
from fsframe.evaluation.parallel.threads import count_threads
from fsframe.params import configure, current_values, param
from fsframe.registry.hooks import Plugin
from fsframe.registry.registry import Registry

LEADERS = 100  # The fittest subsets that a search keeps.

Validate = Literal["auto", "holdout", "nested", "none"]


@dataclass(frozen=True)
class SearchParams:
    """The engine's own parameters, set as `search.NAME`."""

    guide: Literal["auto", "none"] = param("auto", "Rank the features and choose a size before searching")
    generations: int | None = param(None, "Stop after this many generations", minimum=1)
    patience: int | None = param(
        None,
        "Stop after this many evaluations with no gain; 0 never; auto is 300 unless a length is set",
        minimum=0,
    )
    abandon: bool = param(
        True, "Stop scoring a subset that is behind the algorithm's cutoff after a fold or two"
    )
    ensemble: int = param(1, "The best subsets that make up the final model", minimum=1, maximum=LEADERS)
    labels: Literal["calibrated", "votes"] = param(
        "calibrated", "Label new rows by a tuned threshold on probabilities, or by the model's own vote"
    )
    tolerance: float | None = param(
        None, "Report the smallest subset that scores within this of the best", minimum=0
    )
    take: int | None = param(
        None, "Report the best subset of at most this many features, as `fsframe take` does", minimum=1
    )
    extension: int | None = param(
        None, "Go on to this many evaluations, as `resume --budget` does", minimum=1
    )


@dataclass(frozen=True)
class Settings:
    """The options that say how to search and score. Those about columns are in `Roles`."""

    algo: str = default_of("algo")
    evaluator: object = default_of("evaluator")  # A name, a "module:Class" or an estimator.
    sampler: object = None
    preset: str | None = None
    params: Mapping[str, object] = field(default_factory=dict)
    config_params: Mapping[str, object] = field(default_factory=dict)  # May be for plugins not in use.
    plugins: tuple[object, ...] = ()
    feature_groups: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    metric: object = None
    folds: Any = default_of("folds")  # A number or, from Python, a splitter or pairs of row numbers.
    validate: str = default_of("validate")
    test: Path | None = None
    budget: int | None = None
    seconds: float | None = None
    min_features: int | None = None
    max_features: int | None = None
    include: tuple[str, ...] = ()
    reads_text: bool = False
    seed: int = default_of("seed")
    jobs: int | None = default_of("jobs")
    scheduler: object = None  # A Dask scheduler's address, or a client.

    def __post_init__(self) -> None:
        if self.validate not in get_args(Validate):
            hint = suggestion(self.validate, get_args(Validate))
            raise InputError(f'{flag("validate")} cannot be "{self.validate}". {hint}')
        if self.test is not None and self.validate != "auto":
            raise InputError(f"{flag('test')} contradicts {flag('validate')} {self.validate}. Drop one.")
        if not isinstance(self.seed, Integral) or self.seed < 0:
            raise InputError(f"the seed must be a whole number of 0 or more, not {self.seed}.")
        count_threads(self.jobs)


class FitSettings(NamedTuple):
    """All that it takes to fit a final model, beside the rows and the columns."""

    evaluator: CheckedEvaluator
    metric: Metric
    seed: int
    by_votes: bool


@dataclass(frozen=True)
class Plan:
    """Settings, with their names resolved into configured plugins."""

    settings: Settings
    search: SearchParams
    text_params: TextParams
    scoring: Scoring
    new_plugins: Callable[[], list[Plugin]]  # The algorithm and its add-ons.
    notes: tuple[str, ...]

    @classmethod
    def resolve(cls, settings: Settings) -> Self:
        registry = Registry(settings.plugins)
        preset = registry.find("preset", settings.preset).thing if settings.preset else {}
        choices = ScoringChoice.of(registry, settings.evaluator, settings.sampler, settings.params)
        standing = choices.renamed({**preset, **settings.config_params}, [settings.algo])
        given = choices.renamed(settings.params, [settings.algo])
        algorithm_choice = AlgorithmChoice.gather(registry, settings.algo, [*standing, *given])
        owners = ["search", *algorithm_choice.owners, *choices.owners]
        if settings.reads_text:
            owners.append("text")
        values = split_params({**applicable(standing, owners, registry), **given}, owners)
        algorithm_choice.start(values)  # A bad plugin or parameter fails now, not after the data is read.
        scoring = Scoring.start(choices, values, settings.metric, settings.folds)
        evaluator = scoring.evaluator
        if not evaluator.trains_model:
            if settings.test or settings.validate not in ("auto", "none"):
                raise InputError(
                    f"{evaluator.name} trains no model to validate. "
                    f"Drop {flag('test')} and {flag('validate')}."
                )
            settings = replace(settings, validate="none")
        return cls(
            settings,
            configure(SearchParams, "search", values["search"]),
            configure(TextParams, "text", values.get("text", {})),
            scoring,
            partial(algorithm_choice.start, values),
            (
                *scoring.notes,
                *_unused_plugin_notes(registry, settings),
                *_unused_param_notes(standing, owners),
            ),
        )

    @property
    def evaluator(self) -> CheckedEvaluator:
        return self.scoring.evaluator

    def for_task(self, task: Task) -> Self:
        """This plan with the task's default evaluator, unless the user chose one."""
        if not self.scoring.choices.follows_task:
            return self
        return self.resolve(replace(self.settings, evaluator=DEFAULT_EVALUATORS[task]))

    def fit_settings(self, data: Dataset) -> FitSettings:
        metric, by_votes = self.scoring.metric_for(data), self.search.labels == "votes"
        return FitSettings(self.evaluator, metric, self.settings.seed, by_votes)

    def completed(self, roles: Roles) -> Roles:
        """The roles, with the task that the scoring allows and the parameters for reading text."""
        return replace(roles, suited_task=self.scoring.suited_task, text_params=self.text_params)

    @property
    def params(self) -> ParamValues:
        """Every parameter in force, by owner."""
        values = {"search": current_values(self.search)}
        if self.settings.reads_text:
            values["text"] = current_values(self.text_params)
        values |= {name: current_values(thing) for name, thing in self.new_plugins()}
        return values | self.scoring.params


def _unused_plugin_notes(registry: Registry, settings: Settings) -> Iterator[str]:
    """A reminder, where a plugin was loaded for its algorithm, evaluator or sampler and another one runs."""
    for kind, option, chosen in (
        ("algorithm", "algo", settings.algo),
        ("evaluator", "evaluator", settings.evaluator),
        ("sampler", "sampler", settings.sampler or "none"),
    ):
        entries = [entry for entry in registry.requested if entry.kind == kind]
        if entries and chosen not in [entry.name for entry in entries]:
            _, name, _, source = entries[0]
            yield f"The {kind} is {chosen}. To use the one in {source.name}, add --{option} {name}."


def _unused_param_notes(params: Mapping[str, object], owners: list[str]) -> Iterator[str]:
    if idle := sorted({name.rpartition(".")[0] for name in params} - set(owners)):
        yield f"Parameters for {listing(idle)} do not apply to this run."


def as_seed(random_state: Any) -> int:
    """A seed from scikit-learn's `random_state`: a whole number, a RandomState or None."""
    if random_state is None:
        return int(np.random.default_rng().integers(2**31 - 1))
    return int(random_state.randint(2**31 - 1)) if hasattr(random_state, "randint") else random_state

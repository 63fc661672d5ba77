"""What the user asked for, checked and resolved into plugins before any work starts."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Literal, Self, get_args

from fsframe.errors import InputError, suggestion
from fsframe.evaluation.metrics import metric_name
from fsframe.evaluation.protocol import Evaluator
from fsframe.evaluation.workers import count_threads
from fsframe.params import configure, current_values, param
from fsframe.registry import find
from fsframe.search.gate import LEADERS

Validate = Literal["auto", "holdout", "nested", "none"]


@dataclass(frozen=True)
class SearchParams:
    """The engine's own parameters, set as `search.NAME`."""

    guide: Literal["auto", "none"] = param("auto", "Rank the features and choose a size before searching")
    generations: int | None = param(None, "Stop after this many generations", minimum=1)
    patience: int | None = param(None, "Stop after this many evaluations with no gain; 0 never", minimum=0)
    ensemble: int = param(1, "The best subsets that make up the final model", minimum=1, maximum=LEADERS)


@dataclass(frozen=True)
class Settings:
    algo: str = "clonal"
    evaluator: str = "rf_us"
    preset: str | None = None
    params: Mapping[str, object] = field(default_factory=dict)
    metric: str = "roc_auc"
    folds: int = 5
    validate: str = "auto"
    test: Path | None = None
    budget: int | None = None
    seconds: float | None = None
    min_features: int | None = None
    max_features: int | None = None
    include: tuple[str, ...] = ()
    seed: int = 0
    jobs: int | None = -1

    def __post_init__(self) -> None:
        if self.validate not in get_args(Validate):
            hint = suggestion(self.validate, get_args(Validate))
            raise InputError(f'--validate cannot be "{self.validate}". {hint}')
        if self.test is not None and self.validate != "auto":
            raise InputError(f"--test contradicts --validate {self.validate}. Drop one.")
        if self.budget is not None and self.budget < 1:
            raise InputError(f"--budget must be at least 1, not {self.budget}.")
        checked_seed(self.seed)
        count_threads(self.jobs)


@dataclass(frozen=True)
class Plan:
    """Settings, with their names turned into the things they name."""

    settings: Settings
    metric: str
    search: SearchParams
    evaluator: Evaluator
    new_algorithm: Callable[[], object]

    @classmethod
    def resolve(cls, settings: Settings) -> Self:
        algorithm, evaluator = find("algorithm", settings.algo), find("evaluator", settings.evaluator)
        values = split_params(settings.params, ["search", settings.algo, settings.evaluator])
        for name, value in (find("preset", settings.preset) if settings.preset else {}).items():
            owner, _, key = name.rpartition(".")
            values.get(owner, {}).setdefault(key, value)
        new_algorithm = partial(configure, algorithm, settings.algo, values[settings.algo])
        new_algorithm()  # A bad parameter fails now, not after the data is read.
        return cls(
            settings,
            metric_name(settings.metric),
            configure(SearchParams, "search", values["search"]),
            configure(evaluator, settings.evaluator, values[settings.evaluator]),
            new_algorithm,
        )

    @property
    def params(self) -> dict[str, dict[str, object]]:
        """Every parameter in force, by owner."""
        return {
            "search": current_values(self.search),
            self.settings.algo: current_values(self.new_algorithm()),
            self.settings.evaluator: current_values(self.evaluator),
        }


def checked_seed(seed: int) -> int:
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"the seed must be a whole number of 0 or more, not {seed}.")
    return seed


def split_params(params: Mapping[str, object], owners: list[str]) -> dict[str, dict[str, object]]:
    """From `{"clonal.elite": 7}` to `{"clonal": {"elite": 7}}`, with an entry for every owner."""
    values: dict[str, dict[str, object]] = {owner: {} for owner in owners}
    for name, value in params.items():
        owner, _, key = name.rpartition(".")
        if not owner:
            raise InputError(
                f'the parameter "{name}" needs its plugin\'s name before it: {" or ".join(owners)}.'
            )
        if owner not in values:
            raise InputError(f'"{name}" is for "{owner}", which is not in use. {suggestion(owner, owners)}')
        values[owner][key] = value
    return values

"""An evaluator or sampler as the user named it: a plugin, or another library's class or object."""

import inspect
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

from fsframe.data.dataset import Task
from fsframe.faults import Blame
from fsframe.params import configure, current_values, declarations
from fsframe.registry.registry import Registry
from fsframe.registry.sources import named_object

SAMPLER = "sampler"  # The owner of its parameters, since an algorithm may share its name.
AUTO = "auto"
DEFAULT_EVALUATORS: dict[Task, str] = {"classification": "rf_us", "regression": "rf"}


def implied_evaluator(params: Iterable[str]) -> str | None:
    """Setting a parameter of one of the default evaluators chooses that one."""
    owners = {name.rpartition(".")[0] for name in params}
    return next((name for name in DEFAULT_EVALUATORS.values() if name in owners), None)


@dataclass(frozen=True)
class Choice:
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
        """Whether the parameter `owner.key` is its own. `rivals` may have the same name."""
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
class Choices:
    """The evaluator and the sampler, before their parameters are known."""

    registry: Registry
    evaluator: Choice
    sampler: Choice | None
    follows_task: bool  # The evaluator only stands in until the target has been read.

    @classmethod
    def of(cls, registry: Registry, evaluator: object, sampler: object, params: Iterable[str]) -> Self:
        follows_task = False
        if isinstance(evaluator, str) and evaluator == AUTO:
            implied = implied_evaluator(params)
            evaluator, follows_task = implied or DEFAULT_EVALUATORS["classification"], implied is None
        chosen = None if sampler is None or sampler == "none" else Choice.of(SAMPLER, sampler, registry)
        return cls(registry, Choice.of("evaluator", evaluator, registry), chosen, follows_task)

    @property
    def owners(self) -> list[str]:
        return [self.evaluator.name] + [SAMPLER] * (self.sampler is not None)

    def renamed(self, params: Mapping[str, object], rivals: list[str]) -> dict[str, object]:
        """The parameters, with each spelling of the evaluator and the sampler turned into their `owners`."""

        def rename(name: str) -> str:
            owner, _, key = name.rpartition(".")
            for choice, usual in zip((self.evaluator, self.sampler), self.owners, strict=False):
                if choice is not None and choice.owns(owner, key, rivals):
                    return f"{usual}.{key}"
            return name

        return {rename(name): value for name, value in params.items()}

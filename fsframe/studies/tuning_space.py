"""The parameters to tune: those for which the plugins declare a range, as the user fixed or narrowed them."""

import inspect
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from fsframe.config.plan import Plan, SearchParams
from fsframe.config.scoring import SAMPLER
from fsframe.errors import InputError, flag, suggestion
from fsframe.params import Declaration, checked_value, declarations

LOG_RATIO = 20  # A range that spans such a factor is searched on a log scale.


def tuning_space(plan: Plan, ranges: Mapping[str, object]) -> dict[str, BaseDistribution]:
    """Optuna's distribution for each parameter to tune. One that the user set needs a range to be tuned."""
    choices, declared = plan.scoring.choices, dict(_declared(plan))
    fixed = choices.renamed(plan.settings.params, [plan.settings.algo])
    spans = {name: each.tune for name, each in declared.items() if each.tune and name not in fixed}
    foreign = [
        owner
        for owner, choice in zip(choices.owners, (choices.evaluator, choices.sampler), strict=False)
        if choice and choice.adapter
    ]
    given: dict[str, Any] = choices.renamed(ranges, [plan.settings.algo])
    for name in given:
        if name not in declared and name.rpartition(".")[0] not in foreign:
            raise InputError(
                f'{flag("range")} names "{name}", which is no parameter in use. {suggestion(name, declared)}'
            )
    space = {
        name: _distribution(name, span, declared.get(name))
        for name, span in (spans | given).items()
        if span != "fixed"
    }
    if not space:
        raise InputError(
            f"there is no parameter to tune. Fix fewer with {flag('set')}, or give a {flag('range')}."
        )
    unchecked = {
        name: getattr(each, "choices", [getattr(each, "low", 0)])[0]
        for name, each in space.items()
        if name not in declared
    }
    Plan.resolve(replace(plan.settings, params=fixed | unchecked))  # A misspelt name fails before any trial.
    return space


def _declared(plan: Plan) -> Iterator[tuple[str, Declaration]]:
    choices = plan.scoring.choices
    classes = [(name, type(thing)) for name, thing in plan.new_plugins() if not inspect.ismodule(thing)]
    for owner, choice in ((choices.evaluator.name, choices.evaluator), (SAMPLER, choices.sampler)):
        if choice and choice.adapter is None:
            classes.append((owner, choice.thing))
    for owner, plugin in [("search", SearchParams), *classes]:
        yield from ((f"{owner}.{key}", each) for key, each in declarations(plugin, owner).items())


def _distribution(name: str, span: Any, declared: Declaration | None) -> BaseDistribution:
    """A distribution from LOW:HIGH or a tuple, A,B,C or a list, or else the declared range or choices."""
    if span in ("", None) and declared is not None:
        span = declared.tune or ([True, False] if declared.kind is bool else list(declared.choices))
    if isinstance(span, str):
        span = tuple(span.split(":")) if ":" in span else [each.strip() for each in span.split(",") if each]
    if isinstance(span, list) and len(span) > 1:
        return CategoricalDistribution(
            [checked_value(name, each, declared) if declared else each for each in span]
        )
    try:
        low, high = (checked_value(name, each, declared) if declared else _number(each) for each in span)
        is_range = {type(low), type(high)} <= {int, float} and -math.inf < low < high < math.inf
    except InputError:
        raise
    except (TypeError, ValueError):
        is_range = False
    if not is_range:
        raise InputError(
            f"{flag('range')} for {name} takes LOW:HIGH, or a list as in A,B,C. To fix it, use {flag('set')}."
        )
    kind = IntDistribution if type(low) is type(high) is int else FloatDistribution
    return kind(low, high, log=0 < LOG_RATIO * low <= high)


def _number(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return int(value) if value.lstrip("-").isdecimal() else float(value)

"""The strategies of a comparison, each with its own parameters, as in `clonal,ga,ga:population=50`."""

from collections.abc import Mapping
from dataclasses import replace

from fsframe.config.options import default_of
from fsframe.config.plan import Plan, Settings
from fsframe.errors import InputError, flag

BASELINE = "random"
ALL_FEATURES = "all features"
DEFAULT_STRATEGIES = default_of("algo", "compare")


def shared_plans(settings: Settings) -> dict[str, Plan]:
    """A plan for each algorithm that `settings.algo` lists, before any strategy's own parameters."""
    algos = dict.fromkeys(name.partition(":")[0] for name in _names(settings.algo))

    def own(params: Mapping[str, object], algo: str) -> dict[str, object]:
        others = algos.keys() - {algo}
        return {key: value for key, value in params.items() if key.rpartition(".")[0] not in others}

    plans = {}
    for algo in algos:
        params, config_params = own(settings.params, algo), own(settings.config_params, algo)
        plans[algo] = Plan.resolve(replace(settings, algo=algo, params=params, config_params=config_params))
    return plans


def strategy_plans(listed: str, shared: Mapping[str, Plan]) -> dict[str, Plan]:
    """A plan for each listed strategy, by its name in the results."""
    plans: dict[str, Plan] = {}
    names = _names(listed)
    for position, name in enumerate(names):
        algo, *assignments = name.split(":")
        plan, n_before = shared[algo], names[:position].count(name)
        if assignments:
            params = {**plan.settings.params, **dict(_parameter(algo, each) for each in assignments)}
            plan = Plan.resolve(replace(plan.settings, params=params))
            base = shared[algo]
            if plan.scoring.params != base.scoring.params or plan.text_params != base.text_params:
                raise InputError(
                    f'"{name}" changes how subsets are scored, which all must share. Use {flag("set")}.'
                )
        plans[f"{name} ({n_before + 1})" if n_before else name] = plan
    return plans


def _names(listed: str) -> list[str]:
    names = [name.strip() for name in listed.split(",") if name.strip()]
    if not names:
        raise InputError(f"{flag('algo')} must name a strategy, as in {DEFAULT_STRATEGIES}.")
    return names if BASELINE in names else [*names, BASELINE]


def _parameter(algo: str, assignment: str) -> tuple[str, str]:
    key, equals, value = assignment.partition("=")
    if not equals:
        raise InputError(
            f'{flag("algo")} takes parameters as in ga:population=50, not "{algo}:{assignment}".'
        )
    return key if "." in key else f"{algo}.{key}", value

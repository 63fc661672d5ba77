"""Find the hooks in a module or object, and hold them to the contract."""

import inspect
from collections.abc import Callable, Generator, Mapping
from functools import wraps
from types import ModuleType
from typing import Any, NamedTuple

import pluggy

from fsframe.errors import Blame, PluginError, listing, suggestion
from fsframe.hookspecs import Registration, Stages, hookimpl

PREFIX = "fsframe_"
MARK = "fsframe_impl"  # Where `hookimpl` leaves its options.
ARGUMENTS = {
    name: list(inspect.signature(spec).parameters)[1:]
    for specs in (Registration, Stages)
    for name, spec in vars(specs).items()
    if name.startswith(PREFIX)
}

# For each hook, a function that returns a sound answer and raises BadAnswer for any other.
Checks = Mapping[str, Callable[[Any], Any]]


class Plugin(NamedTuple):
    name: str  # As the user knows it.
    thing: object


def hooks_of(plugin: Plugin) -> dict[str, Callable[..., Any]]:
    """The functions that carry `hookimpl` or are named like a hook, by the hook that they implement."""
    hooks = {}
    for attribute, found in inspect.getmembers_static(plugin.thing):
        if not inspect.isroutine(found):
            if attribute in ARGUMENTS:
                raise PluginError(
                    f'the plugin "{plugin.name}" must define {attribute} as a function, with def.'
                )
            continue
        function = getattr(plugin.thing, attribute)
        if attribute.startswith(PREFIX) or hasattr(function, MARK):
            name = getattr(function, MARK, {}).get("specname") or attribute
            if order := [each for each in ("tryfirst", "trylast") if getattr(function, MARK, {}).get(each)]:
                raise PluginError(
                    f'the plugin "{plugin.name}" marks {name} as {order[0]}, but the order is fixed: '
                    "add-ons as they are named, over the algorithm. Remove the mark."
                )
            # The methods of a class, unlike those of an instance, still have `self` to skip.
            arguments = list(inspect.signature(function).parameters.values())
            is_unbound = inspect.isclass(plugin.thing) and inspect.isfunction(found)
            _verify(plugin.name, name, arguments[1:] if is_unbound else arguments)
            hooks[name] = function
    return hooks


def stages_of(plugin: Plugin) -> list[str]:
    hooks = hooks_of(plugin)
    return [name for name in vars(Stages) if name in hooks]


def require_stages(plugin: Plugin) -> None:
    """Refuse an algorithm or add-on for which the defaults would silently stand in."""
    stages = stages_of(plugin)
    for name in vars(Stages) if not inspect.ismodule(plugin.thing) else ():
        bare = name.removeprefix(PREFIX)
        if name in ARGUMENTS and name not in stages and inspect.ismethod(getattr(plugin.thing, bare, None)):
            raise PluginError(
                f'the plugin "{plugin.name}" has the method {bare}, which no search calls. '
                f"Name it {name}, or _{bare} if it is a helper."
            )
    if not stages:
        raise PluginError(f'the plugin "{plugin.name}" has no stage. Define one, such as fsframe_vary.')


def replaces(name: str, function: Callable[..., Any]) -> bool:
    """Whether this hook replaces every other plugin's, as opposed to wrapping them or adding to them."""
    spec = getattr(Stages, name, None)
    return spec is not None and spec.fsframe_spec["firstresult"] and not inspect.isgeneratorfunction(function)


def relay(plugins: list[Plugin], checks: Checks) -> Any:
    """Pluggy's callers for these plugins' stages. Where two replace one stage, the later one wins."""
    manager = pluggy.PluginManager("fsframe")
    manager.add_hookspecs(Stages)
    for position, plugin in enumerate(plugins):
        guarded = ModuleType(f"{position} {plugin.name}")
        for name, function in hooks_of(plugin).items():
            if hasattr(Stages, name):
                blame, check = Blame(plugin.name, f"in {name}"), checks.get(name, lambda answer: answer)
                setattr(guarded, name, _guarded(function, blame, check))
        manager.register(guarded)
    return manager.hook


def _verify(plugin: str, name: str, arguments: list[inspect.Parameter]) -> None:
    if name not in ARGUMENTS:
        raise PluginError(f'the plugin "{plugin}" has the unknown hook {name}. {suggestion(name, ARGUMENTS)}')
    for argument in arguments:
        is_passed = argument.name in ARGUMENTS[name] and argument.kind is not argument.KEYWORD_ONLY
        if not is_passed and argument.default is argument.empty:
            taken = f"{listing(ARGUMENTS[name])}, by position" if ARGUMENTS[name] else "none"
            raise PluginError(
                f'the plugin "{plugin}" gives {name} the argument "{argument}", which it cannot take. '
                f"It takes {taken}."
            )


def _guarded(function: Callable[..., Any], blame: Blame, check: Callable[[Any], Any]) -> Any:
    def call(*arguments: object, **keywords: object) -> Any:
        with blame:
            return check(function(*arguments, **keywords))

    def call_around(*arguments: object, **keywords: object) -> Generator[None, Any, Any]:
        with blame:
            return check((yield from function(*arguments, **keywords)))

    is_wrapper = inspect.isgeneratorfunction(function)
    return hookimpl(wrapper=is_wrapper)(wraps(function)(call_around if is_wrapper else call))

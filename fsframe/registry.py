"""Find plugins through the `fsframe` entry-point group."""

from collections.abc import Iterable
from importlib.metadata import entry_points
from typing import Any

import pluggy

from fsframe.errors import InputError, suggestion
from fsframe.hookspecs import Registration, Stages


def plugin_manager(plugins: Iterable[object]) -> pluggy.PluginManager:
    """A fresh manager. Where two plugins implement one stage, the later one wins."""
    manager = pluggy.PluginManager("fsframe")
    manager.add_hookspecs(Registration)
    manager.add_hookspecs(Stages)
    for plugin in plugins:
        manager.register(plugin)
    manager.check_pending()  # A misspelt hook would otherwise be ignored.
    return manager


def find(kind: str, name: str) -> Any:
    """The installed algorithm, evaluator or preset of that name."""
    offers: dict[str, list[tuple[str, Any]]] = {}
    failures = []
    for entry in entry_points(group="fsframe"):
        try:
            answers = getattr(plugin_manager([entry.load()]).hook, f"fsframe_{kind}s")()
        except Exception as error:  # One broken plugin must not block the rest.
            failures.append(f' The plugin "{entry.value}" failed to load: {error}')
            continue
        for answer in answers:
            for offered, thing in answer.items():
                offers.setdefault(offered, []).append((entry.value, thing))
    if name not in offers:
        raise InputError(f'there is no {kind} "{name}". {suggestion(str(name), offers)}{"".join(failures)}')
    sources = dict(offers[name])
    if len(sources) > 1:
        raise InputError(f'the {kind} "{name}" is defined by both {" and ".join(sources)}. Uninstall one.')
    return offers[name][0][1]

"""Everything that the installed and the requested plugins offer, by name."""

import inspect
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from fsframe.errors import BadAnswer, Blame, InputError, PluginError, describe, suggestion
from fsframe.registry import sources
from fsframe.registry.hooks import Plugin, hooks_of

KINDS = {
    "algorithm": "fsframe_algorithms",
    "evaluator": "fsframe_evaluators",
    "sampler": "fsframe_samplers",
    "adapter": "fsframe_adapters",
    "add-on": "fsframe_addons",
    "preset": "fsframe_presets",
}


class PluginEntry(NamedTuple):
    kind: str
    name: str
    thing: Any  # A class, a preset's values, or a module whose functions are stages.
    source: sources.Source


class Registry:
    def __init__(self, requests: Iterable[object] = ()) -> None:
        self.entries: list[PluginEntry] = []
        self._loaded: dict[object, list[PluginEntry]] = {}
        self.failures: list[tuple[sources.Source, str]] = []
        for source in sources.installed():
            try:
                self._add(source)
            except InputError as error:  # One broken plugin must not block the rest.
                self.failures.append((source, str(error)))
        self.requested: list[PluginEntry] = []
        for request in requests:
            self.requested += self._request(request)

    def find(self, kind: str, name: str) -> PluginEntry:
        entries = [entry for entry in self.entries if entry.kind == kind]
        matches = [entry for entry in entries if entry.name == name]
        if len(matches) > 1:
            first, second = (f'"{entry.source.name}" ({entry.source.origin})' for entry in matches[:2])
            raise PluginError(
                f'the plugins {first} and {second} both offer "{name}" in {KINDS[kind]}. '
                "Rename or remove one."
            )
        if not matches:
            hint = suggestion(str(name), [entry.name for entry in entries])
            if kind in self.names("adapter"):
                hint += " Name another library's as package.module:Class."
            failures = "".join(f" Note that {failure}" for _, failure in self.failures)
            raise InputError(f'there is no {kind} "{name}". {hint}{failures}')
        return matches[0]

    def names(self, *kinds: str) -> list[str]:
        return [entry.name for entry in self.entries if entry.kind in kinds]

    def _request(self, request: object) -> list[PluginEntry]:
        if isinstance(request, str) and request in self.names("add-on") and not request.endswith(".py"):
            return [self.find("add-on", request)]
        source = sources.requested(request)
        entries = [self.find(entry.kind, entry.name) for entry in self._add(source)]
        if not entries:
            raise PluginError(
                f'the plugin "{source.name}" has no hook. Define a stage such as fsframe_vary, '
                "or offer a class through fsframe_algorithms or fsframe_evaluators."
            )
        if any(entry.kind in ("algorithm", "evaluator", "sampler") for entry in entries):
            # Loading a module for its algorithm is no request for the add-on classes beside it.
            return [entry for entry in entries if entry.kind != "add-on" or not inspect.isclass(entry.thing)]
        return entries

    def _add(self, source: sources.Source) -> list[PluginEntry]:
        """Load a source and list what it offers. A module that comes by two routes is added once."""
        plugin = source.load()
        identity = getattr(plugin.thing, "__file__", None) or id(plugin.thing)
        if identity not in self._loaded:
            self._loaded[identity] = _entries(plugin, source)
            self.entries += self._loaded[identity]
        return self._loaded[identity]


def _entries(plugin: Plugin, source: sources.Source) -> list[PluginEntry]:
    hooks, entries = hooks_of(plugin), []
    for kind, hook in KINDS.items():
        with Blame(plugin.name, f"in {hook}"):
            answer = (_as_presets if kind == "preset" else _as_classes)(hooks.get(hook, dict)())
        entries += [PluginEntry(kind, name, thing, source) for name, thing in answer.items()]
    if hooks.keys() - KINDS.values():
        entries.append(PluginEntry("add-on", source.name, plugin.thing, source))
    return entries


def _as_classes(answer: Any) -> Any:
    if not _is_named(answer) or not all(map(inspect.isclass, answer.values())):
        raise BadAnswer(f'{describe(answer)} that does not map names to classes, as {{"mine": Mine}} does')
    return answer


def _as_presets(answer: Any) -> Any:
    if not _is_named(answer) or not all(map(_is_named, answer.values())):
        raise BadAnswer(f"{describe(answer)} that does not map names to dicts of parameters")
    return answer


def _is_named(answer: object) -> bool:
    return isinstance(answer, Mapping) and all(isinstance(name, str) for name in answer)

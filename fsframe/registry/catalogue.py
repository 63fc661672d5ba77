"""Everything that the installed and the requested plugins offer, by name."""

import inspect
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from fsframe.errors import InputError, suggestion
from fsframe.faults import BadAnswer, Blame, PluginError, describe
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


class Offer(NamedTuple):
    kind: str
    name: str
    thing: Any  # A class, a preset's values, or a module whose functions are stages.
    source: sources.Source


class Catalogue:
    def __init__(self, requests: Iterable[object] = ()) -> None:
        self.offers: list[Offer] = []
        self._loaded: dict[object, list[Offer]] = {}
        self.failures: list[tuple[sources.Source, str]] = []
        for source in sources.installed():
            try:
                self._add(source)
            except InputError as error:  # One broken plugin must not block the rest.
                self.failures.append((source, str(error)))
        self.requested: list[Offer] = []
        for request in requests:
            self.requested += self._request(request)

    def find(self, kind: str, name: str) -> Offer:
        offers = [offer for offer in self.offers if offer.kind == kind]
        matches = [offer for offer in offers if offer.name == name]
        if len(matches) > 1:
            first, second = (f'"{offer.source.name}" ({offer.source.origin})' for offer in matches[:2])
            raise PluginError(
                f'the plugins {first} and {second} both offer "{name}" in {KINDS[kind]}. '
                "Rename or remove one."
            )
        if not matches:
            hint = suggestion(str(name), [offer.name for offer in offers])
            if kind in self.names("adapter"):
                hint += " Name another library's as package.module:Class."
            failures = "".join(f" Note that {failure}" for _, failure in self.failures)
            raise InputError(f'there is no {kind} "{name}". {hint}{failures}')
        return matches[0]

    def names(self, *kinds: str) -> list[str]:
        return [offer.name for offer in self.offers if offer.kind in kinds]

    def _request(self, request: object) -> list[Offer]:
        if isinstance(request, str) and request in self.names("add-on") and not request.endswith(".py"):
            return [self.find("add-on", request)]
        source = sources.requested(request)
        offers = [self.find(offer.kind, offer.name) for offer in self._add(source)]
        if not offers:
            raise PluginError(
                f'the plugin "{source.name}" has no hook. Define a stage such as fsframe_vary, '
                "or offer a class through fsframe_algorithms or fsframe_evaluators."
            )
        if any(offer.kind in ("algorithm", "evaluator", "sampler") for offer in offers):
            # Loading a module for its algorithm is no request for the add-on classes beside it.
            return [offer for offer in offers if offer.kind != "add-on" or not inspect.isclass(offer.thing)]
        return offers

    def _add(self, source: sources.Source) -> list[Offer]:
        """A module that comes by two routes is added once."""
        plugin = source.load()
        identity = getattr(plugin.thing, "__file__", None) or id(plugin.thing)
        if identity not in self._loaded:
            self._loaded[identity] = _offers(plugin, source)
            self.offers += self._loaded[identity]
        return self._loaded[identity]


def _offers(plugin: Plugin, source: sources.Source) -> list[Offer]:
    hooks, offers = hooks_of(plugin), []
    for kind, hook in KINDS.items():
        with Blame(plugin.name, f"in {hook}"):
            answer = (_as_presets if kind == "preset" else _as_classes)(hooks.get(hook, dict)())
        offers += [Offer(kind, name, thing, source) for name, thing in answer.items()]
    if hooks.keys() - KINDS.values():
        offers.append(Offer("add-on", source.name, plugin.thing, source))
    return offers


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

"""Turn the names of plugins into configured plugins, and refuse those that cannot work together."""

import inspect
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from fsframe.errors import InputError, PluginError, flag, suggestion
from fsframe.params import configure
from fsframe.registry.hooks import Plugin, hooks_of, replaces, require_stages
from fsframe.registry.registry import PluginEntry, Registry

ParamValues = dict[str, dict[str, object]]  # By owner, then parameter.


@dataclass(frozen=True)
class AlgorithmChoice:
    """The algorithm, and then the add-ons that replace or wrap its stages."""

    entries: list[PluginEntry]

    @classmethod
    def gather(cls, registry: Registry, algo: str, param_names: Iterable[str]) -> Self:
        """Find the algorithm, and each add-on that was asked for or has one of its parameters set."""
        owners = {name.rpartition(".")[0] for name in param_names}
        names = [entry.name for entry in registry.requested if entry.kind == "add-on"]
        names += [name for name in registry.names("add-on") if name in owners - {algo}]
        addons = [registry.find("add-on", name) for name in dict.fromkeys(names)]
        return cls([registry.find("algorithm", algo), *addons])

    @property
    def owners(self) -> list[str]:
        return [entry.name for entry in self.entries if inspect.isclass(entry.thing)]

    def start(self, values: ParamValues) -> list[Plugin]:
        """New instances of the algorithm and its add-ons, for one search."""
        plugins = [
            Plugin(name, configure(thing, name, values[name]))
            if inspect.isclass(thing)
            else Plugin(source.name, thing)
            for _, name, thing, source in self.entries
        ]
        replaced: dict[str, str] = {}
        for plugin in plugins:
            require_stages(plugin)
        for plugin in plugins[1:]:
            for name, function in hooks_of(plugin).items():
                if replaces(name, function) and replaced.setdefault(name, plugin.name) != plugin.name:
                    raise PluginError(
                        f'the plugins "{replaced[name]}" and "{plugin.name}" both replace {name}. '
                        "Drop one, or make it a wrapper."
                    )
        return plugins


def split_params(params: Mapping[str, object], owners: list[str]) -> ParamValues:
    """From `{"clonal.elite": 7}` to `{"clonal": {"elite": 7}}`, with an entry for every owner."""
    values: ParamValues = {owner: {} for owner in owners}
    if len(values) < len(owners):
        name = next(owner for owner in owners if owners.count(owner) > 1)
        raise PluginError(f'two things in use are named "{name}", so their parameters would mix. Rename one.')
    for name, value in params.items():
        owner, _, key = name.rpartition(".")
        if not owner:
            spellings = " or ".join(f"{each}.{name}" for each in owners)
            raise InputError(f'the parameter "{name}" needs its plugin\'s name before it: {spellings}.')
        if owner == "sampler" and owner not in values:
            raise InputError(f'"{name}" is for a sampler, and none is in use. Add {flag("sampler")}.')
        if owner == "text" and owner not in values:
            raise InputError(
                f'"{name}" is for documents, and there are none. Name their column with {flag("text")}.'
            )
        if owner not in values:
            raise InputError(f'"{name}" is for "{owner}", which is not in use. {suggestion(owner, owners)}')
        values[owner][key] = value
    return values


def flattened(values: ParamValues) -> dict[str, object]:
    return {f"{owner}.{key}": value for owner in values for key, value in values[owner].items()}


def applicable(params: Mapping[str, object], owners: list[str], registry: Registry) -> dict[str, object]:
    """Keep those of a preset's or a config file's parameters that belong to plugins in use."""
    known = [*owners, "sampler", "text", *registry.names("algorithm", "evaluator", "sampler", "add-on")]
    for name in params:
        if (owner := name.rpartition(".")[0]) not in known:
            hint = suggestion(owner, [*known, "feature_groups"])
            raise InputError(f'"{name}" is not a parameter of any plugin. {hint}')
    return {name: value for name, value in params.items() if name.rpartition(".")[0] in owners}

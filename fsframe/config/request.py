"""A command's checked options, and the plain form in which a run stores them."""

import re
import shlex
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Self

from fsframe.config.options import SEARCH_PARAMS, Options, checked
from fsframe.config.plan import Settings
from fsframe.config.scoring import AUTO, implied_evaluator
from fsframe.data.frames import has_names
from fsframe.data.io.compression import STANDARD_INPUT
from fsframe.data.sources import reads_text
from fsframe.data.table import Roles
from fsframe.errors import InputError, flag
from fsframe.registry.registry import Registry

CODE_OPTIONS = ("evaluator", "sampler", "metric", "folds")  # Those that may name code, or be an object.
SECONDS = {"ms": 0.001, "s": 1, "": 1, "m": 60, "min": 60, "h": 3600}


@dataclass(frozen=True)
class Request:
    """A command's checked options, and the `Roles` and `Settings` that follow from them."""

    options: Options
    roles: Roles
    settings: Settings

    @classmethod
    def of(cls, given: Mapping[str, Any], command: str = "search") -> Self:
        options = {name: checked(name, value, command) for name, value in given.items() if value is not None}
        implied = implied_evaluator(options.get("params", ()))
        if implied and options.get("evaluator", AUTO) == AUTO:
            options["evaluator"] = implied  # So that the run's config file names it.
        roles = Roles(**_fields_in(options, Roles))
        roles = replace(roles, include=options.get("features", roles.include))
        params = dict(options.get("params", {}))
        params |= {f"search.{name}": options[name] for name in SEARCH_PARAMS if name in options}
        data = options.get("data")
        sources = data if isinstance(data, list) else [data]
        settings = Settings(
            **_fields_in(options | {"params": params, "include": roles.include}, Settings),
            reads_text=any(reads_text(each, roles) for each in sources),
            plugins=options.get("plugin", ()),
            seconds=as_seconds(options.get("time")),
        )
        roles.require_features(settings.include)
        return cls(options, roles, settings)

    @property
    def stored(self) -> Options:
        """The options as a run stores them: plain values, without its folder or its scheduler."""
        left_out = ("out", "scheduler", "config_params")
        plain = {name: as_plain(value) for name, value in self.options.items() if name not in left_out}
        if not isinstance(self.settings.folds, Integral):
            plain["folds"] = "<folds of your own>"  # The fingerprint tells them apart.
        return plain


def as_plain(value: Any) -> Any:
    """A value that JSON can hold. An object becomes text in angle brackets, to compare but never to run."""
    if isinstance(value, PathLike):
        return STANDARD_INPUT if fspath(value) == STANDARD_INPUT else str(Path(value).resolve())
    if isinstance(value, Mapping):
        return {str(key): as_plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(as_plain, value))
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, Real):
        return int(value) if isinstance(value, Integral) else float(value)
    if (code := getattr(value, "__code__", None)) is not None:  # Two lambdas have the same name.
        return f"<{value.__name__} {zlib.crc32(code.co_code + repr(code.co_names).encode()):x}>"
    if has_names(value):
        return "<a data frame>"
    return f"<{re.sub(r' at 0x[0-9a-f]+', '', ' '.join(repr(value).split())).strip('<>')}>"


def code_in(options: Mapping[str, Any]) -> list[tuple[str, str]]:
    """The options that would run code. A file can list them, but only the user can ask for them."""
    found = [
        (name, str(options[name])) for name in CODE_OPTIONS if re.search("^<|:", str(options.get(name, "")))
    ]
    plugins = list(map(str, options.get("plugin", ())))
    installed = {name for entry in Registry().entries for name in _safe_names(entry)} if plugins else set()
    return found + [("plugin", each) for each in plugins if each not in installed or each.endswith(".py")]


def command_line(words: Iterable[str], options: Mapping[str, Any]) -> str:
    """A command to paste into a shell, with the options that only the user can give."""
    return shlex.join(["fsframe", *words, *(f"--{name}={value}" for name, value in code_in(options))])


def with_code_named_again(stored: Options, given: Options, source: object) -> Options:
    """The stored options under the given ones. Whatever would run code must be among the given."""
    named = {short_name(each): each for each in given.get("plugin", ())}
    for name, value in code_in(stored):
        if short_name(value) not in named if name == "plugin" else name not in given:
            if value.startswith("<"):
                raise InputError(
                    f"{source} needs the Python object {value[:80]} as its {name}. Pass it again."
                )
            raise InputError(f"{source} needs code, which only you can ask to run. Add --{name} {value}")
    plugins = [named.pop(short_name(each), each) for each in stored.get("plugin", ())]
    return stored | given | {"plugin": [*plugins, *named.values()]}


def short_name(value: object) -> str:
    """A plugin's name without its folder, so that it stays the same when the file moves."""
    return Path(str(as_plain(value))).name


def as_seconds(duration: object) -> float | None:
    if duration is None:
        return None
    match = re.fullmatch(r"(\d*\.?\d+)\s*([a-z]*)", str(duration).strip().lower())
    if not match or match[2] not in SECONDS or not float(match[1]):
        raise InputError(f'{flag("time")} takes a duration above 0, such as 90s, 5m or 2h, not "{duration}".')
    return float(match[1]) * SECONDS[match[2]]


def _safe_names(entry: Any) -> tuple[str, ...]:
    return (entry.source.name, entry.name) if entry.kind == "add-on" else (entry.source.name,)


def _fields_in(options: Options, cls: type[Roles | Settings]) -> Options:
    return {each.name: options[each.name] for each in fields(cls) if each.name in options}

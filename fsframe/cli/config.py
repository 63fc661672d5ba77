"""`--config FILE.toml`: options at the top, then tables of feature groups and of parameters."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from typer import Context

from fsframe.errors import InputError, suggestion

GROUPS = "feature_groups"
PATHS = ("test", "out")
NAME_LISTS = ("include", "exclude")


@dataclass(frozen=True)
class Config:
    params: dict[str, object] = field(default_factory=dict)
    feature_groups: dict[str, tuple[str, ...]] = field(default_factory=dict)

    @staticmethod
    def of(context: Context) -> "Config":
        return context.meta.get(__name__, Config())


def read_config(context: Context, path: Path | None) -> Path | None:
    """Make the file's options the defaults, so that the command line overrides them."""
    if path is None:
        return None
    try:
        entries = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    except ValueError as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}.") from error
    tables = {name: entries.pop(name) for name, value in list(entries.items()) if isinstance(value, dict)}
    groups = {name: _names(value, f"{GROUPS}.{name}", path) for name, value in tables.pop(GROUPS, {}).items()}
    params = {f"{owner}.{key}": value for owner, table in tables.items() for key, value in table.items()}
    context.meta[__name__] = Config(params, groups)
    context.default_map = dict(_option(context, key, value, path) for key, value in entries.items())
    return path


def _option(context: Context, key: str, value: Any, path: Path) -> tuple[str, object]:
    options = {each.opts[0].removeprefix("--"): each.name for each in context.command.params}
    flag = key.replace("_", "-")
    if flag in ("plugin", "set", "config", "data"):  # Opening a file of settings never runs code.
        raise InputError(f'"{key}" cannot be in {path}. Give it on the command line.')
    if flag in ("evaluator", "sampler") and ":" in str(value):
        raise InputError(f'"{value}" in {path} would run code. Give --{flag} on the command line.')
    if not (name := options.get(flag)):
        raise InputError(f'"{key}" in {path} is not an option. {suggestion(flag, options)}')
    if name in NAME_LISTS:
        return name, ['"{}"'.format(column.replace('"', '""')) for column in _names(value, key, path)]
    if isinstance(value, list):
        raise InputError(f'"{key}" in {path} takes one value, not a list.')
    return name, path.parent / str(value) if name in PATHS else str(value)


def _names(value: object, key: str, path: Path) -> tuple[str, ...]:
    names: list[Any] = value if isinstance(value, list) else [value]
    if not all(isinstance(name, str) for name in names):
        hint = " Options go above the first table." * key.startswith(GROUPS)
        raise InputError(f'"{key}" in {path} must list column names in quotes, as in ["a", "b"].{hint}')
    return tuple(names)

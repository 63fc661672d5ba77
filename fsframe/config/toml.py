"""Config files: options at the top, then tables of feature groups and of parameters."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

from fsframe.config.algorithm_choice import flattened
from fsframe.config.options import KINDS, SEARCH_PARAMS, Kind, Options
from fsframe.config.request import code_in
from fsframe.data.io.compression import STANDARD_INPUT
from fsframe.errors import InputError, suggestion

GROUPS = "feature_groups"
NONE_NOTE = '# For a parameter that adapts, "none" is the same as "auto".'
TABLES = [name for name, kind in KINDS.items() if kind is Kind.TABLE]
KEYS = [*(name for name in KINDS if name not in (*TABLES, "features")), "json"]


def as_config(
    options: Options,
    params: Mapping[str, Mapping[str, object]],
    command: str = "search",
    file: str = "config.toml",
) -> str:
    """The file that repeats a run, from its stored options and every parameter in force."""
    entries = {
        name: value
        for name, value in options.items()
        if name not in (*TABLES, *SEARCH_PARAMS) and value != []
    }
    if "text" in entries:  # The option and the table of parameters share a name.
        entries["text"] = {"columns": entries["text"]}
    for owner, values in params.items():
        name = Path(options[owner]).name.rpartition(":")[2] if owner == "sampler" else owner
        table = entries.setdefault(name, {})
        table |= {key: "none" if value is None else value for key, value in values.items()}
    if command == "tune":  # In a config file, a parameter is only where tuning starts.
        entries["ranges"] = dict.fromkeys(options.get("params", ()), "fixed") | options["ranges"]
    entries[GROUPS] = options.get(GROUPS, {})
    words = [
        f"fsframe {command} --config {file}",
        *(f"--{name} {value!r}" for name, value in code_in(options)),
    ]
    tables = tomli_w.dumps({key: each for key, each in entries.items() if each != {}})
    return f"# {' '.join(words)}\n{NONE_NOTE}\n{tables}"


def read_config(path: Path) -> Options:
    try:
        entries = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    except ValueError as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}.") from error
    tables = {name: entries.pop(name) for name, value in list(entries.items()) if isinstance(value, dict)}
    if "columns" in tables.get("text", {}):
        entries["text"] = tables["text"].pop("columns")
    options = dict(_option(key, value, path) for key, value in entries.items())
    options[GROUPS] = tables.pop(GROUPS, {})
    if "ranges" in tables:
        options["ranges"] = _dotted(tables.pop("ranges"))
    misplaced = [key for key, value in options[GROUPS].items() if key in KEYS and not isinstance(value, list)]
    if misplaced:
        raise InputError(f'"{misplaced[0]}" in {path} is under [{GROUPS}]. Options go above the first table.')
    return options | {"config_params": flattened(tables)}


def _dotted(table: Mapping[str, Any]) -> dict[str, Any]:
    """Restore dotted keys such as `svm.C`, which TOML reads as a table within a table."""
    inner = {owner: values for owner, values in table.items() if isinstance(values, dict)}
    return {name: value for name, value in table.items() if name not in inner} | flattened(inner)


def _option(key: str, value: Any, path: Path) -> tuple[str, Any]:
    name = key.replace("-", "_")
    if name in ("set", "config", "scheduler"):  # A scheduler gets the data, and its answers are unpickled.
        raise InputError(f'"{key}" cannot be in {path}. Give it on the command line.')
    if name not in KEYS:
        raise InputError(f'"{key}" in {path} is not an option. {suggestion(name, KEYS)}')
    is_path = KINDS.get(name) is Kind.PATH
    if is_path and "\0" in str(value):
        raise InputError(f'"{key}" in {path} is not the name of a file.')
    if KINDS.get(name) in (Kind.NAMES, Kind.LIST):
        return name, value if isinstance(value, list) else [value]
    if name == "data" and isinstance(value, list):  # For a comparison.
        return name, [_option(key, each, path)[1] for each in value]
    if isinstance(value, list):
        raise InputError(f'"{key}" in {path} takes one value, not a list.')
    return name, path.parent / str(value) if is_path and value != STANDARD_INPUT else value

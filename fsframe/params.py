"""A plugin declares each parameter once, as a dataclass field. Checks and `--set` follow from that."""

import dataclasses
import math
from collections.abc import Mapping
from numbers import Integral, Real
from types import NoneType
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from fsframe.errors import InputError, suggestion

Plugin = TypeVar("Plugin")

_BOOLEANS = {"true": True, "false": False}
_KINDS: dict[type, tuple[type, str]] = {
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
    bool: (bool, "true or false"),
    str: (str, "text"),
}


def param(
    default: Any,
    help: str,
    *,
    minimum: float = -math.inf,
    maximum: float = math.inf,
    tune: tuple[float, float] | None = None,
) -> Any:
    """Declare a parameter. Annotate it as int, float, bool, str or a Literal, and `| None` if it may be."""
    metadata = {"help": help, "minimum": minimum, "maximum": maximum, "tune": tune}
    return dataclasses.field(default=default, metadata=metadata)


def configure(plugin: type[Plugin], name: str, values: Mapping[str, object]) -> Plugin:
    """An instance of a plugin with checked values, which may be given as text."""
    declared = _declared(plugin)
    hints = get_type_hints(plugin) if declared else {}
    checked = {}
    for key, value in values.items():
        if key not in declared:
            raise InputError(f'{name} has no parameter "{key}". {suggestion(key, declared)}')
        checked[key] = _check(f"{name}.{key}", value, hints[key], declared[key])
    return plugin(**checked)


def current_values(plugin: object) -> dict[str, object]:
    return {key: getattr(plugin, key) for key in _declared(plugin)}


def _declared(plugin: object) -> dict[str, Mapping[str, Any]]:
    fields = dataclasses.fields(plugin) if dataclasses.is_dataclass(plugin) else ()
    return {field.name: field.metadata for field in fields if "help" in field.metadata}


def _check(name: str, value: Any, hint: Any, declared: Mapping[str, Any]) -> object:
    if NoneType in get_args(hint):
        if value is None or value in ("none", "auto"):
            return None
        hint = get_args(hint)[0]
    if get_origin(hint) is Literal:
        if value not in get_args(hint):
            raise InputError(f'{name} cannot be "{value}". {suggestion(str(value), get_args(hint))}')
        return value

    accepted, description = _KINDS[hint]
    try:
        parsed = (_BOOLEANS[value.lower()] if hint is bool else hint(value)) if type(value) is str else value
    except (KeyError, ValueError):
        parsed = None
    if not isinstance(parsed, accepted) or (hint is float and not math.isfinite(parsed)):  # type: ignore[arg-type]
        raise InputError(f'{name} must be {description}, not "{value}".')
    if hint in (int, float) and parsed < declared["minimum"]:
        raise InputError(f"{name} must be at least {declared['minimum']}, not {value}.")
    if hint in (int, float) and parsed > declared["maximum"]:
        raise InputError(f"{name} must be at most {declared['maximum']}, not {value}.")
    return hint(parsed)

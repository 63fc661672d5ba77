"""A plugin declares each parameter once, as a dataclass field. Checks and `--set` follow from that."""

import dataclasses
import math
from collections.abc import Mapping
from numbers import Integral, Real
from types import NoneType
from typing import Any, Literal, NamedTuple, TypeVar, get_args, get_origin, get_type_hints

from fsframe.errors import Blame, InputError, PluginError, suggestion

Plugin = TypeVar("Plugin")
NumberTable = dict[str, float]

_BOOLEANS = {"true": True, "false": False}
_KINDS: dict[Any, tuple[type, str]] = {
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
    bool: (bool, "true or false"),
    str: (str, "text"),
    NumberTable: (Mapping, "a table of names and numbers, in a --config file"),
}
_TYPES = "Use int, float, bool, str, a Literal or dict[str, float]."


class Declaration(NamedTuple):
    kind: Any
    is_optional: bool
    default: object
    help: str
    minimum: float
    maximum: float
    tune: tuple[float, float] | None

    @property
    def choices(self) -> tuple[object, ...]:
        return get_args(self.kind) if get_origin(self.kind) is Literal else ()


def param(
    default: Any,
    help: str,
    *,
    minimum: float = -math.inf,
    maximum: float = math.inf,
    tune: tuple[float, float] | None = None,
) -> Any:
    """Declare a parameter. Annotate the field with its type, and `| None` if it may be."""
    metadata = {"help": help, "minimum": minimum, "maximum": maximum, "tune": tune}
    return dataclasses.field(default=default, metadata=metadata)


def configure(plugin: type[Plugin], name: str, values: Mapping[str, object]) -> Plugin:
    """An instance of a plugin with checked values, which may be given as text."""
    declared, checked = declarations(plugin, name), {}
    for key, value in values.items():
        if key not in declared:
            raise InputError(f'{name} has no parameter "{key}". {_hint(name, key, declared)}')
        checked[key] = checked_value(f"{name}.{key}", value, declared[key])
    with Blame(name, "to start"):
        return plugin(**checked)


def current_values(plugin: object) -> dict[str, object]:
    return {field.name: getattr(plugin, field.name) for field in _fields(plugin)}


def declarations(plugin: object, name: str) -> dict[str, Declaration]:
    if any(isinstance(value, dataclasses.Field) for value in vars(plugin).values()):
        raise PluginError(f'the plugin "{name}" declares parameters, so its class needs @dataclass.')
    with Blame(name, "to declare its parameters"):
        hints = get_type_hints(plugin) if _fields(plugin) else {}
    declared = {}
    for field in _fields(plugin):
        hint, is_optional = hints[field.name], NoneType in get_args(hints[field.name])
        kind = next(each for each in get_args(hint) if each is not NoneType) if is_optional else hint
        if kind not in _KINDS and get_origin(kind) is not Literal:
            raise PluginError(f'the plugin "{name}" gives {field.name} the type {hint}. {_TYPES}')
        declared[field.name] = Declaration(kind, is_optional, field.default, **field.metadata)
    return declared


def _hint(name: str, key: str, declared: Mapping[str, Declaration]) -> str:
    if not declared:
        return "It declares none with fsframe.param."
    tables = [f"[{name}.{each}]" for each in declared if declared[each].kind == NumberTable]
    return suggestion(key, declared) + "".join(f" Named entries go under {table}." for table in tables)


def _fields(plugin: object) -> list[dataclasses.Field[Any]]:
    fields = dataclasses.fields(plugin) if dataclasses.is_dataclass(plugin) else ()
    return [field for field in fields if "help" in field.metadata]


def checked_value(name: str, value: Any, declared: Declaration) -> Any:
    kind = declared.kind
    if declared.is_optional and str(value).casefold() in ("none", "auto"):
        return None
    if declared.choices:
        choices = {str(choice): choice for choice in declared.choices}
        if str(value) not in choices:
            hint = suggestion(str(value), [*choices, "none"] if declared.is_optional else choices)
            raise InputError(f'{name} cannot be "{value}". {hint}')
        return choices[str(value)]
    if kind == NumberTable and isinstance(value, Mapping):
        number = declared._replace(kind=float, is_optional=False)
        return {key: checked_value(f"{name}.{key}", each, number) for key, each in value.items()}

    accepted, description = _KINDS[kind]
    parsed: Any
    try:
        parsed = (_BOOLEANS[value.lower()] if kind is bool else kind(value)) if type(value) is str else value
    except (KeyError, ValueError):
        parsed = None
    is_accepted = isinstance(parsed, accepted)
    if not is_accepted or (kind is float and not math.isfinite(parsed)):
        if declared.is_optional and "auto" in declared.help:
            description += " or auto"
        raise InputError(f'{name} must be {description}, not "{value}".')
    if kind in (int, float) and parsed < declared.minimum:
        raise InputError(f"{name} must be at least {declared.minimum}, not {value}.")
    if kind in (int, float) and parsed > declared.maximum:
        raise InputError(f"{name} must be at most {declared.maximum}, not {value}.")
    return kind(parsed)

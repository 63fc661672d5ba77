"""What `fsframe plugins` shows, as plain data and for people."""

import inspect
import math

from rich.console import Console

from fsframe.config.plan import SearchParams
from fsframe.data.text.tokens import TextParams
from fsframe.errors import InputError, suggestion
from fsframe.params import Declaration, declarations
from fsframe.registry.hooks import Plugin, stages_of
from fsframe.registry.registry import KINDS, PluginEntry, Registry
from fsframe.reports.console import print_heading, print_line, print_rows
from fsframe.reports.results import Result

USES = {
    "algorithm": "--algo",
    "evaluator": "--evaluator",
    "sampler": "--sampler",
    "adapter": "--evaluator or --sampler with package.module:Class",
    "add-on": "--plugin",
    "preset": "--preset",
}
TYPE_NAMES = {int: "whole number", float: "number", bool: "true or false", str: "text"}


def describe_registry(registry: Registry) -> Result:
    problems = [failure for _, failure in registry.failures]
    for entry in registry.entries:
        try:
            registry.find(entry.kind, entry.name)
        except InputError as clash:
            problems.append(str(clash))
    return {"plugins": list(map(_outline, registry.entries)), "problems": list(dict.fromkeys(problems))}


def describe_named(registry: Registry, name: str) -> Result:
    if own := {"search": SearchParams, "text": TextParams}.get(name):
        engine = {"name": name, "kind": "engine", "origin": "fsframe", "summary": _summary(own)}
        return {"plugins": [engine | {"stages": [], "params": _params(own, name)}]}
    entries = [entry for entry in registry.entries if name in (entry.name, entry.source.name)]
    failures = [failure for source, failure in registry.failures if source.name == name]
    if not entries:
        hint = suggestion(name, [entry.name for entry in registry.entries])
        raise InputError(failures[0] if failures else f'there is no plugin "{name}". {hint}')
    return {"plugins": [_outline(entry) | _details(entry) for entry in entries]}


def print_registry(console: Console, result: Result) -> None:
    for kind in KINDS:
        rows = [
            [each["name"], each["origin"], each["summary"]]
            for each in result["plugins"]
            if each["kind"] == kind
        ]
        if rows:
            print_heading(console, f"{kind.capitalize()}s, for {USES[kind]}")
            print_rows(console, [], rows)
    console.print()
    for problem in result["problems"]:
        print_line(console, f"Problem: {problem}", "yellow")
    hint = 'For parameters: fsframe plugins NAME. The engine\'s own are under "search" and "text".'
    print_line(console, hint, "dim")


def print_named(console: Console, result: Result) -> None:
    for each in result["plugins"]:
        name = each["name"]
        print_heading(console, f"{name}: {each['kind']} from {each['origin']}")
        if each["summary"]:
            print_line(console, each["summary"])
        if each["stages"]:
            print_line(console, f"Stages: {', '.join(each['stages'])}", "dim")
        console.print()
        if "values" in each:
            rows = [[key, _text(value)] for key, value in each["values"].items()]
            print_rows(console, ["Parameter", "Value"], rows)
        elif each["params"]:
            rows = [
                [f"{name}.{key}", _default(param), _allowed(param), _span(param["tune"]), param["help"]]
                for key, param in each["params"].items()
            ]
            print_rows(console, ["Parameter", "Default", "Allowed", "Tuning", "Meaning"], rows)
        elif each["kind"] == "adapter":
            print_line(console, "It takes the parameters of the object it wraps.", "dim")
        else:
            print_line(console, "It has no parameters.", "dim")


def _outline(entry: PluginEntry) -> Result:
    is_preset = entry.kind == "preset"
    summary = f"Sets {len(entry.thing)} parameters." if is_preset else _summary(entry.thing)
    return {"name": entry.name, "kind": entry.kind, "origin": entry.source.origin, "summary": summary}


def _details(entry: PluginEntry) -> Result:
    if entry.kind == "preset":
        return {"stages": [], "values": dict(entry.thing)}
    params = _params(entry.thing, entry.name) if inspect.isclass(entry.thing) else {}
    return {"stages": stages_of(Plugin(entry.name, entry.thing)), "params": params}


def _summary(thing: object) -> str:
    text = " ".join(inspect.cleandoc(thing.__doc__ or "").partition("\n\n")[0].split())
    return "" if text.startswith(f"{getattr(thing, '__name__', '')}(") else text  # A dataclass's signature.


def _params(plugin: object, name: str) -> dict[str, Result]:
    return {key: _param(declared) for key, declared in declarations(plugin, name).items()}


def _param(declared: Declaration) -> Result:
    return {
        "type": "choice" if declared.choices else TYPE_NAMES.get(declared.kind, "table"),
        "default": declared.default,
        "choices": declared.choices or None,
        "minimum": declared.minimum if math.isfinite(declared.minimum) else None,
        "maximum": declared.maximum if math.isfinite(declared.maximum) else None,
        "tune": declared.tune,
        "help": declared.help,
    }


def _default(param: Result) -> str:
    return "auto" if param["default"] is None and "auto" in param["help"] else _text(param["default"])


def _allowed(param: Result) -> str:
    low, high = param["minimum"], param["maximum"]
    if param["choices"]:
        return ", ".join(map(_text, param["choices"]))
    if param["type"] == "table" or (low is None and high is None):
        return param["type"]
    return f"≥ {low}" if high is None else f"≤ {high}" if low is None else _span((low, high))


def _span(bounds: tuple[float, float] | None) -> str:
    return f"{bounds[0]} to {bounds[1]}" if bounds else ""


def _text(value: object) -> str:
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)

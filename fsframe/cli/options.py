"""Turn the table of options into typer's parameters, and what the user typed into options."""

import csv
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, redirect_stdout
from inspect import Parameter, Signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from fsframe.config.options import KINDS, PANELS, Kind, find_option
from fsframe.errors import InputError

RENAMED = {"as_json": "json"}
TYPES: dict[Kind, Any] = {
    Kind.TEXT: str,
    Kind.OBJECT: str,
    Kind.NUMBER: int,
    Kind.FOLDS: int,
    Kind.PATH: Path,
    Kind.NAMES: list[str],
    Kind.LIST: list[str],
    Kind.TABLE: list[str],
}


def _declared(name: str, command: str = "search") -> Any:
    option = find_option(name, command)
    panel = next(title for title, members in PANELS.items() if option in members)
    flags = [option.flag] if option.flag else []
    return Option(*flags, help=option.help, metavar=option.metavar, rich_help_panel=panel)


# For the commands that apply or resume a run, which declare their own parameters.
Encoding = Annotated[str | None, _declared("encoding")]
Plugin = Annotated[list[str] | None, _declared("plugin")]
Scheduler = Annotated[str | None, _declared("scheduler")]
Jobs = Annotated[int, _declared("jobs")]
Json = Annotated[bool, Option("--json", metavar="", help="Print one JSON object.", rich_help_panel="Run")]
RunFolder = Annotated[Path, Argument(help="A run folder.", metavar="RUN")]
MovedData = Annotated[Path | None, Option(metavar="FILE", help="Where the data lies now, if it has moved.")]
MovedTest = Annotated[Path | None, Option(metavar="FILE", help="Where the test file lies now.")]
MovedLabels = Annotated[Path | None, Option(metavar="FILE", help="Where the labels lie now.")]
EvaluatorAgain = Annotated[str | None, Option(metavar="NAME", help="The run's package.module:Class, again.")]
SamplerAgain = Annotated[str | None, Option(metavar="NAME", help="The same for its sampler.")]
NewData = Annotated[Path, Argument(help="A file with the chosen columns, in any order.", metavar="DATA")]
OutFile = Annotated[
    Path | None,
    Option(metavar="FILE", help="A .csv or .tsv file. Default: standard output.", rich_help_panel="Run"),
]
Keep = Annotated[
    list[str] | None,
    Option(metavar="A,B", help="Columns to copy over too, such as an identifier.", rich_help_panel="Data"),
]


def from_table(function: Callable[..., None]) -> Callable[..., None]:
    """Give a command every option that the table has for its name. It reads them with `given`."""
    command, formats = function.__name__, find_option("data").help
    data: tuple[Any, object] = Annotated[Path, Argument(help=formats)], Parameter.empty
    if command != "score":
        paths = list[Path] if command == "compare" else Path
        data = Annotated[paths | None, Argument(help=f"{formats} Default: a demo.")], None
    flags = {
        option.name: (Annotated[TYPES[option.kind] | None, _declared(option.name, command)], option.default)
        for members in PANELS.values()
        for option in members
        if command in option.commands
    }
    declared = {"context": (Context, Parameter.empty), "data": data, **flags, "as_json": (Json, False)}
    parameters = [
        Parameter(name, Parameter.KEYWORD_ONLY, annotation=annotation, default=default)
        for name, (annotation, default) in declared.items()
    ]
    function.__annotations__ = {each.name: each.annotation for each in parameters}
    function.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    return function


def given(context: Context) -> dict[str, Any]:
    """The options that the user typed, by the names that a config file gives them."""
    sources = {name: getattr(context.get_parameter_source(name), "name", "") for name in context.params}
    typed = {name: value for name, value in context.params.items() if sources[name] == "COMMANDLINE"}
    parsers: dict[str, Any] = {name: parse_names for name, kind in KINDS.items() if kind is Kind.NAMES}
    parsers |= {"params": parse_params, "ranges": _parse_ranges}
    if isinstance(typed.get("data"), tuple):
        parsers["data"] = list
    return {
        RENAMED.get(name, name): parsers.get(name, lambda each: each)(value) for name, value in typed.items()
    }


def given_for_run(context: Context) -> dict[str, Any]:
    """As `given`, for a command on a stored run."""
    return {name: value for name, value in given(context).items() if name not in ("run", "json")}


def protect_stdout(as_json: bool) -> AbstractContextManager[object]:
    """With `as_json`, send standard output to standard error, so that a plugin cannot spoil the JSON."""
    return redirect_stdout(sys.stderr if as_json else sys.stdout)


def parse_names(lists: list[str] | None) -> tuple[str, ...]:
    """Names separated by commas. One that holds a comma goes in double quotes, as in a CSV file."""
    rows = csv.reader((text.replace("\n", " ") for text in lists or ()), skipinitialspace=True)
    return tuple(dict.fromkeys(name.strip() for row in rows for name in row if name.strip()))


def _parse_ranges(assignments: list[str]) -> dict[str, object]:
    return parse_params([each if "=" in each else f"{each}=" for each in assignments])


def parse_params(assignments: list[str] | None) -> dict[str, object]:
    params: dict[str, object] = {}
    for assignment in assignments or ():
        name, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f'--set takes PLUGIN.PARAM=VALUE, as in rf_us.trees=20, not "{assignment}".')
        params[name.strip()] = value.strip()
    return params

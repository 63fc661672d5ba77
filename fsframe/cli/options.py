"""Each option, defined once so that it means the same on every command."""

import csv
import sys
from contextlib import AbstractContextManager, redirect_stdout
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from fsframe.errors import InputError

RENAMED = {"as_json": "json"}
FORMATS = "CSV, Excel, Parquet, ARFF, LIBSVM or a folder of documents; - is standard input."


def _option(panel: str, metavar: str, help: str, *names: str) -> Any:
    return Option(*names, help=help, metavar=metavar, rich_help_panel=panel)


Target = Annotated[
    str | None,
    _option("Data", "COL", "The column to predict. Default: class, label or target, else the last."),
]
Positive = Annotated[
    str | None, _option("Data", "LABEL", "The class to find. Default: 1, true or yes, else the rarer of two.")
]
Task = Annotated[str, _option("Data", "TASK", "auto, classification or regression.")]
Weights = Annotated[str | None, _option("Data", "COL", "Row weights, for the model and the metric.")]
Groups = Annotated[
    str | None,
    _option(
        "Data", "COL", "Rows with the same value stay together. Default: a repeated id; none turns that off."
    ),
]
OrderBy = Annotated[str | None, _option("Data", "COL", "Numbers or dates; splits run forward in time.")]
Exclude = Annotated[list[str] | None, _option("Data", "A,B", "Columns to leave out.")]
Text = Annotated[list[str] | None, _option("Data", "COL", "Columns of free text, to choose words from.")]
MergeBy = Annotated[str | None, _option("Data", "COL", "Join the text of rows with the same value here.")]
Encoding = Annotated[str | None, _option("Data", "NAME", "The file's encoding, if not UTF-8.")]

Algo = Annotated[str, _option("Search", "NAME", "The search strategy. `fsframe plugins` lists them.")]
Budget = Annotated[int | None, _option("Search", "N", "Evaluations per search. Default: while it gains.")]
Algos = Annotated[str, _option("Search", "A,B", "Strategies, with any parameters as in ga:population=50.")]
SeriesBudget = Annotated[
    int | None, _option("Search", "N", "Evaluations per search. Default: 300, or 100 to tune.")
]
Repeats = Annotated[int, _option("Search", "N", "Splits into seen and unseen rows.")]
Trials = Annotated[int, _option("Search", "N", "Settings to try, with the defaults.")]
Ranges = Annotated[
    list[str] | None,
    _option("Search", "NAME=LOW:HIGH", "Tune it within these bounds, or among A,B,C.", "--range"),
]
Time = Annotated[str | None, _option("Search", "90s", "A limit on all searching: 90s, 5m or 2h.")]
MinFeatures = Annotated[int | None, _option("Search", "K", "The fewest columns to keep.")]
MaxFeatures = Annotated[int | None, _option("Search", "K", "The most columns to keep.")]
Include = Annotated[list[str] | None, _option("Search", "A,B", "Columns that must stay.")]
Guide = Annotated[str | None, _option("Search", "auto|none", "Rank columns and choose a size first.")]
Preset = Annotated[str | None, _option("Search", "NAME", '"paper" runs the method as published.')]

EvaluatorName = Annotated[
    str,
    _option(
        "Scoring",
        "NAME",
        "rf_us, rf, svm, nbsvm, or package.module:Class. auto is rf_us, or rf for a quantity.",
    ),
]
SamplerName = Annotated[str | None, _option("Scoring", "NAME", "Resample the training rows, as with nsdc.")]
MetricName = Annotated[
    str | None, _option("Scoring", "NAME", "Any scikit-learn scorer. Default: roc_auc, or r2 for a quantity.")
]
Folds = Annotated[int, _option("Scoring", "N", "Cross-validation folds.")]
Features = Annotated[list[str] | None, _option("Scoring", "A,B", "The columns to score. Default: all.")]
Test = Annotated[Path | None, _option("Scoring", "FILE", "Validate on this file's rows.")]
Validate = Annotated[str, _option("Scoring", "HOW", "auto, holdout, nested or none.")]

Set = Annotated[list[str] | None, _option("Run", "NAME=VALUE", "A parameter, as in rf_us.trees=20.", "--set")]
Plugin = Annotated[
    list[str] | None, _option("Run", "FILE", "A plugin's .py file, module or name.", "--plugin")
]
ConfigFile = Annotated[Path | None, _option("Run", "FILE", "Options, feature groups and costs, in TOML.")]
Scheduler = Annotated[str | None, _option("Run", "ADDRESS", "Spread evaluations over this Dask scheduler.")]
Seed = Annotated[int, _option("Run", "N", "The same seed gives the same result.")]
Jobs = Annotated[int, _option("Run", "N", "Threads or processes; -1 is all cores.")]
Out = Annotated[Path | None, _option("Run", "DIR", "The run folder. Default: a new one in fsframe-runs.")]
Json = Annotated[bool, Option("--json", metavar="", help="Print one JSON object.", rich_help_panel="Run")]


RunFolder = Annotated[Path, Argument(help="A run folder.", metavar="RUN")]
NewData = Annotated[Path, Argument(help="A file with the chosen columns, in any order.", metavar="DATA")]
OutFile = Annotated[Path | None, _option("Run", "FILE", "A .csv or .tsv file. Default: standard output.")]
Keep = Annotated[list[str] | None, _option("Data", "A,B", "Columns to copy over too, such as an identifier.")]


def given(context: Context) -> dict[str, Any]:
    """The options that the user typed, by the names that a config file gives them."""
    sources = {name: getattr(context.get_parameter_source(name), "name", "") for name in context.params}
    typed = {name: value for name, value in context.params.items() if sources[name] == "COMMANDLINE"}
    parsers: dict[str, Any] = dict.fromkeys(("include", "exclude", "text"), parse_names)
    parsers |= {"params": parse_params, "ranges": _parse_ranges}
    if isinstance(typed.get("data"), tuple):
        parsers["data"] = list
    return {
        RENAMED.get(name, name): parsers.get(name, lambda each: each)(value) for name, value in typed.items()
    }


def stdout_kept_for(as_json: bool) -> AbstractContextManager[object]:
    """While it lasts, what a plugin prints cannot spoil the JSON."""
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

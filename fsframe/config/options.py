"""Every option of `search`, `score`, `compare` and `tune`, declared once.

The command line, the config file, the Python functions and the stored settings all follow from this table.
`fsframe --help` reads it, so it imports no numerical library.
"""

from collections.abc import Iterable
from enum import Enum, auto
from numbers import Integral, Real
from os import PathLike, fspath
from pathlib import Path
from typing import Any, NamedTuple

from fsframe.errors import InputError, flag, suggestion

Options = dict[str, Any]  # Values by name.

SEARCHES = ("search", "compare", "tune")
ALL = (*SEARCHES, "score")


class Kind(Enum):
    TEXT = auto()
    NUMBER = auto()  # A whole one.
    PATH = auto()
    NAMES = auto()  # Of columns. The command line has commas between them.
    LIST = auto()
    TABLE = auto()  # A dict. The command line has NAME=VALUE.
    OBJECT = auto()  # Text, or from Python any object, such as an estimator.
    FOLDS = auto()  # A number, or from Python a splitter or pairs of row numbers.


class Option(NamedTuple):
    name: str
    kind: Kind
    metavar: str
    help: str
    default: object = None
    commands: tuple[str, ...] = ALL
    flag: str | None = None  # Where it is not the name with hyphens.


# By the panel that `--help` shows them in. A name has several rows where its commands differ.
# fmt: off
PANELS = {
    "Data": [
        Option("target", Kind.TEXT, "COL",
               "The column to predict. Default: class, label or target, else the last."),
        Option("positive", Kind.OBJECT, "LABEL",
               "The class to find. Default: 1, true or yes, else the rarer."),
        Option("task", Kind.TEXT, "TASK", "auto, classification or regression.", "auto"),
        Option("exclude", Kind.NAMES, "A,B", "Columns to leave out."),
        Option("categorical", Kind.NAMES, "A,B", "Columns to read as categories, even if they hold numbers."),
        Option("labels", Kind.PATH, "FILE", "The samples' labels, for a matrix that has none."),
        Option("weights", Kind.TEXT, "COL", "Row weights, for the model and the metric."),
        Option("groups", Kind.TEXT, "COL",
               "Rows with one value stay together. Default: a repeated id; none turns that off."),
        Option("order_by", Kind.TEXT, "COL", "Numbers or dates; splits run forward in time."),
        Option("text", Kind.NAMES, "COL", "Columns of free text, to choose words from."),
        Option("merge_by", Kind.TEXT, "COL", "Join the text of rows with the same value here."),
        Option("encoding", Kind.TEXT, "NAME", "The file's encoding, if not UTF-8."),
    ],
    "Search": [
        Option("algo", Kind.TEXT, "NAME",
               "The strategy. `fsframe plugins` lists them.", "clonal", ("search", "tune")),
        Option("algo", Kind.TEXT, "A,B",
               "Strategies, as in ga:population=50.", "clonal,ga,sa,aco", ("compare",)),
        Option("repeats", Kind.NUMBER, "N", "Splits into seen and unseen rows.", 10, ("compare",)),
        Option("trials", Kind.NUMBER, "N", "Settings to try, with the defaults.", 30, ("tune",)),
        Option("ranges", Kind.TABLE, "NAME=LOW:HIGH",
               "Tune it there, or among A,B,C.", None, ("tune",), "--range"),
        Option("budget", Kind.NUMBER, "N",
               "Evaluations per search. Default: while it gains.", None, ("search",)),
        Option("budget", Kind.NUMBER, "N", "Evaluations per search. Default: 300.", None, ("compare",)),
        Option("budget", Kind.NUMBER, "N", "Evaluations per search. Default: 100.", None, ("tune",)),
        Option("time", Kind.OBJECT, "90s", "A limit on all searching: 90s, 5m or 2h.", None, ("search",)),
        Option("min_features", Kind.NUMBER, "K", "The fewest columns to keep.", None, SEARCHES),
        Option("max_features", Kind.NUMBER, "K", "The most columns to keep.", None, SEARCHES),
        Option("tolerance", Kind.OBJECT, "0.01",
               "Report the smallest subset that scores within this of the best.", None, SEARCHES),
        Option("include", Kind.NAMES, "A,B", "Columns that must stay.", None, SEARCHES),
        Option("guide", Kind.TEXT, "auto|none", "Rank columns and choose a size first.", None, SEARCHES),
        Option("preset", Kind.TEXT, "NAME", '"paper" runs the method as published.', None, SEARCHES),
    ],
    "Scoring": [
        Option("features", Kind.NAMES, "A,B", "The columns to score. Default: all.", None, ("score",)),
        Option("evaluator", Kind.OBJECT, "NAME",
               "rf_us, rf, svm, nbsvm or module:Class; auto suits the task.", "auto"),
        Option("sampler", Kind.OBJECT, "NAME", "Resample the training rows, as with nsdc."),
        Option("metric", Kind.OBJECT, "NAME",
               "Any scikit-learn scorer. Default: roc_auc, or r2 for regression."),
        Option("folds", Kind.FOLDS, "N", "Cross-validation folds.", 5),
        Option("test", Kind.PATH, "FILE", "Validate on this file's rows.", None, ("search", "tune")),
        Option("validate", Kind.TEXT, "HOW", "auto, holdout, nested or none.", "auto", ("search",)),
    ],
    "Run": [
        Option("params", Kind.TABLE, "NAME=VALUE", "A parameter, as in rf_us.trees=20.", flag="--set"),
        Option("plugin", Kind.LIST, "FILE", "A plugin's .py file, module or name."),
        Option("config", Kind.PATH, "FILE", "Options, feature groups and costs, in TOML.", None, SEARCHES),
        Option("seed", Kind.NUMBER, "N", "The same seed gives the same result.", 0),
        Option("jobs", Kind.NUMBER, "N", "Threads or processes; -1 is all cores.", -1),
        Option("scheduler", Kind.OBJECT, "ADDRESS",
               "Spread evaluations over this Dask scheduler.", None, SEARCHES),
        Option("out", Kind.PATH, "DIR",
               "The run folder. Default: a new one in fsframe-runs.", None, SEARCHES),
    ],
}
# These have no flag: the first is the command's argument, and the others come from a config file or Python.
UNFLAGGED = [
    Option("data", Kind.PATH, "DATA",
           "A table, as CSV, Excel, Parquet and more, or a folder of documents; - is standard input."),
    Option("feature_groups", Kind.TABLE, "", "Columns that are chosen together.", None, SEARCHES),
    Option("config_params", Kind.TABLE, "", "Parameters that may be for plugins not in use.", None, SEARCHES),
]
# fmt: on
OPTIONS = [*UNFLAGGED, *(option for panel in PANELS.values() for option in panel)]
SEARCH_PARAMS = ("guide", "tolerance")  # Options that are short for the parameter `search.NAME`.
KINDS = {option.name: option.kind for option in OPTIONS}


def find_option(name: str, command: str = "search") -> Option:
    if name not in KINDS:
        raise InputError(f'there is no option "{name}". {suggestion(name, KINDS)}')
    for option in OPTIONS:
        if option.name == name and command in option.commands:
            return option
    raise InputError(f"{flag(name)} is not for this command. Remove it.")


def default_of(name: str, command: str = "search") -> Any:
    return find_option(name, command).default


def checked(name: str, value: Any, command: str) -> Any:
    """The value in the form that the code expects, from whichever source it came."""
    kind = find_option(name, command).kind
    if name == "data" and isinstance(value, list | tuple):
        if command != "compare":
            raise InputError("a list of data is not for this command. Remove it.")
        return [checked(name, each, command) for each in value]
    if kind in (Kind.NAMES, Kind.LIST):
        return as_names(value, name)
    if kind is Kind.PATH:  # From Python, `data` and `test` may be data frames.
        return Path(fspath(value)) if isinstance(value, str | PathLike) or name == "out" else value
    if kind is Kind.TABLE and not hasattr(value, "items"):
        raise InputError(f'{name} must map names to values, as in {{"svm.C": 10}}.')
    if name == "feature_groups":
        return {group: as_names(members, f"{name}.{group}") for group, members in value.items()}
    is_number = kind is Kind.NUMBER or (kind is Kind.FOLDS and isinstance(value, str | Real))
    if is_number and (not isinstance(value, Integral) or isinstance(value, bool)):
        raise InputError(f'{flag(name)} must be a whole number, not "{value}".')
    if name in ("budget", "repeats", "trials") and value < 1:
        raise InputError(f"{flag(name)} must be at least 1, not {value}.")
    return str(value) if kind is Kind.TEXT else value


def as_names(value: Any, name: str) -> tuple[Any, ...]:
    """A tuple of names, from one or several. A data frame's columns may be named by whole numbers."""
    items = tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)
    if name == "plugin":
        return items
    if not all(isinstance(each, str | Integral) and not isinstance(each, bool) for each in items):
        raise InputError(f'{name} must list column names in quotes, as in ["a", "b"].')
    return tuple(dict.fromkeys(map(str, items)))

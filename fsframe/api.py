"""The commands as Python functions. Their options are the command line's, with underscores."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from fsframe.commands.predict import (
    OutputRows,
    predict_rows,
    require_safe_output,
    transform_rows,
    write_table,
)
from fsframe.commands.report import write_report
from fsframe.commands.resume import resume_run
from fsframe.commands.runner import Display
from fsframe.commands.search import read_given, start_search
from fsframe.commands.take import take_subset
from fsframe.config.options import as_names
from fsframe.config.plan import Plan
from fsframe.config.request import Request
from fsframe.data.dataset import Dataset
from fsframe.data.text.idf import known_columns, weighted
from fsframe.errors import python_names, warn_of
from fsframe.reports.results import Result
from fsframe.reports.tables import comparison_frame, explanation_frame, trials_frame
from fsframe.runs.data_paths import merge_with_config

Place = str | PathLike[str]


def run_search(
    data: Any = None, *, config: Place | None = None, progress: bool = True, **options: Any
) -> Result:
    """`fsframe search`, on a file or a data frame that holds the target. Returns what `--json` prints.

    `params` is a dict in place of `--set`, and `feature_groups` one in place of the config's table.
    """
    with python_names():
        return _warned(start_search(_merged(config, data=data, **options), Display(progress)).result)


def compare(*data: Any, config: Place | None = None, progress: bool = True, **options: Any) -> pd.DataFrame:
    """`fsframe compare`. Returns a row for each data set and strategy, with the JSON in `attrs`."""
    from fsframe.commands.compare import run_comparison  # SciPy's statistics are slow to import.

    sources = [each for given in data for each in (given if isinstance(given, list | tuple) else [given])]
    with python_names():
        merged = _merged(config, data=sources or None, **options)
        return _as_frame(_warned(run_comparison(merged, Display(progress))))


def tune(
    data: Any = None, *, config: Place | None = None, progress: bool = True, **options: Any
) -> pd.DataFrame:
    """`fsframe tune`. Returns a row for each trial, with the JSON in `attrs`.

    `ranges` maps parameters to a tuple of bounds or a list of choices.
    """
    from fsframe.commands.tune import run_tuning  # Optuna is slow to import.

    with python_names():
        return _as_frame(_warned(run_tuning(_merged(config, data=data, **options), Display(progress))))


def report(run: Place) -> pd.DataFrame:
    """`fsframe report`. Returns the run's chosen features, strategies or trials, with the JSON in `attrs`."""
    return _as_frame(write_report(Path(run)))


def resume_search(run: Place, *, progress: bool = True, **options: Any) -> Result:
    """`fsframe resume`. Pass again whatever the run got as an object, such as a data frame."""
    with python_names():
        return _warned(resume_run(Path(run), _with_plugin_list(options), Display(progress)))


def take(
    run: Place,
    size: int | None = None,
    *,
    tolerance: float | None = None,
    progress: bool = True,
    **options: Any,
) -> Result:
    """`fsframe take`. `out` is the new run's folder, and the other options are those of `resume_search`."""
    with python_names():
        given = _with_plugin_list(options) | {"size": size, "tolerance": tolerance}
        return _warned(take_subset(Path(run), given, Display(progress)))


def explain(
    run: Place, *, fdr: float = 0.1, resamples: int | None = None, progress: bool = True, **options: Any
) -> pd.DataFrame:
    """`fsframe explain`. Returns a row for each column, with the JSON in `attrs`.

    Pass again whatever the run got as an object, such as a data frame as `data`.
    """
    from fsframe.commands.explain import explain_run  # SciPy's statistics are slow to import.

    with python_names():
        given = _with_plugin_list(options) | {"fdr": fdr, "resamples": resamples}
        return explanation_frame(explain_run(Path(run), given, Display(progress)))


def read_data(data: Any, **options: Any) -> Dataset:
    """A file, a folder or a data frame as every command reads it, with the vocabulary of all its rows."""
    with python_names():
        request = Request.of({"data": data, **options})
        text_params = Plan.resolve(request.settings).text_params
        rows = read_given(request.options, replace(request.roles, text_params=text_params)).data
        return weighted(rows.select(known_columns(rows, None)))


def predict_file(
    run: Place,
    data: Place,
    out: Place | None = None,
    *,
    threshold: float | None = None,
    keep: Sequence[str] = (),
    encoding: str | None = None,
    plugins: Iterable[object] = (),
    trust: Collection[str] = (),
    n_jobs: int | None = -1,
) -> pd.DataFrame:
    """`fsframe predict`. The frame's `attrs` hold what `--json` prints, such as the metrics."""
    with python_names():
        require_safe_output(Path(out) if out else None, Path(run), Path(data))
        arguments = threshold, as_names(keep, "keep"), encoding, plugins, trust, n_jobs
        output = predict_rows(Path(run), Path(data), *arguments)
        _warned(output.result)
        return _written(output, out)


def transform_file(
    run: Place,
    data: Place,
    out: Place | None = None,
    *,
    keep: Sequence[str] = (),
    encoding: str | None = None,
) -> pd.DataFrame:
    """`fsframe transform`. The cells are text, as the file has them."""
    with python_names():
        require_safe_output(Path(out) if out else None, Path(run), Path(data))
        return _written(transform_rows(Path(run), Path(data), as_names(keep, "keep"), encoding), out)


def _warned(result: Result) -> Result:
    warn_of(result.get("warnings", ()), depth=2)
    return result


def _merged(config: Place | None, **options: Any) -> dict[str, Any]:
    given = {name: value for name, value in options.items() if value is not None}
    merged = merge_with_config(None if config is None else Path(config), _with_plugin_list(given))
    merged.pop("json", None)
    return merged


def _as_frame(result: Result) -> pd.DataFrame:
    if result["command"] == "search":
        frame = pd.DataFrame({"feature": result["selected"]})
        frame["importance"] = frame["feature"].map(result["importances"] or {})
    else:
        frame = comparison_frame(result) if result["command"] == "compare" else trials_frame(result)
    frame.attrs = dict(result.items())
    return frame


def _with_plugin_list(options: dict[str, Any]) -> dict[str, Any]:
    plugins = options.pop("plugins", None) or options.pop("plugin", None)
    return options if plugins is None else options | {"plugin": as_names(plugins, "plugin")}


def _written(output: OutputRows, out: Place | None) -> pd.DataFrame:
    if out:
        write_table(output, Path(out))
    output.frame.attrs = dict(output.result.items())
    return output.frame

"""The subcommands of `fsframe`. Each imports its work when it is called, so that --help stays instant.

`search`, `compare`, `tune` and `score` take their options from the table in `fsframe.config.options`.
"""

import json
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from fsframe.cli import options


@options.from_table
def search(context: Context, **_: object) -> None:
    """Find the columns worth keeping, and score them on rows that the search never saw."""
    from fsframe.cli.output import start
    from fsframe.commands.search import start_search

    start(context, lambda given, display: start_search(given, display).result)


@options.from_table
def compare(context: Context, **_: object) -> None:
    """Run strategies on the same splits and budget, and say which differences are real."""
    from fsframe.cli.output import start
    from fsframe.commands.compare import run_comparison

    start(context, run_comparison)


@options.from_table
def tune(context: Context, **_: object) -> None:
    """Tune the algorithm's, evaluator's and sampler's parameters with Optuna."""
    from fsframe.cli.output import start
    from fsframe.commands.tune import run_tuning

    start(context, run_tuning)


@options.from_table
def score(context: Context, **_: object) -> None:
    """Cross-validate one subset, or all columns."""
    from fsframe.commands.score import score_file
    from fsframe.reports.console import new_console
    from fsframe.reports.terminal import print_data_summary, print_score

    given = options.given(context)
    as_json = given.pop("json", False)
    with options.protect_stdout(as_json):
        result = score_file(given)
    if as_json:
        print(json.dumps(result, indent=2))
    else:
        print_data_summary(new_console(), result)
        print_score(new_console(), result)


def resume(
    context: Context,
    run: options.RunFolder,
    budget: Annotated[
        int | None, Option(metavar="N", help="Extend each search to N evaluations in all.")
    ] = None,
    trials: Annotated[int | None, Option(metavar="N", help="Extend a tuning run to N trials in all.")] = None,
    time: Annotated[
        str | None, Option(metavar="90s", help="A new limit on all searching, with the past.")
    ] = None,
    data: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Where the data lies now, if it has moved.")
    ] = None,
    test: options.MovedTest = None,
    labels: options.MovedLabels = None,
    evaluator: options.EvaluatorAgain = None,
    sampler: options.SamplerAgain = None,
    plugin: options.Plugin = None,
    jobs: options.Jobs = -1,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Go on with a run that was stopped or killed, or extend a finished one."""
    from fsframe.cli.output import run_and_print
    from fsframe.commands.resume import resume_run

    run_and_print(partial(resume_run, run, options.given_for_run(context)), as_json)


def take(
    context: Context,
    run: options.RunFolder,
    size: Annotated[
        int | None, Option(metavar="K", help="Take the best subset of at most K features.")
    ] = None,
    tolerance: Annotated[
        float | None, Option(metavar="0.01", help="Take the smallest that scores within this of the best.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="The new run's folder.")] = None,
    data: options.MovedData = None,
    test: options.MovedTest = None,
    labels: options.MovedLabels = None,
    evaluator: options.EvaluatorAgain = None,
    sampler: options.SamplerAgain = None,
    plugin: options.Plugin = None,
    jobs: options.Jobs = -1,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Make a new run from another of a finished search's subsets, without searching again."""
    from fsframe.cli.output import run_and_print
    from fsframe.commands.take import take_subset

    run_and_print(partial(take_subset, run, options.given_for_run(context)), as_json)


def explain(
    context: Context,
    run: options.RunFolder,
    fdr: Annotated[
        float, Option(metavar="RATE", help="The false discovery rate among the columns called relevant.")
    ] = 0.1,
    resamples: Annotated[
        int | None, Option(metavar="N", help="Searches on resampled rows. Default: 16, or 48 on few rows.")
    ] = None,
    data: options.MovedData = None,
    test: options.MovedTest = None,
    labels: options.MovedLabels = None,
    evaluator: options.EvaluatorAgain = None,
    sampler: options.SamplerAgain = None,
    plugin: options.Plugin = None,
    jobs: options.Jobs = -1,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Say why each column is in or out, what can replace it, and how sure that is."""
    from fsframe.cli.output import run_and_print
    from fsframe.commands.explain import explain_run

    run_and_print(partial(explain_run, run, options.given_for_run(context)), as_json)


def predict(
    run: options.RunFolder,
    data: options.NewData,
    threshold: Annotated[
        float | None, Option(metavar="P", help="Call a row positive above this. Default: the run's choice.")
    ] = None,
    keep: options.Keep = None,
    encoding: options.Encoding = None,
    plugin: options.Plugin = None,
    trust: Annotated[
        list[str] | None, Option(metavar="TYPES", help="Types that another library's model may hold.")
    ] = None,
    jobs: options.Jobs = -1,
    out: options.OutFile = None,
    as_json: options.Json = False,
) -> None:
    """Label new rows with a run's final model, and score them if their labels are there."""
    from fsframe.cli.output import write_output
    from fsframe.commands.predict import predict_rows, require_safe_output
    from fsframe.reports.predictions import print_predictions

    require_safe_output(out, run, data)
    kept, trusted = options.parse_names(keep), options.parse_names(trust)
    with options.protect_stdout(True):
        output = predict_rows(run, data, threshold, kept, encoding, plugin or (), trusted, jobs)
    write_output(output, out, as_json, print_predictions)


def transform(
    run: options.RunFolder,
    data: options.NewData,
    keep: options.Keep = None,
    encoding: options.Encoding = None,
    out: options.OutFile = None,
    as_json: options.Json = False,
) -> None:
    """Copy the columns that a run chose, with every row."""
    from fsframe.cli.output import write_output
    from fsframe.commands.predict import require_safe_output, transform_rows
    from fsframe.reports.predictions import print_kept

    require_safe_output(out, run, data)
    write_output(transform_rows(run, data, options.parse_names(keep), encoding), out, as_json, print_kept)


def report(run: options.RunFolder, as_json: options.Json = False) -> None:
    """Rebuild a finished run's HTML report."""
    from fsframe.commands.report import write_report
    from fsframe.reports.console import printable
    from fsframe.runs.folder import REPORT_FILE

    write_report(run)
    path = str((run / REPORT_FILE).resolve())
    print(json.dumps({"report": path}) if as_json else f"Report: {printable(path)}")


def plugins(
    name: Annotated[str | None, Argument(help="Show this one's parameters. Default: list all.")] = None,
    plugin: options.Plugin = None,
    as_json: options.Json = False,
) -> None:
    """List the algorithms, evaluators, samplers, add-ons and presets, or show the parameters of one."""
    from fsframe.registry.registry import Registry
    from fsframe.reports.console import new_console
    from fsframe.reports.plugins import describe_named, describe_registry, print_named, print_registry

    with options.protect_stdout(as_json):
        registry = Registry(plugin or ())
        result = describe_registry(registry) if name is None else describe_named(registry, name)
    if as_json:
        print(json.dumps(result, indent=2, default=str))
    elif name is None:
        print_registry(new_console(), result)
    else:
        print_named(new_console(), result)

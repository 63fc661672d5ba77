"""`fsframe compare`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context

from fsframe.cli import options


def compare(
    context: Context,
    data: Annotated[
        list[Path] | None,
        Argument(help=f"{options.FORMATS} Default: a demo."),
    ] = None,
    target: options.Target = None,
    positive: options.Positive = None,
    task: options.Task = "auto",
    exclude: options.Exclude = None,
    weights: options.Weights = None,
    groups: options.Groups = None,
    order_by: options.OrderBy = None,
    text: options.Text = None,
    merge_by: options.MergeBy = None,
    encoding: options.Encoding = None,
    algo: options.Algos = "clonal,ga,sa,aco",
    repeats: options.Repeats = 10,
    budget: options.SeriesBudget = None,
    min_features: options.MinFeatures = None,
    max_features: options.MaxFeatures = None,
    include: options.Include = None,
    guide: options.Guide = None,
    preset: options.Preset = None,
    evaluator: options.EvaluatorName = "auto",
    sampler: options.SamplerName = None,
    metric: options.MetricName = None,
    folds: options.Folds = 5,
    params: options.Set = None,
    plugin: options.Plugin = None,
    config: options.ConfigFile = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = -1,
    scheduler: options.Scheduler = None,
    out: options.Out = None,
    as_json: options.Json = False,
) -> None:
    """Run strategies on the same splits and budget, and say which differences are real."""
    # Imported here, so that --help stays instant.
    from fsframe.cli.outcome import start
    from fsframe.jobs import comparing

    start(context, comparing.compare)

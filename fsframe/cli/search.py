"""`fsframe search`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context

from fsframe.cli import options


def search(
    context: Context,
    data: Annotated[
        Path | None,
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
    algo: options.Algo = "clonal",
    budget: options.Budget = None,
    time: options.Time = None,
    min_features: options.MinFeatures = None,
    max_features: options.MaxFeatures = None,
    include: options.Include = None,
    guide: options.Guide = None,
    preset: options.Preset = None,
    evaluator: options.EvaluatorName = "auto",
    sampler: options.SamplerName = None,
    metric: options.MetricName = None,
    folds: options.Folds = 5,
    test: options.Test = None,
    validate: options.Validate = "auto",
    params: options.Set = None,
    plugin: options.Plugin = None,
    config: options.ConfigFile = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = -1,
    scheduler: options.Scheduler = None,
    out: options.Out = None,
    as_json: options.Json = False,
) -> None:
    """Find the columns worth keeping, and score them on rows that the search never saw."""
    # Imported here, so that --help stays instant.
    from fsframe.cli.outcome import start
    from fsframe.jobs import searching

    start(context, lambda given, manner: searching.start(given, manner).result)

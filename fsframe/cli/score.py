"""`fsframe score`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Context

from fsframe.cli import options


def score(
    context: Context,
    data: Annotated[Path, Argument(help=options.FORMATS)],
    features: options.Features = None,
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
    evaluator: options.EvaluatorName = "auto",
    sampler: options.SamplerName = None,
    metric: options.MetricName = None,
    folds: options.Folds = 5,
    params: options.Set = None,
    plugin: options.Plugin = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = -1,
    as_json: options.Json = False,
) -> None:
    """Cross-validate one subset, or all columns."""
    # Imported here, so that --help stays instant.
    from fsframe.jobs import scoring
    from fsframe.reports.terminal import print_score, print_table
    from fsframe.reports.text import new_console

    given = {
        name: value for name, value in options.given(context).items() if name not in ("features", "json")
    }
    with options.stdout_kept_for(as_json):
        result = scoring.score(given, None if features is None else options.parse_names(features))
    if as_json:
        print(json.dumps(result, indent=2))
    else:
        print_table(new_console(), result)
        print_score(new_console(), result)

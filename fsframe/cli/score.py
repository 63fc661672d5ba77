"""`fsframe score`."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument

from fsframe.cli import options


def score(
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
    evaluator: options.EvaluatorName = "rf_us",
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
    from fsframe.data.learning import known_columns
    from fsframe.data.sources import read_table, reads_text
    from fsframe.data.table import Roles
    from fsframe.reports.results import describe_table
    from fsframe.reports.terminal import print_score, print_table
    from fsframe.reports.text import new_console
    from fsframe.studies.scoring import Scoring

    roles = Roles(target, positive, weights, groups, order_by, options.parse_names(exclude), task)
    chosen = options.parse_names(features)
    roles.require_features(chosen)
    roles = replace(roles, include=chosen, text=options.parse_names(text), merge_by=merge_by)
    with options.stdout_kept_for(as_json):
        scoring = Scoring.resolve(
            evaluator,
            sampler,
            metric,
            options.parse_params(params),
            plugin or (),
            seed,
            reads_text(data, roles),
        )
        yardstick = scoring.yardstick
        table = read_table(
            data, replace(roles, suited_task=yardstick.suited_task, wording=scoring.wording), encoding
        )
        table = replace(table, data=table.data.select(known_columns(table.data, None, chosen)))
        names = table.data.schema.names if features is None else chosen
        (value,) = scoring.score(table, table.mask(names)[None], folds, jobs)
    measured = yardstick.metric_for(table.data).name if yardstick.evaluator.trains_model else None
    result = {
        "metric": measured,
        "score": float(value),
        "features": (*names, *table.constants * (features is None)),
    }
    result |= describe_table(table, yardstick.notes)
    if as_json:
        print(json.dumps(result, indent=2))
    else:
        print_table(new_console(), result)
        print_score(new_console(), result)

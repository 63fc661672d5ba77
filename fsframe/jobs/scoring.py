"""Cross-validate one subset of a file's columns."""

from collections.abc import Sequence
from dataclasses import replace

from fsframe.data.learning import known_columns
from fsframe.jobs.searching import read_given
from fsframe.reports.results import Result, describe_table
from fsframe.runs.options import Options, Request
from fsframe.studies.scoring import Scoring


def score(options: Options, features: Sequence[str] | None) -> Result:
    """None for all columns."""
    request = Request.of(options | {"include": features})
    own = request.settings
    scoring = Scoring.resolve(
        own.evaluator, own.sampler, own.metric, own.params, own.plugins, own.seed, own.reads_text
    )
    yardstick = scoring.yardstick
    table = read_given(
        request.options, replace(request.roles, suited_task=yardstick.suited_task, wording=scoring.wording)
    )
    table = replace(table, data=table.data.select(known_columns(table.data, None, own.include)))
    names = table.data.schema.names if features is None else features
    (value,) = scoring.score(table, table.mask(names)[None], own.folds, own.jobs)
    return {
        "metric": yardstick.metric_for(table.data).name if yardstick.evaluator.trains_model else None,
        "score": float(value),
        "features": (*names, *table.constants * (features is None)),
        **describe_table(table, yardstick.notes),
    }

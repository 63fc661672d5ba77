"""Cross-validate one subset of a file's columns."""

from dataclasses import replace

from fsframe.commands.search import read_given
from fsframe.config.options import Options
from fsframe.config.plan import Plan
from fsframe.config.request import Request
from fsframe.data.text.idf import known_columns
from fsframe.model.decisions import needs_own_rule
from fsframe.reports.results import Result, describe_table
from fsframe.studies.score import calibrated_score, cross_validate
from fsframe.validation.forward import shuffling_warnings
from fsframe.validation.splits import folds_of


def score_file(options: Options) -> Result:
    """Cross-validate the columns that the `features` option names, or else all of them."""
    request = Request.of(options, "score")
    features = request.options.get("features")
    settings, plan = request.settings, Plan.resolve(request.settings)
    table = read_given(request.options, plan.completed(request.roles))
    table = replace(table, data=table.data.select(known_columns(table.data, None, settings.include)))
    plan = plan.for_task(table.data.task)
    names = table.data.schema.names if features is None else features
    masks, folds = table.mask(names)[None], folds_of(table, settings.folds, settings.seed)
    metric = plan.scoring.metric_for(table.data)
    if plan.evaluator.trains_model and needs_own_rule(metric, table.data) and not metric.reads_decisions:
        value = calibrated_score(table, masks[0], folds, plan)
    else:
        (value,) = cross_validate(table, masks, folds, plan)
    return {
        "metric": metric.name if plan.evaluator.trains_model else None,
        "score": float(value),
        "features": (*names, *table.constants) if features is None else names,
        **describe_table(table.warned(shuffling_warnings(table)), plan.scoring.notes),
    }

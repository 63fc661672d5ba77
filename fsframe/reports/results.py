"""Results as plain data. `--json` prints these, and the terminal summary is drawn from them."""

import math
from collections.abc import Iterable
from itertools import compress
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from fsframe.arrays import Mask
from fsframe.data.checks.ranges import range_warnings
from fsframe.data.features import Features
from fsframe.data.normal_scores import correlated_pairs
from fsframe.data.table import Table
from fsframe.evaluation.metrics import Metric
from fsframe.search.selection import Subset
from fsframe.studies.search import Study
from fsframe.validation.intervals import Estimate
from fsframe.validation.scores import Validation
from fsframe.validation.verdict import Counts, doubts, time_warnings, verdict

Result: TypeAlias = dict[str, Any]

MOST_PAIRS = 100


def describe_table(table: Table, notes: Iterable[str] = ()) -> Result:
    data = table.data
    return {
        "data": table.source,
        "n_rows": data.n_rows,
        "n_features": table.n_features,
        "set_aside": {"constant": list(table.constants), "identifiers": list(table.identifiers)},
        "text": list(table.roles.text),
        "target": table.target,
        "task": data.task,
        "range": None if data.classes else [data.labels.min().item(), data.labels.max().item()],
        "positive": data.classes[1] if len(data.classes) == 2 else None,
        "classes": dict(zip(data.classes, data.class_counts.tolist(), strict=True)),
        "notes": [*table.notes, *notes],
        "warnings": list(table.warnings),
        "groups": table.roles.groups or table.grouped_by,
        "copies": 0 if data.copies is None else data.n_rows - len(np.unique(data.copies)),
    }


def describe_study(study: Study, folder: Path | None) -> Result:
    selection, plan, features = study.selection, study.plan, study.selection.limits.features
    subsets = [_names(features, mask) for mask in selection.masks]
    n_required = int(features.to_columns(study.selection.limits.required).sum())
    metric, sampler = plan.scoring.metric_for(study.table.data), plan.scoring.choices.sampler
    table, validation = study.table, study.validation
    counts = Counts(len(subsets[0]), table.n_features, n_required, len(table.constants))
    conclusion = verdict(validation, counts, table.target, metric.name)
    return {
        "command": "search",
        "selected": subsets[0],
        "size": selection.winner.size,
        "figures": selection.winner.figures,
        **_describe_importances(study, subsets[0]),
        "verdict": " ".join([*doubts(validation, table.leaks, metric.name), conclusion]),
        "validation": study.validation and _describe_validation(study.validation, metric),
        "front": _describe_front(study),
        "ensemble": subsets if len(subsets) > 1 else None,
        "algo": plan.settings.algo,
        "addons": [plugin.name for plugin in plan.new_plugins()[1:]],
        "evaluator": plan.evaluator.name,
        "sampler": sampler and sampler.name,
        "metric": metric.name if plan.evaluator.trains_model else None,
        "model_stored": False,
        "threshold": study.model and study.model.threshold,
        "search_score": _number(selection.winner.search_score),
        "fittest": describe_subset(features, selection.leaders[0]),
        "evaluations": selection.evaluations,
        "generations": len(selection.history),
        "stopped": selection.stop.value,
        "total_evaluations": study.total_evaluations,
        "seconds": round(study.seconds, 3),
        **describe_table(study.table, plan.notes),
        "warnings": [*table.warnings, *time_warnings(validation), *_test_file_warnings(study)],
        "leaks": list(table.leaks),
        "run_dir": folder and str(folder.resolve()),
    }


def _describe_importances(study: Study, names: list[str]) -> Result:
    """Where no loss could be measured, the shares are the final model's own."""
    if (losses := study.losses) is None:
        shares = study.model.ensemble.models[0].importances if study.model else None
        importances = None if shares is None else dict(zip(names, shares.tolist(), strict=True))
        return {"importances": importances, "losses": None, "loss_intervals": None, "correlated": []}
    intervals = np.column_stack([losses.values - losses.margins, losses.values + losses.margins])
    pairs = correlated_pairs(study.table.data, np.flatnonzero(study.selection.winner.columns))
    owners = study.selection.limits.features.owners[study.selection.winner.columns]
    return {
        "importances": dict(zip(names, losses.shares.tolist(), strict=True)),
        "losses": dict(zip(names, losses.values.tolist(), strict=True)),
        "loss_intervals": dict(zip(names, intervals.tolist(), strict=True)),
        "correlated": [
            {"columns": [names[first], names[second]], "correlation": correlation}
            for first, second, correlation in pairs
            if owners[first] != owners[second]
        ][:MOST_PAIRS],
    }


def _test_file_warnings(study: Study) -> list[str]:
    if study.model is None or (test := study.table.test) is None:
        return []
    inputs = study.model.inputs
    values = test.select(np.flatnonzero(test.schema.mask(inputs.schema.names, "the test file"))).values
    return [f"In the test file: {each}" for each in range_warnings(inputs.schema, inputs.ranges, values)]


def _names(features: Features, columns: Mask) -> list[str]:
    return list(compress(features.columns, columns))


def _number(score: float) -> float | None:
    return None if math.isnan(score) else score


def describe_subset(features: Features, subset: Subset) -> Result:
    return subset._asdict() | {
        "columns": _names(features, subset.columns),
        "search_score": _number(subset.search_score),
    }


def _describe_front(study: Study) -> list[Result]:
    selection, smaller = study.selection, study.validation.smaller if study.validation else {}
    validated: dict[int, Estimate] = {}
    for size, estimate in smaller.items():
        if size < selection.winner.size and (subset := selection.best_within(size)):
            validated.setdefault(subset.size, estimate)
    front = [describe_subset(study.selection.limits.features, subset) for subset in selection.front]
    for point in front:
        unseen = validated.get(point["size"])
        point.update(unseen_score=unseen and unseen.value, interval=unseen and [unseen.low, unseen.high])
    return front


def _describe_validation(validation: Validation, metric: Metric) -> Result:
    names = ["selected", "all_features", "random_subsets", "ensemble", "without_leaks"]
    names += ["gain_over_all", "gain_over_random"]
    estimates = {name: estimate for name in names if (estimate := getattr(validation, name))}
    if validation.forward:
        estimates["forward"] = validation.forward.score
    return {
        "method": validation.method,
        "metric": metric.name,
        "reads_decisions": metric.reads_decisions,
        "unit": validation.unit,
        **{name: estimate.value for name, estimate in estimates.items()},
        "intervals": {name: [estimate.low, estimate.high] for name, estimate in estimates.items()},
        "forward_by": validation.forward and validation.forward.date,
        "beats_chance": validation.selected_beats_chance,
        "n_rows": validation.n_rows,
        "sizes": validation.sizes,
    }

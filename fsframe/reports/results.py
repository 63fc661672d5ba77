"""Results as plain data. `--json` prints these, and the terminal summary is drawn from them."""

from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from fsframe.data.table import Table
from fsframe.studies.study import Study
from fsframe.studies.validation import Validation
from fsframe.studies.verdict import verdict

Result: TypeAlias = dict[str, Any]


def describe_table(table: Table) -> Result:
    data = table.data
    return {
        "data": table.source,
        "n_rows": data.n_rows,
        "n_features": data.n_features,
        "target": table.target,
        "positive": data.classes[1] if len(data.classes) == 2 else None,
        "classes": dict(zip(data.classes, data.class_counts.tolist(), strict=True)),
        "notes": list(table.notes),
    }


def describe_study(study: Study, folder: Path) -> Result:
    schema, selection, plan = study.table.data.schema, study.selection, study.plan
    subsets = [list(schema.select(np.flatnonzero(mask)).names) for mask in selection.masks]
    shares = study.model.models[0].importances
    importances = None if shares is None else dict(zip(subsets[0], shares.tolist(), strict=True))
    return {
        "selected": subsets[0],
        "importances": importances,
        "verdict": verdict(study.validation, len(subsets[0]), len(schema.names), len(plan.settings.include)),
        "validation": study.validation and _describe_validation(study.validation, plan.metric),
        "ensemble": subsets if plan.search.ensemble > 1 else None,
        "algo": plan.settings.algo,
        "evaluator": plan.settings.evaluator,
        "metric": plan.metric,
        "search_score": selection.score,
        "evaluations": selection.evaluations,
        "generations": selection.generations,
        "stopped": selection.stop.value,
        "total_evaluations": study.total_evaluations,
        "seconds": round(study.seconds, 3),
        **describe_table(study.table),
        "run_dir": str(folder.resolve()),
    }


def _describe_validation(validation: Validation, metric: str) -> Result:
    names = ("selected", "all_features", "random_subsets", "ensemble", "gain_over_all", "gain_over_random")
    estimates = {name: estimate for name in names if (estimate := getattr(validation, name))}
    return {
        "method": validation.method,
        "metric": metric,
        **{name: estimate.value for name, estimate in estimates.items()},
        "intervals": {name: [estimate.low, estimate.high] for name, estimate in estimates.items()},
        "beats_chance": validation.selected_beats_chance,
        "n_rows": validation.n_rows,
        "sizes": validation.sizes,
    }

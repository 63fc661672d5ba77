"""Migrate runs and models that were stored in format 1."""

from dataclasses import replace
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd

from fsframe.config.plan import Plan
from fsframe.data.dataset import is_one_against_rest
from fsframe.data.labels import Labels
from fsframe.data.table import Table
from fsframe.data.times import ISO
from fsframe.evaluation.racing import SEARCH_ROWS


def migrated_model(description: dict[str, Any]) -> dict[str, Any]:
    if description["format"] > 1:
        return description
    labels, classes, dtypes = dict(description["labels"]), description["classes"], description["dtypes"]
    if labels.pop("is_text", False) and not is_one_against_rest(classes):
        labels["given"] = classes
    # Dates in text were categories, and stay so. Only typed ones were times.
    typed = [name for name, dtype in dtypes.items() if dtype.startswith(("date", "object"))]
    dates = {name: ISO for name in typed if name not in description["categories"]}
    return description | {
        "labels": labels,
        "dates": dates,
        "placeholders": {},
        "sorts_classes": False,
        "recipe": None,
    }


def as_format_1_read(record: dict[str, Any], table: Table) -> Table | None:
    """The table as format 1 would have read this data. None where that cannot be told."""
    data, labels = table.data, table.labels
    has_new_kinds = data.schema.dates or table.identifiers or table.grouped_by
    has_new_ties = table.test is not None or (data.copies is not None and data.groups is not None)
    if isinstance(labels, Labels):
        has_new_labels = labels.others is None and len(labels.numbers) < len(labels.classes)
    else:
        has_new_labels = "rf_us" in record["params"] or table.roles.weights is not None
    has_new_parser = record["versions"]["pandas"] != version("pandas")
    if has_new_kinds or has_new_ties or has_new_labels or has_new_parser:
        return None
    data = replace(data, copies=None)
    if has_new_positive(table):
        data = replace(data, labels=1 - data.labels, classes=data.classes[::-1])
    elif not data.classes:  # pandas read the target's text, less exactly.
        numbers = pd.to_numeric(table.role_cells[table.target], errors="coerce").to_numpy(np.float64)
        data = replace(data, labels=data.labels if np.isnan(numbers).any() else numbers)
    return replace(table, data=data)


def has_new_positive(table: Table) -> bool:
    """Whether the positive class differs from format 1's, which was the rarer, and of equals the later."""
    counts = table.data.class_counts
    return len(counts) == 2 and table.roles.positive is None and bool(counts[1] > counts[0])


def scores_as_stored(record: dict[str, Any], table: Table, plan: Plan) -> bool:
    """Whether a run's stored scores mean what today's would, given the same rows and folds."""
    if record["format"] > 1:
        return True
    data = table.data
    # Forests now bin a regression target's columns otherwise, and uneven folds are no longer pooled.
    has_even_folds = data.units is None and data.order is None and isinstance(plan.settings.folds, int)
    # A trial is now judged with its threshold and calibration.
    has_same_trials = record["command"] != "tune" or plan.scoring.metric_for(data).reads_order
    # Tall data is now searched on a sample of its rows, and other libraries' models get other inputs.
    has_same_model = data.n_rows < 2 * SEARCH_ROWS and plan.scoring.choices.evaluator.adapter is None
    # A guided search now scores with the evaluator's lighter form.
    has_same_model &= plan.search.guide == "none" or plan.evaluator.for_search() is plan.evaluator
    return bool(data.classes) and has_even_folds and has_same_trials and has_same_model

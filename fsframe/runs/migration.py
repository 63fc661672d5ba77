"""What the stored things of format 1 mean today."""

from importlib.metadata import version
from typing import Any

from fsframe.data.dataset import is_one_against_rest
from fsframe.data.table import Table
from fsframe.data.times import ISO
from fsframe.studies.settings import Plan


def migrated_model(description: dict[str, Any]) -> dict[str, Any]:
    if description["format"] > 1:
        return description
    labels, classes, dtypes = dict(description["labels"]), description["classes"], description["dtypes"]
    if labels.pop("is_text", False) and not is_one_against_rest(classes):
        labels["given"] = classes
    # Dates in text were categories, and stay so. Only typed ones were times.
    typed = [name for name, dtype in dtypes.items() if dtype.startswith(("date", "object"))]
    dates = {name: ISO for name in typed if name not in description["categories"]}
    return description | {"labels": labels, "dates": dates, "sorts_classes": False, "recipe": None}


def reads_as_stored(record: dict[str, Any], table: Table) -> bool:
    """Whether the data that began this run must still give the same fingerprint."""
    if record["format"] > 1:
        return True
    data, counts = table.data, table.data.class_counts
    has_new_kinds = data.schema.dates or table.identifiers or table.grouped_by or data.copies is not None
    has_same_labels = len(counts) > 2 or (len(counts) == 2 and counts[1] < counts[0])
    is_plain_file = table.test is None and not table.roles.has_exact_labels and table.roles.weights is None
    has_same_parser = record["versions"]["pandas"] == version("pandas")
    return bool(has_same_labels and is_plain_file and has_same_parser and not has_new_kinds)


def scores_as_stored(record: dict[str, Any], table: Table, plan: Plan) -> bool:
    """Whether its stored scores mean what today's would, given the same rows and folds."""
    if record["format"] > 1:
        return True
    data = table.data
    # Forests now bin a regression target's columns otherwise, and uneven folds are no longer pooled.
    has_even_folds = data.units is None and data.order is None and isinstance(plan.settings.folds, int)
    # A trial is now judged with its threshold and calibration.
    has_same_trials = record["command"] != "tune" or plan.yardstick.metric_for(data).reads_order
    return bool(data.classes) and has_even_folds and has_same_trials

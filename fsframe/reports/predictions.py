"""What `fsframe predict` and `fsframe transform` say, as plain data and for people."""

from contextlib import suppress

import numpy as np
import pandas as pd
from rich.console import Console

from fsframe.arrays import Array, Matrix
from fsframe.data.dataset import as_class_values
from fsframe.data.fresh import FreshRows
from fsframe.data.labels import Labels
from fsframe.data.schema import Schema
from fsframe.data.targets import read_numbers
from fsframe.errors import InputError, listing, plural
from fsframe.evaluation.metrics import METRICS
from fsframe.evaluation.tested import Tested
from fsframe.reports.results import Result
from fsframe.reports.terminal import format_score
from fsframe.reports.text import print_heading, print_line, print_rows
from fsframe.studies.final import FinalModel

NEW_SHARE = 0.05
TRAINING_ROWS = "These are the rows that the model was trained on, so these scores are far too high."


def describe_predictions(
    model: FinalModel,
    rows: FreshRows,
    values: Matrix,
    source: str,
    scores: Array,
    decisions: Array,
    threshold: float | None,
    is_training: bool,
) -> Result:
    counts = np.bincount(decisions, minlength=len(model.classes)).tolist() if model.classes else []
    result: Result = {
        "data": source,
        "n_rows": len(scores),
        "threshold": threshold,
        "threshold_on": None if threshold is None else "spamicity" if model.by_votes else "probability",
        "predicted": dict(zip(model.classes, counts, strict=True)),
        "n_labelled": 0,
        "metrics": None,
        "notes": rows.notes + _strange_columns(model.inputs.schema, values) + [TRAINING_ROWS] * is_training,
    }
    if model.target not in rows.frame:
        return result
    labels, is_known = _labels(model, rows, source)
    if not is_known.all():
        unknown = plural(int((~is_known).sum()), "row")
        result["notes"].append(
            f"The metrics leave out {unknown} whose label is missing or unknown to the run."
        )
    if len(np.unique(labels[is_known])) < 2:
        result["notes"].append("No metrics: they need two different labels.")
        return result
    n = int(is_known.sum())
    tested = Tested(labels[is_known], np.ones(n), np.arange(n), as_class_values(model.classes))
    ranked, decided = scores[is_known], decisions[is_known]
    task = "classification" if model.classes else "regression"
    metrics = {
        name: metric.score(tested, np.eye(len(model.classes))[decided] if metric.reads_decisions else ranked)
        for name, metric in METRICS.items()
        if metric.task == task
    }
    return result | {"n_labelled": n, "metrics": metrics}


def print_predictions(console: Console, result: Result) -> None:
    counts = listing(f'{count:,} "{name}"' for name, count in result["predicted"].items())
    print_line(
        console, f"Predicted {plural(result['n_rows'], 'row')} of {result['data']}{counts and ': '}{counts}"
    )
    if result["threshold"] is not None:
        positive = list(result["predicted"])[1]
        print_line(
            console,
            f'A row is "{positive}" above a {result["threshold_on"]} of {result["threshold"]:.3g}.',
            "dim",
        )
    if result["metrics"]:
        print_heading(console, f"Score on {plural(result['n_labelled'], 'labelled row')}")
        print_rows(
            console, [], [[name, format_score(value)] for name, value in result["metrics"].items()], [1]
        )
    for note in result["notes"]:
        print_line(console, note, "yellow")


def print_kept(console: Console, result: Result) -> None:
    columns, rows = plural(len(result["columns"]), "column"), plural(result["n_rows"], "row")
    print_line(console, f"Kept {columns} and all {rows} of {result['data']}")


def _strange_columns(schema: Schema, values: Matrix) -> list[str]:
    """A column that was recoded or lost on the way would otherwise spoil the predictions in silence."""
    if schema.vocabulary is not None:
        schema, values = schema.select(np.arange(schema.n_plain)), values[:, : schema.n_plain].toarray()
    elif not isinstance(values, np.ndarray):  # From LIBSVM, which has no categories and no empty cells.
        return []
    n_new, is_empty = ((values < 0) & schema.is_categorical).sum(axis=0), np.isnan(values).all(axis=0)
    return [
        f'Column "{name}" is empty.'
        if empty
        else f'Column "{name}" has a new category in {plural(new, "row")}.'
        for name, new, empty in zip(schema.names, n_new.tolist(), np.ravel(is_empty), strict=True)
        if empty or new > NEW_SHARE * len(values)
    ]


def _labels(model: FinalModel, rows: FreshRows, source: str) -> tuple[Array, Array]:
    """And which of them are known. A bad label never stands in the way of the predictions."""
    cells = rows.frame[model.target]
    if isinstance(model.labels, Labels):
        numbers = model.labels.look_up(cells)
        return numbers, numbers >= 0
    with suppress(InputError):
        cells = read_numbers(cells, rows.decimal, source)
    numbers = pd.to_numeric(cells, errors="coerce").to_numpy(np.float64)
    return numbers, np.isfinite(numbers)

"""What `fsframe predict` and `fsframe transform` say, as plain data and for people."""

from contextlib import suppress

import numpy as np
from rich.console import Console

from fsframe.arrays import Array, Matrix
from fsframe.data.cells import to_floats
from fsframe.data.checks.ranges import category_warnings, range_warnings
from fsframe.data.dataset import as_class_values
from fsframe.data.io.new_rows import NewRows
from fsframe.data.labels import Labels
from fsframe.data.target import read_numbers
from fsframe.errors import InputError, listing, plural
from fsframe.evaluation.metrics import METRICS
from fsframe.evaluation.targets import Targets
from fsframe.model.final import FinalModel
from fsframe.reports.console import print_heading, print_line, print_rows, print_warnings
from fsframe.reports.results import Result
from fsframe.reports.terminal import format_score

TRAINING_ROWS = "These are the rows that the model was trained on, so these scores are far too high."


def describe_predictions(
    model: FinalModel,
    rows: NewRows,
    values: Matrix,
    source: str,
    scores: Array,
    decisions: Array,
    threshold: float | None,
    is_training: bool,
) -> Result:
    counts = np.bincount(decisions, minlength=len(model.classes)).tolist() if model.classes else []
    schema, by_votes = model.inputs.schema, model.rule is not None and model.rule.by_votes
    strange = [*range_warnings(schema, model.inputs.ranges, values), *category_warnings(schema, values)]
    result: Result = {
        "data": source,
        "n_rows": len(scores),
        "threshold": threshold,
        "threshold_on": None if threshold is None else "spamicity" if by_votes else "probability",
        "predicted": dict(zip(model.classes, counts, strict=True)),
        "n_labelled": 0,
        "metrics": None,
        "notes": list(rows.notes),
        "warnings": [*strange, TRAINING_ROWS] if is_training else strange,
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
    tested = Targets(labels[is_known], np.ones(n), np.arange(n), as_class_values(model.classes))
    known = scores[is_known]
    predicted = (known, None) if model.rule is None else (model.rule.calibration(known), decisions[is_known])
    task = "classification" if model.classes else "regression"
    metrics = {
        name: metric.score(tested, *predicted) for name, metric in METRICS.items() if metric.task == task
    }
    return result | {"n_labelled": n, "metrics": metrics}


def print_predictions(console: Console, result: Result) -> None:
    print_warnings(console, result["warnings"])
    counts = listing(f'{count:,} "{name}"' for name, count in result["predicted"].items())
    heading = f"Predicted {plural(result['n_rows'], 'row')} of {result['data']}"
    print_line(console, f"{heading}: {counts}" if counts else heading)
    if result["threshold"] is not None:
        positive = list(result["predicted"])[1]
        rule = f'A row is "{positive}" above a {result["threshold_on"]} of {result["threshold"]:.3g}.'
        print_line(console, rule, "dim")
    if result["metrics"]:
        print_heading(console, f"Score on {plural(result['n_labelled'], 'labelled row')}")
        rows = [[name, format_score(value)] for name, value in result["metrics"].items()]
        print_rows(console, [], rows, [1])
    for note in result["notes"]:
        print_line(console, note, "dim")


def print_kept(console: Console, result: Result) -> None:
    columns, rows = plural(len(result["columns"]), "column"), plural(result["n_rows"], "row")
    print_line(console, f"Kept {columns} and all {rows} of {result['data']}")


def _labels(model: FinalModel, rows: NewRows, source: str) -> tuple[Array, Array]:
    """The rows' labels, and a flag for each that is known. A bad label never stops the predictions."""
    cells = rows.frame[model.target]
    if isinstance(model.labels, Labels):
        numbers = model.labels.look_up(cells)
        return numbers, numbers >= 0
    with suppress(InputError):
        cells = read_numbers(cells, rows.decimal, source)
    numbers = to_floats(cells)
    return numbers, np.isfinite(numbers)

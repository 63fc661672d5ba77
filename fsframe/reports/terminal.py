"""The terminal summaries of the data, of a search and of a score."""

import io
import math
from collections.abc import Iterator
from pathlib import Path

from rich.console import Console
from rich.text import Text

from fsframe.errors import listing, plural
from fsframe.reports.console import print_heading, print_line, print_rows, print_warnings
from fsframe.reports.explanation_text import print_explanation
from fsframe.reports.results import Result
from fsframe.reports.tables import loss_places, number, print_comparison, print_tuning, span
from fsframe.runs.folder import REPORT_FILE
from fsframe.validation.verdict import decimals

MOST_COLUMNS = 25
BAR_WIDTH = 8
FRONT_ROWS = 8
FRONT_NAMES = 10
STOPS = {
    "budget": "spent its budget",
    "time": "ran out of time",
    "generations": "ran all its generations",
    "no_gain": "stopped when it no longer gained",
    "exhausted": "tried every subset",
    "nothing_new": "stopped when it had nothing new to try",
    "interrupted": "was interrupted",
}


def print_data_summary(console: Console, result: Result) -> None:
    """Print the size of the data, its target, and any warnings and notes about it."""
    counts = result["classes"]
    if result["range"]:
        classes = "a quantity from {:,.6g} to {:,.6g}".format(*result["range"])
    elif result["positive"] is None:
        classes = f"{len(counts)} classes: {listing(counts, 6)}"
    else:
        (_, n_negative), (positive, n_positive) = counts.items()
        classes = f'positive class "{positive}" ({n_positive:,} against {n_negative:,})'
    shape = f"{plural(result['n_rows'], 'row')}, {plural(result['n_features'], 'feature')}"
    print_line(console, f"Data: {result['data']}, {shape}")
    print_line(console, f'Target: column "{result["target"]}", {classes}')
    print_warnings(console, result.get("warnings", ()))
    for note in result["notes"]:
        print_line(console, note, "dim")


def print_score(console: Console, result: Result) -> None:
    subject = plural(len(result["features"]), "feature")
    if len(result["features"]) == result["n_features"]:
        subject = f"all {subject}"
    score = f"{result['metric'] or 'Score'} {format_score(result['score'])}"
    print_line(console, f"{score} for {subject}, cross-validated", "bold")
    if len(result["features"]) < result["n_features"]:
        print_line(console, "If these columns were chosen on these rows, the score is too high.", "dim")


def print_study(console: Console, result: Result) -> None:
    is_cut_short = result["stopped"] == "interrupted"
    title = "Best so far:" if is_cut_short else "Selected"
    title += f" {len(result['selected']):,} of {plural(result['n_features'], 'column')}"
    if result["size"] < len(result["selected"]):
        title += f" ({plural(result['size'], 'feature')}, as a group counts once)"
    figures = [f"{name} {value:,g}" for name, value in result["figures"].items()]
    print_heading(console, ", ".join([title, *figures]))
    _print_columns(console, result)
    if result["validation"]:
        _print_validation(console, result)
    _print_front(console, result)
    console.print()
    if result["metric"]:
        print_line(console, result["verdict"], "bold")
    elif result["search_score"] is not None:
        print_line(console, f"{result['evaluator']} gives this subset {result['search_score']:.4f}.", "bold")
        print_line(console, "It trains no model, so that says nothing about how the columns predict.")
    console.print()
    effort = plural(result["evaluations"], "evaluation")
    if result["total_evaluations"] > result["evaluations"]:
        effort += f" ({result['total_evaluations']:,} with validation)"
    search = f"{' + '.join([result['algo'], *result['addons']])} with {result['evaluator']}"
    if result["sampler"]:
        search += f" on {result['sampler']} samples"
    print_line(console, f"{search} {STOPS[result['stopped']]}: {effort}, {result['seconds']:.1f} s.", "dim")
    if result["run_dir"] is None or is_cut_short:
        return
    if result["metric"] and not result["model_stored"]:
        print_line(
            console, f"No model is stored: {result['evaluator']} cannot be saved without a pickle.", "dim"
        )


def print_result(console: Console, result: Result) -> None:
    printers = {
        "search": print_study,
        "explain": print_explanation,
        "compare": print_comparison,
        "tune": print_tuning,
    }
    printers[result["command"]](console, result)
    if result["run_dir"] is not None and result.get("stopped") != "interrupted":
        print_line(console, f"Saved in {result['run_dir']}", unbroken=True)
        print_line(console, f"Report: {Path(result['run_dir'], REPORT_FILE)}", unbroken=True)


def summary(result: Result) -> str:
    """What the command prints, as text."""
    console = Console(file=(text := io.StringIO()), width=100, markup=False, emoji=False, force_jupyter=False)
    for table in result.get("datasets", [result]):
        print_data_summary(console, table)
    print_result(console, result)
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())


def _print_columns(console: Console, result: Result) -> None:
    shares, losses = result["importances"] or {}, result.get("losses")
    names = sorted(result["selected"], key=lambda name: -shares.get(name, 0))
    rows: list[list[str | Text]] = [[name] for name in names[:MOST_COLUMNS]]
    for name, row in zip(names, rows if shares else (), strict=False):
        length = round(BAR_WIDTH * shares[name] / (shares[names[0]] or 1))
        row += [f"{shares[name]:.1%}", Text(("#" if console.options.ascii_only else "■") * length, "cyan")]
        if losses:
            places = loss_places(losses.values())
            row += [number(losses[name], places), Text(span(result["loss_intervals"][name], places), "dim")]
    header = ["Column", "Importance", "", *(["Loss", "95% interval"] if losses else [])]
    print_rows(console, header if shares else [], rows, numbers=[1, 3, 4])
    if len(names) > MOST_COLUMNS:
        where = ", listed in result.json" if result["run_dir"] and result["stopped"] != "interrupted" else ""
        print_line(console, f"  and {len(names) - MOST_COLUMNS:,} more{where}", "dim")
    for note in importance_notes(result):
        print_line(console, note, "dim")


def importance_notes(result: Result) -> Iterator[str]:
    if not result.get("losses"):
        return
    yield "Loss is how far the score falls on test rows when the column is shuffled."
    if pairs := result["correlated"]:
        named = ('"{}" and "{}" (r = {:.2f})'.format(*each["columns"], each["correlation"]) for each in pairs)
        yield f"Correlated columns cover for each other, so each shows a smaller loss: {listing(named, 3)}."


def unseen_rows(validation: Result) -> str:
    return {
        "holdout": f"{validation['n_rows']:,} held-out rows that the search never saw",
        "test": f"the test file's {validation['n_rows']:,} rows",
        "nested": f"unseen rows, in {len(validation['sizes'])} nested folds that each ran their own search",
    }[validation["method"]]


def contender_labels(result: Result) -> dict[str, str]:
    sizes = result["validation"]["sizes"]
    size = f"{min(sizes):,}" + (f" to {max(sizes):,}" if max(sizes) > min(sizes) else "")
    labels = {
        "selected": f"Selected ({size})",
        "ensemble": f"Final model ({plural(len(result['ensemble'] or ()), 'subset')})",
        "all_features": f"All features ({result['n_features']:,})",
        "random_subsets": f"Random subsets ({size})",
        "forward": f"Selected, forward in time by {result['validation'].get('forward_by')}",
        "without_leaks": f"All but {listing(result.get('leaks', ()), 3)}",
    }
    return {key: label for key, label in labels.items() if key in result["validation"]}


def places_for(validation: Result) -> int:
    is_near_perfect = validation["unit"] == 1 and validation["selected"] > 0.99
    return decimals(validation["unit"]) + (1 if is_near_perfect else 0)


def _print_validation(console: Console, result: Result) -> None:
    validation = result["validation"]
    print_heading(console, f"Score on {unseen_rows(validation)}")
    rows = [
        [label, *_with_interval(validation[key], validation["intervals"][key], validation)]
        for key, label in contender_labels(result).items()
    ]
    bold = [Text(cell, "bold") for cell in rows[0]]
    print_rows(console, ["", validation["metric"], "95% interval"], [bold, *rows[1:]], numbers=[1])


def _print_front(console: Console, result: Result) -> None:
    """Print the Pareto front's subsets below the winner's size. Where some were validated, only those."""
    smaller = [point for point in result["front"] if point["size"] < result["size"]][::-1]
    validated = [point for point in smaller if point["unseen_score"] is not None]
    if not smaller:
        return
    if validated:
        print_heading(console, "Smaller subsets, on the same unseen rows")
        points, header = validated, [result["metric"], "95% interval"]
        scores = [
            _with_interval(point["unseen_score"], point["interval"], result["validation"]) for point in points
        ]
    else:
        caution = ", by the search's own score, which is too high" if result["metric"] else ""
        print_heading(console, f"Smaller subsets{caution}")
        points, header = smaller[:: math.ceil(len(smaller) / FRONT_ROWS)], ["Search score"]
        scores = [[format_score(point["search_score"])] for point in points]
    rows = [
        [
            f"{point['size']:,}",
            *score,
            *(f"{point['figures'].get(name, float('nan')):,g}" for name in result["figures"]),
            listing(point["columns"], FRONT_NAMES),
        ]
        for point, score in zip(points, scores, strict=True)
    ]
    header = ["Features", *header, *result["figures"]]
    print_rows(console, [*header, "Columns"], rows, numbers=range(len(header)))


def format_score(value: float) -> str:
    return f"{value:,.4f}" if abs(value) >= 0.01 or not value else f"{value:.3g}"


def _with_interval(value: float, interval: list[float], validation: Result) -> list[str]:
    return [number(value, places_for(validation)), span(interval, places_for(validation))]

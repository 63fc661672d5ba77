"""Summaries for people."""

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from fsframe.errors import listing, plural
from fsframe.reports.results import Result
from fsframe.reports.text import printable

MOST_COLUMNS = 25
BAR_WIDTH = 20
STOPS = {
    "budget": "spent its budget",
    "time": "ran out of time",
    "generations": "ran all its generations",
    "no_gain": "stopped when it no longer gained",
    "exhausted": "tried every subset",
    "nothing_new": "stopped when it had nothing new to try",
}


def new_console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def print_table(console: Console, result: Result) -> None:
    """What was read, and what was taken as the target."""
    counts = result["classes"]
    if result["positive"] is None:
        classes = f"{len(counts)} classes: {listing(counts, 6)}"
    else:
        (_, n_negative), (positive, n_positive) = counts.items()
        classes = f'positive class "{positive}" ({n_positive:,} against {n_negative:,})'
    shape = f"{plural(result['n_rows'], 'row')}, {plural(result['n_features'], 'feature')}"
    _line(console, f"Data: {result['data']}, {shape}")
    _line(console, f'Target: column "{result["target"]}", {classes}')
    for note in result["notes"]:
        _line(console, note, "dim")


def print_score(console: Console, result: Result) -> None:
    subject = "all " * (len(result["features"]) == result["n_features"])
    subject += plural(len(result["features"]), "feature")
    _line(console, f"{result['metric']} {result['score']:.4f} for {subject}, cross-validated", "bold")
    if len(result["features"]) < result["n_features"]:
        _line(console, "If these columns were chosen on these rows, the score is too high.", "dim")


def print_study(console: Console, result: Result) -> None:
    _heading(console, f"Selected {len(result['selected']):,} of {plural(result['n_features'], 'column')}")
    _print_columns(console, result)
    if result["validation"]:
        _print_validation(console, result)
    console.print()
    _line(console, result["verdict"], "bold")
    console.print()
    effort = f"{plural(result['evaluations'], 'evaluation')}"
    if result["total_evaluations"] > result["evaluations"]:
        effort += f" ({result['total_evaluations']:,} with validation)"
    search = f"{result['algo']} with {result['evaluator']} {STOPS[result['stopped']]}"
    _line(console, f"{search}: {effort}, {result['seconds']:.1f} s.", "dim")
    _line(console, f"Saved in {result['run_dir']}")


def _print_columns(console: Console, result: Result) -> None:
    shares = result["importances"] or {}
    names = sorted(result["selected"], key=lambda name: -shares.get(name, 0))
    table = _table("Column", "Importance" if shares else "", "")
    for name in names[:MOST_COLUMNS]:
        cells = [Text(printable(name))]
        if shares:
            length = round(BAR_WIDTH * shares[name] / (shares[names[0]] or 1))
            block = "#" if console.options.ascii_only else "■"
            cells += [Text(f"{shares[name]:.1%}"), Text(block * length, "cyan")]
        table.add_row(*cells)
    console.print(Padding.indent(table, 2))
    if len(names) > MOST_COLUMNS:
        _line(console, f"  and {len(names) - MOST_COLUMNS:,} more, listed in result.json", "dim")


def _print_validation(console: Console, result: Result) -> None:
    validation, sizes = result["validation"], result["validation"]["sizes"]
    rows = {
        "holdout": f"{validation['n_rows']:,} held-out rows that the search never saw",
        "test": f"the test file's {validation['n_rows']:,} rows",
        "nested": f"unseen rows, in {len(sizes)} nested folds that each ran their own search",
    }
    _heading(console, f"Score on {rows[validation['method']]}")
    size = f"{min(sizes):,}" + (f" to {max(sizes):,}" if max(sizes) > min(sizes) else "")
    labels = {
        "selected": f"Selected ({size})",
        "ensemble": f"Final model ({plural(len(result['ensemble'] or ()), 'subset')})",
        "all_features": f"All features ({result['n_features']:,})",
        "random_subsets": f"Random subsets ({size})",
    }
    digits = 4 if validation["selected"] > 0.99 else 3
    table = _table("", validation["metric"], "95% interval")
    for key, label in labels.items():
        if key in validation:
            value, low, high = (f"{x:.{digits}f}" for x in (validation[key], *validation["intervals"][key]))
            table.add_row(label, value, f"{low} to {high}", style="bold" if key == "selected" else None)
    console.print(Padding.indent(table, 2))


def _table(name: str, number: str, detail: str) -> Table:
    table = Table(box=None, pad_edge=False, header_style="dim")
    table.add_column(name, overflow="fold")
    table.add_column(number, justify="right", no_wrap=True)
    table.add_column(detail, no_wrap=True)
    return table


def _heading(console: Console, text: str) -> None:
    console.print()
    _line(console, text, "bold")


def _line(console: Console, text: str, style: str = "") -> None:
    # A path must stay in one piece, and so must every line of a log.
    unbroken = text.startswith("Saved in") or not console.is_terminal
    console.print(Text(printable(text), style), soft_wrap=unbroken)

"""The tables and sentences of an explanation, for the terminal and the page."""

from collections.abc import Iterator

from rich.console import Console

from fsframe.errors import listing, plural
from fsframe.reports.console import print_heading, print_line, print_rows
from fsframe.reports.results import Result
from fsframe.reports.tables import loss_places, number, span

MOST_ROWS = 25
MOST_NAMES = 12


def kept_columns(result: Result) -> dict[str, Result]:
    return {name: column for name, column in result["columns"].items() if column["selected"]}


def dropped_columns(result: Result, relevant: bool) -> dict[str, Result]:
    return {
        name: column
        for name, column in result["columns"].items()
        if not column["selected"] and column["relevant"] == relevant
    }


def places_of(result: Result) -> int:
    return loss_places(column["loss"] or 0 for column in kept_columns(result).values())


def _status_text(column: Result) -> str:
    stand_ins = listing(column["stand_ins"], 3)
    return f"replaceable by {stand_ins}" if column["status"] == "replaceable" else column["status"]


def share(value: float | None) -> str:
    return "" if value is None else f"{value:.0%}"


def compared_subsets(result: Result) -> list[tuple[str, Result, list[str], list[str]]]:
    """The reference and each alternative: a label, the subset, and the columns that it adds and lacks."""
    reference = result["reference"]
    base = reference["columns"]
    rows = [("Selected" if base == result["selected"] else "Reference", reference, list[str](), list[str]())]
    for place, subset in enumerate(result["alternatives"], 1):
        own = subset["columns"]
        added = [name for name in own if name not in base]
        lacking = [name for name in base if name not in own]
        rows.append((f"Alternative {place}", subset, added, lacking))
    return rows


def on_alternatives(result: Result) -> Iterator[str]:
    if not result["alternatives"]:
        yield "The search found no clearly different subset that does as well."
    elif result["reference"]["columns"] != result["selected"]:
        yield (
            "The run's choice saw every row, so these are compared with a reference: "
            "what the same search chooses without the unseen rows."
        )


def print_explanation(console: Console, result: Result) -> None:
    _print_kept(console, result)
    headings = {True: "Dropped: relevant but not needed", False: "Dropped: no evidence"}
    for relevant, heading in headings.items():
        if names := dropped_columns(result, relevant):
            print_heading(console, f"{heading} ({len(names):,})")
            print_rows(console, [], [[listing(names, MOST_ROWS if relevant else MOST_NAMES)]])
    if result["reference"]:
        _print_alternatives(console, result)
    print_heading(console, result["verdict"])
    console.print()
    if any(column["relevant"] for column in result["columns"].values()):
        rate = f"{result['fdr'] * 100:g}%"
        print_line(console, f"On average, at most {rate} of the relevant columns are flukes.", "dim")
    for remark in result["remarks"]:
        print_line(console, remark, "dim")


def _print_kept(console: Console, result: Result) -> None:
    kept, places = kept_columns(result), places_of(result)
    print_heading(console, f"Kept ({len(kept):,})")
    rows = [
        [
            name,
            number(column["loss"], places),
            share(column["frequency"]),
            share(column["group_frequency"]) if column["stand_ins"] else "",
            _status_text(column),
        ]
        for name, column in list(kept.items())[:MOST_ROWS]
    ]
    print_rows(console, ["Column", "Loss", "Chosen", "Group", "Status"], rows, numbers=[1, 2, 3])
    if len(kept) > MOST_ROWS:
        print_line(console, f"  and {len(kept) - MOST_ROWS:,} more", "dim")
    if result["resamples"]:
        resamples = plural(result["resamples"], "resample")
        print_line(
            console,
            f"Chosen is the share of {resamples} that keep it. Group counts its stand-ins too.",
            "dim",
        )


def _print_alternatives(console: Console, result: Result) -> None:
    scored = f", on {plural(result['n_unseen'], 'unseen row')}" if result["n_unseen"] else ""
    print_heading(console, f"Alternatives{scored if result['alternatives'] else ''}")
    if result["alternatives"]:
        rows = [
            [
                label,
                f"{len(subset['columns']):,}",
                number(subset["score"], 3),
                span(subset["interval"], 3),
                listing(added, 4),
            ]
            for label, subset, added, _ in compared_subsets(result)
        ]
        header = ["", "Size", result["metric"] or "", "95% interval" if scored else "", "Brings in"]
        print_rows(console, header, rows, numbers=[1, 2, 3])
    for sentence in on_alternatives(result):
        print_line(console, sentence, "dim")

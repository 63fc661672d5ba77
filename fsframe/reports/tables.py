"""The summaries of a comparison and of a tuning run, as tables for the terminal, a page or pandas."""

import math
from collections.abc import Iterable
from typing import Any

import pandas as pd
from rich.console import Console

from fsframe.errors import plural
from fsframe.reports.console import print_heading, print_line, print_rows
from fsframe.reports.results import Result
from fsframe.studies.strategies import ALL_FEATURES
from fsframe.validation.verdict import decimals

COLUMNS = (
    "score",
    "low",
    "high",
    "n_selected",
    "stability",
    "search_score",
    "gap",
    "evaluations",
    "seconds",
    "own_score",
    "own_n_selected",
)


def ranked(dataset: Result) -> dict[str, Result]:
    """The strategies and all features, best first."""
    rows = dataset["algorithms"] | {ALL_FEATURES: dataset["all_features"]}
    return dict(sorted(rows.items(), key=lambda row: -row[1]["score"]))


def comparison_frame(result: Result) -> pd.DataFrame:
    rows = [
        {
            "data": dataset["data"],
            "strategy": name,
            **row,
            **dict(zip(("low", "high"), row["interval"] or (), strict=False)),
        }
        for dataset in result["datasets"]
        for name, row in ranked(dataset).items()
    ]
    return pd.DataFrame(rows).reindex(columns=["data", "strategy", *COLUMNS])


def explanation_frame(result: Result) -> pd.DataFrame:
    frame = pd.DataFrame(list(result["columns"].values()), pd.Index(list(result["columns"]), name="column"))
    frame.attrs = dict(result.items())
    return frame


def trials_frame(result: Result) -> pd.DataFrame:
    keys = "number", "state", "score"
    return pd.DataFrame([{key: each[key] for key in keys} | each["params"] for each in result["trials"]])


def number(value: float | None, places: int) -> str:
    return "" if value is None else f"{round(value, places) + 0.0:,.{places}f}"


def loss_places(losses: Iterable[float]) -> int:
    """The decimal places that give the largest loss three digits, and an AUC's no more than four."""
    largest = max(map(abs, losses), default=0)
    return max(0, 2 - math.floor(math.log10(largest))) - (largest < 0.01) if largest > 1e-12 else 3


def span(interval: list[float] | None, places: int) -> str:
    return " to ".join(number(each, places) for each in interval or ())


def setting(value: Any) -> str:
    return "auto" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)


def print_comparison(console: Console, result: Result) -> None:
    for dataset in result["datasets"]:
        places, rows = decimals(dataset["unit"]), ranked(dataset)
        effort = f"{plural(dataset['repeats'], 'split')}, {plural(dataset['budget'], 'evaluation')} each"
        print_heading(console, f"{dataset['data']}: {dataset['metric']} on unseen rows, {effort}")
        kinds = {"n_selected": 1, "stability": 2, "gap": places, "evaluations": 0, "seconds": 1}
        cells = [
            [
                name,
                number(row["score"], places),
                span(row["interval"], places),
                *(number(row.get(key), digits) for key, digits in kinds.items()),
            ]
            for name, row in rows.items()
        ]
        header = ["", "Score", "95% interval", "Size", "Stable", "Gap", "Evals", "Secs"]
        print_rows(console, header, cells, range(1, 8))
        print_heading(console, "Each strategy's own best, before the guard")
        cells = [
            [
                name,
                number(row["own_score"], places),
                span(row["own_interval"], places),
                number(row["own_n_selected"], 1),
            ]
            for name, row in rows.items()
            if name != ALL_FEATURES
        ]
        print_rows(console, ["", "Score", "95% interval", "Size"], cells, range(1, 4))
        if result["ranks"]:
            console.print()
            print_line(console, dataset["verdict"])
    if result["ranks"]:
        print_heading(console, "Mean rank across the data sets")
        ranks = sorted(result["ranks"]["mean"].items(), key=lambda pair: pair[1])
        print_rows(console, [], [[name, number(rank, 2)] for name, rank in ranks], [1])
    print_heading(console, result["verdict"])
    console.print()
    print_line(console, "Gap is how far the search's own score lies above that on unseen rows.", "dim")


def print_tuning(console: Console, result: Result) -> None:
    validation, states = result["validation"], [each["state"] for each in result["trials"]]
    effort = f"{plural(len(states), 'trial')} ({states.count('pruned')} pruned)"
    print_heading(console, f"Best of {effort}: trial {result['best_trial']}")
    rows = [
        [name, setting(result["default_params"][name]), setting(value)]
        for name, value in result["best_params"].items()
    ]
    print_rows(console, ["Parameter", "Default", "Best"], rows, [1, 2])
    print_heading(console, f"Score on {plural(validation['n_rows'], 'row')} that no trial saw")
    places = decimals(validation["unit"])
    rows = [
        [key.capitalize(), number(validation[key], places), span(validation["intervals"][key], places)]
        for key in ("tuned", "defaults", "gain")
    ]
    print_rows(console, ["", validation["metric"], "95% interval"], rows, [1, 2])
    print_heading(console, result["verdict"])
    console.print()
    if any(each["error"] for each in result["trials"]):
        print_line(console, result["notes"][-1], "yellow")
    print_line(console, f"To use the best: {result['search_command']}", unbroken=True)

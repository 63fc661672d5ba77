"""Each page's charts, from a run's result and details."""

from itertools import accumulate

from fsframe.reports.html.charts import Chart, Series
from fsframe.reports.results import Result
from fsframe.reports.tables import setting
from fsframe.studies.strategies import ALL_FEATURES, BASELINE

OWN_SCORE = "Search's own score"


def score_by_size(result: Result) -> Chart:
    front = [each for each in result["front"] if each["search_score"] is not None]
    sizes = [len(each["columns"]) for each in front]
    scores = [each["search_score"] for each in front]
    series = [Series(f"{OWN_SCORE} (too high)", "grey", sizes, scores, "line" if len(front) > 1 else "rings")]
    if validation := result["validation"]:
        intervals = validation["intervals"]
        smaller = [
            (len(each["columns"]), each["unseen_score"], each["interval"])
            for each in front
            if each["interval"]
        ]
        points = {
            "Smaller subsets": smaller,
            "Selected": [(len(result["selected"]), validation["selected"], intervals["selected"])],
            "All features": [(result["n_features"], validation["all_features"], intervals["all_features"])],
        }
        for colour, (name, rows) in zip((2, 0, 1), points.items(), strict=True):
            x, y, bounds = zip(*rows, strict=True) if rows else ((), (), ())
            titles = [f"{size:,} columns: {score:.4g}" for size, score, _ in rows]
            series.append(Series(name, colour, x, y, "dots", bounds, titles))
    return Chart.of(series, "Columns", result["metric"] or "Score", log_x=True)


def convergence(details: Result) -> Chart:
    evaluations, best, mean = zip(*details["history"], strict=True)
    series = [
        Series("Population's mean", "grey", evaluations, mean),
        Series("Best so far", 0, evaluations, best),
    ]
    return Chart.of(series, "Evaluations", OWN_SCORE)


def roc(details: Result) -> Chart:
    series = [
        Series(name, n, [0, *each["fallout"]], [0, *each["recall"]])
        for n, (name, each) in enumerate(details["curves"].items())
    ]
    series.append(Series("Chance", "grey", [0, 1], [0, 1], "dashes"))
    return Chart.of_rates(series, "False positive rate", "Recall")


def precision_recall(details: Result) -> Chart:
    series = [
        Series(name, n, [0, *each["recall"]], each["precision"][:1] + each["precision"])
        for n, (name, each) in enumerate(details["curves"].items())
    ]
    return Chart.of_rates(series, "Recall", "Precision")


def predictions(details: Result) -> Chart:
    true, predicted = details["predictions"]
    ends = min(true), max(true)
    series = [
        Series("Unseen rows", 0, true, predicted, "rings"),
        Series("Perfect", "grey", ends, ends, "dashes"),
    ]
    return Chart.of(series, "True", "Predicted", whole_x=False)


def colour_of(name: str, dataset: Result) -> int | str:
    return {BASELINE: "grey", ALL_FEATURES: "ink"}.get(name) or list(dataset["algorithms"]).index(name) % 8


def anytime(dataset: Result, curves: Result) -> Chart:
    x = curves["evaluations"]
    series = []
    for name, (means, margins) in curves["curves"].items():
        band = [(mean - margin, mean + margin) for mean, margin in zip(means, margins, strict=True)]
        series.append(
            Series(name, colour_of(name, dataset), x, means, "line" if len(x) > 1 else "dots", band)
        )
    return Chart.of(series, "Evaluations", f"Best so far: {OWN_SCORE.lower()}")


def strategies_by_size(dataset: Result) -> Chart:
    series = []
    for name, row in (dataset["algorithms"] | {ALL_FEATURES: dataset["all_features"]}).items():
        colour = colour_of(name, dataset)
        x, y = [row["n_selected"]], [row["score"]]
        series.append(Series(name, colour, x, y, "dots", [row["interval"]], [name]))
        if "own_score" in row:
            x, y = [row["own_n_selected"]], [row["own_score"]]
            series.append(Series("", colour, x, y, "rings", titles=[f"{name}: own best"]))
    return Chart.of(series, "Columns", f"{dataset['metric']} on unseen rows", log_x=True)


def trial_history(result: Result) -> Chart:
    def dots(name: str, colour: int | str, trials: list[Result]) -> Series:
        titles = [
            f"Trial {each['number']}: "
            + ", ".join(f"{key} {setting(value)}" for key, value in each["params"].items())
            for each in trials
        ]
        numbers, scores = [each["number"] for each in trials], [each["score"] for each in trials]
        return Series(name, colour, numbers, scores, "rings" if colour == "grey" else "dots", titles=titles)

    complete = [each for each in result["trials"] if each["state"] == "complete"]
    pruned = [each for each in result["trials"] if each["state"] == "pruned"]
    best = list(accumulate((each["score"] for each in complete), max))
    turns = [*(each["number"] for each in complete[1:] for _ in range(2)), result["trials"][-1]["number"]]
    steps = Series("Best so far", 0, [0, *turns], [score for score in best for _ in range(2)])
    series = [
        steps,
        dots("Defaults", 1, complete[:1]),
        dots("Complete", 0, complete[1:]),
        dots("Pruned early", "grey", pruned),
    ]
    return Chart.of(series, "Trial", result["validation"]["metric"])

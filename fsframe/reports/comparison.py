"""The result of `fsframe compare`, as plain data."""

import json
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fsframe.arrays import Array
from fsframe.errors import listing
from fsframe.reports.results import Result, describe_table
from fsframe.studies import statistics
from fsframe.studies.compare import Comparison
from fsframe.studies.strategies import ALL_FEATURES, BASELINE
from fsframe.validation.intervals import Intervals

MEANS = ("score", "n_selected", "stability", "gap", "evaluations", "seconds", "own_score", "own_n_selected")
CURVE_POINTS = 120
FEW_DATA_SETS = 10


def describe_comparisons(comparisons: Sequence[Comparison], names: Sequence[str]) -> Result:
    sets: list[Result] = [
        _describe(each) | {"data": name} for each, name in zip(comparisons, names, strict=True)
    ]
    algorithms, everything, ranks = sets[0]["algorithms"], sets[0]["all_features"], None
    if len(sets) > 1:
        algorithms = {name: _means([each["algorithms"][name] for each in sets]) for name in algorithms}
        everything = _means([each["all_features"] for each in sets])
        ranks = _ranks(sets)
    return {
        "command": "compare",
        "verdict": (ranks or sets[0])["verdict"],
        "warnings": [
            f"{each['data']}: {text}" if ranks else text for each in sets for text in each["warnings"]
        ],
        "algorithms": algorithms,
        "all_features": everything,
        "ranks": ranks,
        "datasets": sets,
        "level": statistics.ALPHA,
        "evaluator": " and ".join(dict.fromkeys(each.plan.evaluator.name for each in comparisons)),
    }


def attempts_table(comparisons: Sequence[Comparison], names: Sequence[str]) -> pd.DataFrame:
    frames = {name: pd.DataFrame(each.attempts) for each, name in zip(comparisons, names, strict=True)}
    frame = pd.concat(frames, names=["data"]).reset_index(level=0).drop(columns="best_so_far")
    return frame.assign(selected=frame["selected"].map(partial(json.dumps, ensure_ascii=False)))


def anytime_curves(comparison: Comparison) -> Result:
    """Mean best search scores against evaluations, with bands that leave out the splits' luck."""
    attempts = [each for each in comparison.attempts if each.strategy != ALL_FEATURES]
    names = list(dict.fromkeys(each.strategy for each in attempts))
    first = max(int(np.isnan(each.best_so_far).sum()) for each in attempts)
    last = max(first, *(len(each.best_so_far) - 1 for each in attempts))
    grid = np.unique(np.linspace(max(first, last // 20), last, CURVE_POINTS).round().astype(int))
    curves = np.array([each.best_so_far.take(grid, mode="clip") for each in attempts])
    curves = curves.reshape(-1, len(names), len(grid))
    paired = curves - curves.mean(axis=1, keepdims=True)
    margins = np.apply_along_axis(statistics.margin, 0, paired, 0) if len(curves) > 1 else paired[0] * 0
    by_name = zip(names, curves.mean(axis=0).tolist(), margins.tolist(), strict=True)
    return {
        "evaluations": (grid + 1).tolist(),
        "curves": {name: [means, band] for name, means, band in by_name},
    }


def _describe(comparison: Comparison) -> Result:
    table, metric = comparison.splits.table, comparison.metric
    by_name = dict(list(pd.DataFrame(comparison.attempts).groupby("strategy", sort=False)))
    scores = {str(name): rows["score"].to_numpy() for name, rows in by_name.items()}
    intervals = Intervals.for_metric(metric, comparison.splits.tested, shared_rows=False)

    def interval(values: Array) -> list[float] | None:
        if len(values) < 2:
            return None
        margin = statistics.margin(values, comparison.overlap)
        return list(intervals.of_margin(float(values.mean()), margin)[1:])

    def summary(rows: pd.DataFrame) -> Result:
        means = rows.drop(columns=["strategy", "repeat", "selected", "best_so_far"]).mean().to_dict()
        return {str(key): value for key, value in means.items()} | {
            "interval": interval(rows["score"].to_numpy()),
            "own_interval": interval(rows["own_score"].to_numpy()),
            "gap": means["search_score"] - means["score"],
            "stability": statistics.stability(rows["selected"].tolist(), table.data.n_features),
        }

    algorithms = {name: summary(by_name[name]) for name in scores}
    all_features = algorithms.pop(ALL_FEATURES)
    everything = {key: all_features[key] for key in ("score", "n_selected", "interval")}
    n_splits, differences = len(comparison.splits.outer), statistics.over_splits(scores, comparison.overlap)
    caution = "One split cannot tell a difference from noise. Raise --repeats." if n_splits < 2 else None
    return describe_table(table, comparison.plan.notes) | {
        "metric": metric.name,
        "unit": metric.scale(comparison.splits.tested).unit,
        "repeats": n_splits,
        "budget": comparison.budget,
        "algorithms": algorithms,
        "all_features": everything,
        "differences": list(map(_plain, differences)),
        "verdict": caution or _verdict(differences, "On unseen rows"),
    }


def _ranks(sets: Sequence[Result]) -> Result:
    rows = [each["algorithms"] | {ALL_FEATURES: each["all_features"]} for each in sets]
    units = np.array([each["unit"] for each in sets])
    ranks, p, differences = statistics.over_data_sets(
        {name: np.array([row[name]["score"] for row in rows]) / units for name in rows[0]}
    )
    verdict = _verdict(differences, f"Across {len(sets)} data sets")
    if len(sets) < FEW_DATA_SETS and not any(each.is_real for each in differences):
        verdict += f" It takes about {FEW_DATA_SETS} data sets to show one."
    return {"mean": ranks, "friedman_p": p, "differences": list(map(_plain, differences)), "verdict": verdict}


def _means(rows: Sequence[Result]) -> dict[str, Any]:
    known = {key: [row[key] for row in rows if row[key] is not None] for key in MEANS if key in rows[0]}
    return {key: float(np.mean(values)) if values else None for key, values in known.items()}


def _plain(difference: statistics.Difference) -> Result:
    return difference._asdict() | {"real": difference.is_real}


def _verdict(differences: Sequence[statistics.Difference], scope: str) -> str:
    beaten: dict[str, list[str]] = {}
    for each in differences:
        if each.is_real:
            beaten.setdefault(each.better, []).append(each.worse)
    if not beaten:
        return f"{scope}, no difference is beyond noise. That includes {BASELINE} and {ALL_FEATURES}."
    groups: dict[tuple[str, ...], list[str]] = {}
    for better, worse in beaten.items():
        groups.setdefault(tuple(sorted(worse)), []).append(better)
    claims = [
        f"{listing(better)} {'beats' if len(better) == 1 else 'beat'} {listing(worse)}"
        for worse, better in groups.items()
    ]
    rest = "" if all(each.is_real for each in differences) else " Every other difference could be noise."
    return f"{scope}, {'; '.join(claims)}.{rest}"

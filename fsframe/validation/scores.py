"""Measure a selection on rows that its search never saw, beside all features and random subsets."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from fsframe.arrays import Array
from fsframe.config.plan import Plan
from fsframe.data.dataset import Dataset
from fsframe.errors import Blame, InputError
from fsframe.evaluation.metrics import DEFAULT_METRICS, Metric
from fsframe.evaluation.targets import Targets, Weighted
from fsframe.model.decisions import Predicted
from fsframe.validation.baselines import SMALLER_SIZES, Outputs, SearchPredictions
from fsframe.validation.forward import tested_forward
from fsframe.validation.intervals import LEVEL, Estimate, Intervals
from fsframe.validation.splits import Method, Splits

RESAMPLES_RANGE = (100, 1000)
RESAMPLED_CELLS = 5_000_000  # Resamples times scores, so that many rows get fewer resamples.
SIGNAL_LEVEL = 0.99
CLEAR_DROP = 0.03  # In units. Forward in time there are fewer rows to learn from, which costs a little too.


class Forward(NamedTuple):
    """The selection's score on later rows, from earlier ones."""

    date: str
    score: Estimate
    is_clearly_lower: bool


@dataclass(frozen=True)
class Validation:
    method: Method
    n_rows: int
    sizes: list[int]  # Of the subset that each validated search chose.
    selected: Estimate
    all_features: Estimate
    random_subsets: Estimate
    ensemble: Estimate | None
    smaller: dict[int, Estimate]  # For the best subsets of the front with at most this many features.
    gain_over_all: Estimate
    gain_over_random: Estimate
    unit: float  # Of the metric.
    selected_skill: float  # From 0 for chance to 1 for perfect.
    selected_beats_chance: bool
    all_features_beat_chance: bool
    without_leaks: Estimate | None = None  # Of all the other columns.
    forward: Forward | None = None
    entries: dict[str, Outputs] = field(default_factory=dict, compare=False)  # For all the tested rows.


def judge(predictions: list[SearchPredictions], splits: Splits, plan: Plan) -> Validation:
    """Score the selection and its baselines on all the unseen rows, with intervals."""
    tested, seed = splits.tested, plan.settings.seed
    largest = max(search.winner.size for search in predictions)
    shared = [name for name in predictions[0].entries if all(name in each.entries for each in predictions)]
    sizes = [size for size in SMALLER_SIZES if size < largest and f"within {size}" in shared]
    names = [name for name in shared if not name.startswith("within")] + [f"within {size}" for size in sizes]
    entries = {name: Outputs.joined([each.entries[name] for each in predictions]) for name in names}
    # Whatever the metric, the AUC or R² says whether anything was found, since its chance level is known.
    metric, (usual, chance) = plan.scoring.metric_for(splits.data), DEFAULT_METRICS[splits.data.task]
    measures = {name: metric.measure(tested, *entry.predicted) for name, entry in entries.items()}
    if metric is not usual:
        measures |= {
            f"usual {name}": usual.measure(tested, entries[name].scores) for name in ("selected", "all")
        }
    series = dict(zip(measures, bootstrapped(list(measures.values()), metric, tested, seed), strict=True))
    selected_usual, all_usual = (series.get(f"usual {name}", series[name]) for name in ("selected", "all"))
    random = _mean_of_sample(np.array([series[name] for name in names if name.startswith("random")]), seed)
    intervals = Intervals.for_metric(metric, tested, splits.method == "nested")
    signal = Intervals.for_metric(usual, tested, splits.method == "nested")
    scores = {name: intervals.of_score(series[name]) for name in names}
    beats_chance = signal.of_score(selected_usual, SIGNAL_LEVEL).low > chance
    forward = _lowest_forward(predictions, tested, metric, scores["selected"], seed) if beats_chance else None
    return Validation(
        splits.method,
        len(tested.labels),
        [int(search.winner.columns.sum()) for search in predictions],
        selected=scores["selected"],
        all_features=scores["all"],
        random_subsets=intervals.of_score(random),
        ensemble=scores.get("ensemble"),
        smaller={size: scores[f"within {size}"] for size in sizes},
        gain_over_all=intervals.of_difference(series["selected"] - series["all"]),
        gain_over_random=intervals.of_difference(series["selected"] - random),
        unit=metric.scale(tested).unit,
        selected_skill=float(selected_usual[0] - chance) / (1 - chance),
        selected_beats_chance=beats_chance,
        all_features_beat_chance=signal.of_score(all_usual, SIGNAL_LEVEL).low > chance,
        without_leaks=scores.get("without leaks"),
        forward=forward,
        entries={name: entries[name] for name in ("selected", "all", "ensemble") if name in entries},
    )


def _lowest_forward(
    predictions: list[SearchPredictions], tested: Targets, metric: Metric, shuffled: Estimate, seed: int
) -> Forward | None:
    offsets, found = np.cumsum([0, *(len(each.entries["selected"].scores) for each in predictions)]), []
    for date in dict.fromkeys(date for search in predictions for date in search.forward):
        parts = [
            (offset + each.rows, each.periods, each.times, entry)
            for offset, search in zip(offsets, predictions, strict=False)
            for each, entry in search.forward.get(date, ())
        ]
        *columns, entries = zip(*parts, strict=True)
        if (later := tested_forward(tested, *map(np.concatenate, columns))) is None:
            continue
        measure = metric.measure(later, *Outputs.joined(entries).predicted)
        (series,) = bootstrapped([measure], metric, later, seed)
        intervals = Intervals.for_metric(metric, later, shared_rows=False)
        # A date that no search chose is less of a suspect, and takes more evidence.
        level = LEVEL if any(date in search.chosen_dates for search in predictions) else SIGNAL_LEVEL
        is_clear = shuffled.value - series[0] > CLEAR_DROP * metric.scale(tested).unit
        is_clear &= intervals.of_score(series, level).high < shuffled.value
        found.append(Forward(date, intervals.of_score(series), bool(is_clear)))
    return min(found, key=lambda each: (not each.is_clearly_lower, each.score.value), default=None)


def bootstrapped(measures: list[Weighted], metric: Metric, tested: Targets, seed: int) -> Array:
    """A series for each measure: the score itself, followed by its resamples."""
    affordable = 0 if metric.is_slow else RESAMPLED_CELLS // tested.n_scores
    with Blame(metric.name, "on the unseen rows", noun="metric"):
        scores = [measure(tested.weights) for measure in measures]
        resampled = tested.resample(measures, int(np.clip(affordable, *RESAMPLES_RANGE)), seed)
    _require_finite(scores, metric)
    return np.vstack([scores, resampled[np.isfinite(resampled).all(axis=1)]]).T


def unseen_score(predicted: Predicted, unseen: Dataset, metric: Metric) -> float:
    with Blame(metric.name, "on the unseen rows", noun="metric"):
        score = float(metric.score(Targets.of(unseen, np.arange(unseen.n_rows)), *predicted))
    _require_finite([score], metric)
    return score


def _require_finite(scores: list[float], metric: Metric) -> None:
    if not np.isfinite(scores).all():
        raise InputError(f"{metric.name} gave no number on the unseen rows. Check the model and the metric.")


def _mean_of_sample(series: Array, seed: int) -> Array:
    """The mean series. The subsets are a sample too, so each resample weighs them anew."""
    shares = np.random.default_rng([seed, 3]).dirichlet(np.ones(len(series)), series.shape[1])
    shares[0] = 1 / len(series)
    return (series * shares.T).sum(axis=0)

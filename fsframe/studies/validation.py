"""Measure a selection on rows that its search never saw, beside all features and random subsets."""

from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from fsframe.arrays import Array, Mask, Masks
from fsframe.data.dataset import Dataset
from fsframe.errors import InputError
from fsframe.evaluation.metrics import USUAL, Metric
from fsframe.evaluation.tested import Tested, Weighted
from fsframe.evaluation.workers import Workers
from fsframe.faults import Blame
from fsframe.search.ledger import Ledger
from fsframe.studies.committee import predict_unseen
from fsframe.studies.intervals import Estimate, Intervals
from fsframe.studies.selection import Selection, Subset
from fsframe.studies.settings import Plan
from fsframe.studies.splits import Method, Splits

RANDOM_SUBSETS = 10
SMALLER_SIZES = (1, 2, 3, *(digit * 10**power for power in range(6) for digit in (5, 10, 20)))
RESAMPLES_RANGE = (100, 1000)
RESAMPLED_CELLS = 5_000_000  # Resamples times scores, so that many rows get fewer resamples.
SIGNAL_LEVEL = 0.99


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
    outputs: list[Array] = field(default_factory=list, compare=False)  # Of the selection, and of all.


class Contest(NamedTuple):
    """Predictions for the unseen rows of one search."""

    winner: Subset
    outputs: list[Array]  # The selected subset, all features, the random subsets, any ensemble.
    smaller: dict[int, Array]


def hold_contest(
    number: int,
    seen: Dataset,
    unseen: Dataset,
    found: Selection,
    plan: Plan,
    workers: Workers,
    ledger: Ledger,
) -> Contest:
    """Fit every contender on the seen rows, and predict the unseen ones."""
    seed, masks, limits = plan.settings.seed, found.masks, found.limits
    random = _random_subsets(limits.required, found.winner.size, np.random.default_rng([seed, 2, number]))
    contenders = [masks[:1], np.ones_like(masks[:1]), *limits.features.to_columns(random)[:, np.newaxis]]
    if plan.search.ensemble > 1:
        contenders.append(masks)
    known: dict[bytes, Array] = {}

    def predict_with(members: Masks) -> Array:
        if members.tobytes() not in known:
            predict = partial(predict_unseen, plan.evaluator, seen, unseen, members, seed, workers)
            known[members.tobytes()] = ledger.outputs("validation", members, predict)
        return known[members.tobytes()]

    choices = {size: found.best_within(size) for size in SMALLER_SIZES}
    smaller = {size: predict_with(each.columns[np.newaxis]) for size, each in choices.items() if each}
    return Contest(found.winner, list(map(predict_with, contenders)), smaller)


def _random_subsets(required: Mask, size: int, rng: np.random.Generator) -> Masks:
    """They hold the required features too, or they would be too easy to beat."""
    masks = np.zeros((RANDOM_SUBSETS, len(required)), bool)
    for mask in masks:
        mask[np.argpartition(rng.random(len(mask)) - required, size - 1)[:size]] = True
    return masks


def judge(contests: list[Contest], splits: Splits, plan: Plan) -> Validation:
    tested, seed = splits.tested, plan.settings.seed
    pooled = [np.concatenate(parts) for parts in zip(*(c.outputs for c in contests), strict=True)]
    largest = max(contest.winner.size for contest in contests)
    sizes = [size for size in SMALLER_SIZES if size < largest and all(size in c.smaller for c in contests)]
    pooled += [np.concatenate([contest.smaller[size] for contest in contests]) for size in sizes]
    # Whatever the metric, the AUC or R² says whether anything was found, since its chance level is known.
    metric, (usual, chance) = plan.yardstick.metric_for(splits.data), USUAL[splits.data.task]
    measures = [metric.measure(tested, each) for each in pooled]
    measures += [usual.measure(tested, each) for each in pooled[:2] if metric is not usual]
    series = bootstrapped(measures, metric, tested, seed)
    (selected, everything), randoms, ensemble, smaller, extras = np.split(
        series, [2, 2 + RANDOM_SUBSETS, len(pooled) - len(sizes), len(pooled)]
    )
    selected_usual, all_usual = extras if len(extras) else (selected, everything)
    random = _mean_of_sample(randoms, seed)
    intervals, signal = (
        Intervals.for_metric(each, tested, splits.method == "nested") for each in (metric, usual)
    )
    return Validation(
        splits.method,
        len(tested.labels),
        [int(contest.winner.columns.sum()) for contest in contests],
        selected=intervals.of_score(selected),
        all_features=intervals.of_score(everything),
        random_subsets=intervals.of_score(random),
        ensemble=intervals.of_score(ensemble[0]) if len(ensemble) else None,
        smaller=dict(zip(sizes, map(intervals.of_score, smaller), strict=True)),
        gain_over_all=intervals.of_difference(selected - everything),
        gain_over_random=intervals.of_difference(selected - random),
        unit=metric.scale(tested).unit,
        selected_skill=float(selected_usual[0] - chance) / (1 - chance),
        selected_beats_chance=signal.of_score(selected_usual, SIGNAL_LEVEL).low > chance,
        all_features_beat_chance=signal.of_score(all_usual, SIGNAL_LEVEL).low > chance,
        outputs=pooled[:2],
    )


def bootstrapped(measures: list[Weighted], metric: Metric, tested: Tested, seed: int) -> Array:
    """A series for each measure: the score itself, followed by its resamples."""
    affordable = 0 if metric.is_slow else RESAMPLED_CELLS // tested.n_scores
    with Blame(metric.name, "on the unseen rows", noun="metric"):
        scores = [measure(tested.weights) for measure in measures]
        resampled = tested.resample(measures, int(np.clip(affordable, *RESAMPLES_RANGE)), seed)
    _require_finite(scores, metric)
    return np.vstack([scores, resampled[np.isfinite(resampled).all(axis=1)]]).T


def unseen_score(outputs: Array, unseen: Dataset, metric: Metric) -> float:
    with Blame(metric.name, "on the unseen rows", noun="metric"):
        score = float(metric.score(Tested.of(unseen, np.arange(unseen.n_rows)), outputs))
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

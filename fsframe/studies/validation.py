"""Measure a selection on rows that its search never saw, beside all features and random subsets."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fsframe.arrays import Array, Masks
from fsframe.data.dataset import Dataset
from fsframe.evaluation.workers import Workers
from fsframe.search.limits import Limits
from fsframe.studies.committee import Committee
from fsframe.studies.intervals import Estimate, Intervals
from fsframe.studies.selection import Selection, Subset
from fsframe.studies.settings import Plan
from fsframe.studies.trials import Method, Trials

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
    selected_auc: float
    selected_beats_chance: bool
    all_features_beat_chance: bool


class Contest(NamedTuple):
    """Predictions for the unseen rows of one trial."""

    winner: Subset
    probabilities: list[Array]  # The selected subset, all features, the random subsets, any ensemble.
    smaller: dict[int, Array]


def hold_contest(
    trial: int, seen: Dataset, unseen: Dataset, found: Selection, limits: Limits, plan: Plan, workers: Workers
) -> Contest:
    """Fit every contender on the seen rows, and predict the unseen ones."""
    seed, masks = plan.settings.seed, found.masks
    # Random subsets hold the required columns too, or they would be too easy to beat.
    keys = np.random.default_rng([seed, 2, trial]).random((RANDOM_SUBSETS, len(limits.features)))
    random = (keys - limits.required).argsort(axis=1).argsort(axis=1) < found.winner.size
    contenders = [masks[:1], np.ones_like(masks[:1]), *limits.features.to_columns(random)[:, np.newaxis]]
    if plan.search.ensemble > 1:
        contenders.append(masks)
    known: dict[bytes, Array] = {}

    def predict_with(members: Masks) -> Array:  # One model's trees are freed before the next one's grow.
        if members.tobytes() not in known:
            committee = Committee.fit(plan.evaluator, seen, members, seed, workers)
            known[members.tobytes()] = committee.predict(unseen.values, workers)
        return known[members.tobytes()]

    choices = {size: found.best_within(size) for size in SMALLER_SIZES}
    smaller = {size: predict_with(each.columns[np.newaxis]) for size, each in choices.items() if each}
    return Contest(found.winner, list(map(predict_with, contenders)), smaller)


def judge(contests: list[Contest], trials: Trials, plan: Plan) -> Validation:
    tested, seed = trials.tested, plan.settings.seed
    pooled = [np.concatenate(parts) for parts in zip(*(c.probabilities for c in contests), strict=True)]
    largest = max(contest.winner.size for contest in contests)
    sizes = [size for size in SMALLER_SIZES if size < largest and all(size in c.smaller for c in contests)]
    pooled += [np.concatenate([contest.smaller[size] for contest in contests]) for size in sizes]
    # Chance is 0.5 for the AUC whatever the metric, so the AUC says whether anything was found.
    measures = [tested.measure("roc_auc", each) for each in pooled[:2]]
    measures += [tested.measure(plan.metric, each) for each in pooled]
    n_scores = len(tested.labels) * (len(trials.data.classes) - 1)
    resampled = tested.resample(measures, int(np.clip(RESAMPLED_CELLS // n_scores, *RESAMPLES_RANGE)), seed)

    # Each series is the score itself, followed by its resamples.
    series = np.vstack([[measure(tested.weights) for measure in measures], resampled]).T
    selected_auc, all_auc, selected, everything = series[:4]
    randoms, ensemble, smaller = np.split(series[4:], [RANDOM_SUBSETS, len(series) - 4 - len(sizes)])
    random = _mean_of_sample(randoms, seed)
    intervals, aucs = (
        Intervals.for_metric(metric, tested, trials.method == "nested") for metric in (plan.metric, "roc_auc")
    )
    return Validation(
        trials.method,
        len(tested.labels),
        [int(contest.winner.columns.sum()) for contest in contests],
        selected=intervals.of_score(selected),
        all_features=intervals.of_score(everything),
        random_subsets=intervals.of_score(random),
        ensemble=intervals.of_score(ensemble[0]) if len(ensemble) else None,
        smaller=dict(zip(sizes, map(intervals.of_score, smaller), strict=True)),
        gain_over_all=intervals.of_difference(selected - everything),
        gain_over_random=intervals.of_difference(selected - random),
        selected_auc=float(selected_auc[0]),
        selected_beats_chance=aucs.of_score(selected_auc, SIGNAL_LEVEL).low > 0.5,
        all_features_beat_chance=aucs.of_score(all_auc, SIGNAL_LEVEL).low > 0.5,
    )


def _mean_of_sample(series: Array, seed: int) -> Array:
    """The mean series. The subsets are a sample too, so each resample weighs them anew."""
    shares = np.random.default_rng([seed, 3]).dirichlet(np.ones(len(series)), series.shape[1])
    shares[0] = 1 / len(series)
    return (series * shares.T).sum(axis=0)
